import itertools

import numpy as np
import pytest

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.windows import Window, cut_windows


def noise(seconds, level=0.1):
    return level * np.random.default_rng(0).standard_normal(round(seconds * SAMPLE_RATE), np.float32)


def syllables(seconds, level=0.1):
    """Noise that is on for 0.2 s and nearly off for 0.1 s."""
    samples = noise(seconds, level)
    samples[np.arange(len(samples)) % 4800 >= 3200] *= 0.02
    return samples


@pytest.mark.parametrize("count", [0, 1, 30 * SAMPLE_RATE])
def test_a_recording_that_fits_is_one_window(count):
    samples = noise(30)[:count]
    [window] = cut_windows(np.array_split(samples, 7))
    assert (window.start, window.last) == (0, True)
    np.testing.assert_array_equal(window.samples, samples)


@pytest.mark.parametrize(("max_seconds", "overlap"), [(30, 2), (8, 1)])
@pytest.mark.parametrize("samples", [noise(100), noise(100, 0), noise(30.001)], ids=["noise", "silence", "just over"])
def test_windows_cover_the_recording_and_overlap(samples, max_seconds, overlap):
    windows = list(cut_windows([samples], max_seconds=max_seconds))
    assert (windows[0].start, windows[-1].end) == pytest.approx((0, len(samples) / SAMPLE_RATE))
    assert [window.last for window in windows] == [False] * (len(windows) - 1) + [True]
    for window in windows:
        assert len(window.samples) <= max_seconds * SAMPLE_RATE
        np.testing.assert_array_equal(
            window.samples, samples[round(window.start * SAMPLE_RATE) :][: len(window.samples)]
        )
    assert all(overlap <= left.end - right.start <= 2 * overlap for left, right in itertools.pairwise(windows))


def test_cuts_fall_in_pauses():
    samples = noise(50)
    for start in (24.0, 27.3):
        samples[round(start * SAMPLE_RATE) :][: SAMPLE_RATE * 3 // 10] *= 0.01
    first, second = cut_windows([samples])
    assert 27.3 < first.end < 27.6
    assert 24.0 < second.start < 24.3


def test_block_sizes_change_nothing():
    whole, pieces = (list(cut_windows(np.array_split(noise(90), count))) for count in (1, 997))
    assert [(window.start, window.end) for window in whole] == [(window.start, window.end) for window in pieces]


def test_reading_stays_one_block_ahead():
    blocks = iter([noise(1)] * 100)
    next(cut_windows(blocks))
    assert len(list(blocks)) == 69


@pytest.mark.parametrize(
    ("stretch", "expected"),
    [
        (syllables(3), True),
        (syllables(3, 0.04), True),
        (noise(3, 0), False),
        (noise(3), False),
        (syllables(3, 0.003), False),
        (np.concatenate([noise(1.3, 0.001), noise(0.4), noise(1.3, 0.001)]), False),
    ],
    ids=["speech", "softer speech", "silence", "steady noise", "far voices", "a cough"],
)
def test_speech_is_told_from_other_sound(stretch, expected):
    window = Window(np.concatenate([syllables(5), stretch, syllables(5)]), start=100)
    assert window.has_speech(105, 108) == expected
