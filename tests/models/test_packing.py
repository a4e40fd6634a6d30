import numpy as np
import pytest

from jaxbias.models.packing import pack, parts
from support.tones import hiss, speak

CLIPS = [hiss(speak(text)) for text in ("hello world", "the quick brown fox", "zack", "play the kazoo")]
EMPTY = np.zeros(0, np.float32)


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([60, 130, 100, 90], [[1, 0], [2, 3]]),
        ([10, 375, 193], [[1], [2], [0]]),
        ([1] * 9, [list(range(8)), [8]]),
        ([], []),
    ],
)
def test_short_clips_share_rows(lengths, expected):
    assert pack(lengths) == expected


@pytest.mark.parametrize(
    ("widths", "expected"),
    [
        ([176, 192, 192, 192], [[1, 2, 3, 0]]),
        ([64, 384, 64, 64], [[1], [0], [2, 3]]),
        ([192, 192, 192], [[0, 1], [2]]),
        ([256, 256, 256, 256], [[0, 1], [2, 3]]),
        ([], []),
    ],
)
def test_rows_are_split_where_that_pays(monkeypatch, widths, expected):
    monkeypatch.setattr("jaxbias.models.packing.cores", lambda: 2)
    assert parts(widths) == expected


def test_packed_clips_keep_their_order_and_get_the_states_of_an_accelerators_batch(tiny):
    clips = [EMPTY, *CLIPS, np.tile(CLIPS[1], 6), CLIPS[0][:100], *CLIPS, CLIPS[0][:200]]
    packed, (states, lengths) = tiny.encode(clips), tiny._at_once(clips)
    assert max(map(len, pack(lengths.tolist()))) > 4
    assert packed.lengths.tolist() == lengths.tolist()
    for row, length in enumerate(lengths.tolist()):
        np.testing.assert_allclose(packed.states[row, :length], states[row, :length], atol=1e-4)


def test_clips_that_share_no_row_keep_their_order_and_every_bit_of_their_states(tiny):
    clips = [EMPTY, CLIPS[0], np.tile(CLIPS[1], 6), EMPTY]
    together = tiny.encode(clips)
    assert pack(together.lengths[1:3].tolist()) == [[1], [0]]
    assert together.lengths[::3].tolist() == [0, 0]
    for row in 1, 2:
        alone = tiny.encode([clips[row]])
        assert together.lengths[row] == alone.lengths[0]
        np.testing.assert_array_equal(together.states[row, : alone.states.shape[1]], alone.states[0])


def test_other_sounds_in_its_row_change_no_bit_of_a_clips_states(tiny):
    first, second = (tiny.encode([CLIPS[1][::step], CLIPS[0], CLIPS[2][::step]]) for step in (1, -1))
    assert not np.array_equal(first.states[0], second.states[0])
    np.testing.assert_array_equal(first.states[1], second.states[1])


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e30])
def test_a_clip_that_is_not_finite_spoils_only_itself(tiny, fault):
    encoded = tiny.encode([CLIPS[0], np.full(8000, fault, np.float32), CLIPS[2]], gate=None)
    assert np.isfinite(encoded.states).all(axis=(1, 2)).tolist() == [True, False, True]
