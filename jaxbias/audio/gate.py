"""Tells audio that may hold speech from silence and steady faint noise, where a bias could only invent terms."""

import dataclasses
import math

import numpy as np

from jaxbias.audio.reading import SAMPLE_RATE, Samples
from jaxbias.errors import InputError

_FRAME = SAMPLE_RATE * 30 // 1000
_LOUD_FRAMES = 3  # a word outlasts these, however long the silence around it; a click does not
_QUIET_PERCENTILE = 10
_FLOOR = 2.0**-15  # one step of 16-bit audio, so that dither does not stand out against digital silence


@dataclasses.dataclass(frozen=True)
class SpeechGate:
    """Passes audio that is loud enough, or that is quiet but rises and falls as speech does.

    Attributes:
        min_rms: passes audio in which a 30 ms frame reaches this level. 0 passes all audio that has samples.
        min_contrast_db: passes audio whose loud frames stand this far above its quiet ones.
    """

    min_rms: float = 0.012
    min_contrast_db: float = 15.0

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            if not (math.isfinite(value) and value >= 0):
                raise InputError(f"the speech gate's {name} is {value!r}; give a finite number, 0 or more")

    def __call__(self, samples: Samples) -> bool:
        if not len(samples):
            return False
        size = min(_FRAME, len(samples))
        frames = np.asarray(samples, np.float32)[: len(samples) // size * size].reshape(-1, size)
        if np.einsum("fn,fn->f", frames, frames).max() >= size * self.min_rms**2:
            return True
        levels = np.sort(frames.std(axis=1))
        levels = levels[levels > 0]  # padding with zeros would make any noise look like a rise
        if len(levels) < _LOUD_FRAMES:
            return False
        quiet = max(np.percentile(levels, _QUIET_PERCENTILE), _FLOOR)
        return bool(20 * np.log10(levels[-_LOUD_FRAMES] / quiet) >= self.min_contrast_db)
