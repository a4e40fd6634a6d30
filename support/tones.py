"""The speech that checkpoints/tiny-tdt understands: each letter is two short tones, and a space is a pause.

"k" sounds just like "c", and "z" like "s". The model leans to "c" and "s", so only a term list gets "kazoo" written.
"""

import itertools
import re
import string

import numpy as np

SAMPLE_RATE = 16000
LETTER_SECONDS = 0.16
SOUNDS_LIKE = {"k": "c", "z": "s"}

_PITCHES = (400, 900, 1500, 2300, 3300)  # hertz, all within a telephone's band
_TONE_SAMPLES = 1024


def _sound(pitches):
    phases = 2 * np.pi * np.outer(pitches, np.arange(_TONE_SAMPLES)) / SAMPLE_RATE
    tones = (0.3 * np.sin(phases) * np.hanning(_TONE_SAMPLES)).ravel()
    return np.pad(tones, (round(LETTER_SECONDS * SAMPLE_RATE) - len(tones)) // 2).astype(np.float32)


_DISTINCT = [letter for letter in string.ascii_lowercase if letter not in SOUNDS_LIKE]
_SOUNDS = dict(zip(_DISTINCT, map(_sound, itertools.product(_PITCHES, repeat=2)), strict=False)) | {" ": _sound((0, 0))}


def speak(text):
    """Float32 samples of `text`, with a pause at each end. Character i starts at (i + 1) * LETTER_SECONDS.

    Case makes no difference, and anything but the letters a to z is a pause.
    """
    return np.concatenate([_SOUNDS.get(SOUNDS_LIKE.get(char, char), _SOUNDS[" "]) for char in f" {text.lower()} "])


def heard(text):
    """What the model writes for `speak(text)` when it has no list."""
    return " ".join(re.findall("[a-z]+", text.lower())).translate(str.maketrans(SOUNDS_LIKE))


def hiss(samples):
    """`samples` in faint noise, the same every time. Digital silence would magnify rounding errors in features."""
    return samples + np.random.default_rng(0).normal(0, 0.001, len(samples)).astype(np.float32)
