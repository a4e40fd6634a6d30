"""Cuts a stream of samples, at pauses, into overlapping windows that a model can take whole."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
import numpy.typing as npt

from jaxbias.audio.gate import SpeechGate
from jaxbias.audio.reading import SAMPLE_RATE, Samples

WINDOW_SECONDS = 30.0  # Parakeet drops whole spans of much longer windows

_OVERLAP_SECONDS = 2.0  # at least; up to twice this
_FRAME = SAMPLE_RATE // 100
_PAUSE_FRAMES = 20  # longer than the silence inside a word, before a "p" or a "k"
_SPEECH_FRAMES = 60  # a few words: more than a cough or a breath
_RISE = 10.0  # in power: how far speech stands above the quiet frames among it
_FALL = 50.0  # in power: how far speech may lie below the window's loudest
_FLOOR = 1e-8  # the power of a few steps of 16-bit audio


@dataclasses.dataclass(frozen=True, eq=False)
class Window:
    """A stretch of a recording. All times are seconds from the recording's start.

    Attributes:
        samples: float32[N].
        start: the time of the first sample.
        last: whether the recording ends here.
        voiced: the speech gate's verdict, if it has been asked.
    """

    samples: Samples
    start: float = 0.0
    last: bool = True
    voiced: bool | None = dataclasses.field(default=None, kw_only=True)

    @property
    def passes_gate(self) -> bool:
        return SpeechGate()(self.samples) if self.voiced is None else self.voiced

    @property
    def is_silent(self) -> bool:
        """Whether it holds nothing but dither, as a muted channel does. Faint noise may still hide words."""
        return not self.passes_gate and bool((_power(self.samples) <= _FLOOR).all())

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / SAMPLE_RATE

    def between(self, start: float, end: float) -> "Window":
        """As much of `start` to `end` as this window holds."""
        first, last = (max(round((time - self.start) * SAMPLE_RATE), 0) for time in (start, end))
        return Window(self.samples[first:last], self.start + first / SAMPLE_RATE, self.last and end >= self.end)

    def has_speech(self, start: float, end: float) -> bool:
        """Whether the sound from `start` to `end` rises and falls, about as loudly as the rest of the window."""
        power = _power(self.between(start, end).samples)
        if len(power) < _SPEECH_FRAMES:
            return False
        quiet, loud = float(np.percentile(power, 10)), float(np.percentile(_power(self.samples), 95))
        threshold = max(quiet * _RISE, loud / _FALL, _FLOOR)
        return bool(np.count_nonzero(power > threshold) >= _SPEECH_FRAMES)


def cut_windows(blocks: Iterable[Samples], *, max_seconds: float = WINDOW_SECONDS) -> Iterator[Window]:
    """One or more windows of at most `max_seconds` that cover `blocks`, however those are sized.

    Each begins and ends at the quietest moment nearby. Neighbours share 2 to 4 s (less if `max_seconds` is under 16),
    so that the words at a join are heard twice, with what comes before them and with what comes after.
    """
    limit = round(max_seconds * SAMPLE_RATE)
    overlap = min(round(_OVERLAP_SECONDS * SAMPLE_RATE), limit // 8)
    held, count, position = [np.zeros(0, np.float32)], 0, 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count <= limit:
            continue
        samples = np.concatenate(held)
        while len(samples) > limit:
            end = quietest(samples, limit - 2 * overlap, limit)
            yield Window(samples[:end], position / SAMPLE_RATE, last=False)
            step = quietest(samples, end - 2 * overlap, end - overlap)
            samples, position = samples[step:], position + step
        held, count = [samples], len(samples)
    yield Window(np.concatenate(held), position / SAMPLE_RATE, last=True)


def quietest(samples: Samples, first: int, last: int) -> int:
    """The middle of the quietest fifth of a second in `samples[first:last]`; of equals, the latest."""
    power = _power(samples[first:last])
    width = min(_PAUSE_FRAMES, len(power))
    if not width:
        return last
    from_the_end = int(np.argmin(np.convolve(power, np.ones(width), "valid")[::-1]))
    return first + (len(power) - from_the_end) * _FRAME - width * _FRAME // 2


def _power(samples: Samples) -> npt.NDArray[np.float32]:
    """float32[N] to the variance of each 10 ms, float32[N // 160]."""
    return samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).var(axis=1)
