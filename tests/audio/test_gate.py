import numpy as np
import pytest

from jaxbias.audio import SAMPLE_RATE, SpeechGate
from jaxbias.errors import InputError
from support.audio_files import sweep


def noise(level, seconds=3):
    return np.random.default_rng(0).normal(0, level, seconds * SAMPLE_RATE).astype(np.float32)


def with_word(background, level, seconds=0.3):
    word = sweep(seconds) * level / sweep(seconds).std()
    return background + np.pad(word, (SAMPLE_RATE, len(background) - SAMPLE_RATE - len(word)))


CASES = {
    "no samples": (np.zeros(0, np.float32), False),
    "one faint sample": (np.float32([1e-3]), False),
    "silence": (noise(0), False),
    "faint noise": (noise(0.003), False),
    "faint noise padded with zeros": (np.pad(noise(0.003), SAMPLE_RATE + 7), False),
    "faint noise with a click": (with_word(noise(0.0003), 0.01, seconds=0.005), False),
    "loud noise": (noise(0.02), True),
    "a loud word": (with_word(noise(0), 0.1), True),
    "a quiet word": (with_word(noise(0.0002), 0.003), True),
    "a quiet word in a long pause": (with_word(noise(0.0002, 30), 0.003), True),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    samples, expected = CASES[name]
    assert SpeechGate()(samples) is expected


def test_each_option_moves_its_own_threshold():
    assert SpeechGate(min_rms=0.001)(noise(0.003))
    assert not SpeechGate(min_contrast_db=40)(CASES["a quiet word"][0])


@pytest.mark.parametrize("value", [-1, float("nan"), float("inf")])
def test_bad_options_are_named(value):
    with pytest.raises(InputError, match="min_rms"):
        SpeechGate(min_rms=value)
