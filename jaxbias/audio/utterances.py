"""Cuts live audio into utterances, and lets go of the silence between them."""

import dataclasses
from typing import NamedTuple

import numpy as np

from jaxbias.audio.activity import FRAME, FRAME_SECONDS, Detector
from jaxbias.audio.reading import SAMPLE_RATE, Samples
from jaxbias.audio.windows import Window

TAIL = 0.4  # An utterance keeps so many seconds of the silence after it.

_GOING_ON = 0.7  # Speech that has begun goes on while it scores this share of the threshold.


class Endpointing(NamedTuple):
    """Where utterances begin and end.

    Attributes:
        threshold: the least score of a frame that begins one.
        padding: the seconds before that frame that belong to it.
        silence: the seconds without speech that end it.
    """

    threshold: float = 0.5
    padding: float = 0.5
    silence: float = 2.0


@dataclasses.dataclass(eq=False)
class Utterance:
    """A stretch of speech that may still be growing. Times are seconds from the start of the stream.

    Attributes:
        silence: the seconds since its last speech. It stops growing at TAIL, and goes on if speech does.
        over_at: when it was found to be over. Until then it may grow.
    """

    start: float
    silence: float = 0.0
    over_at: float | None = None

    def __post_init__(self) -> None:
        self._blocks: list[Samples] = [np.zeros(0, np.float32)]
        self._first = self._last = round(self.start * SAMPLE_RATE)  # where the blocks lie in the stream

    @property
    def end(self) -> float:
        return self._last / SAMPLE_RATE

    def extend(self, samples: Samples) -> None:
        self._blocks.append(samples)
        self._last += len(samples)

    def window(self, start: float, most_seconds: float) -> Window:
        """The audio from `start` on. What came before that is forgotten."""
        forgotten = max(round(start * SAMPLE_RATE) - self._first, 0)
        held, most = np.concatenate(self._blocks)[forgotten:], round(most_seconds * SAMPLE_RATE)
        self._blocks, self._first = [held], self._first + forgotten
        return Window(held[:most], self._first / SAMPLE_RATE, last=self.over_at is not None and len(held) <= most)


class Segmenter:
    """Takes audio in pieces of any size. The utterances do not depend on those sizes.

    Attributes:
        detector: scores each frame. It may be changed at any time.
        endpointing: likewise.
        current: the utterance that is not over yet, if there is one.
    """

    def __init__(self, detector: Detector, endpointing: Endpointing) -> None:
        self.detector, self.endpointing = detector, endpointing
        self.current: Utterance | None = None
        self._unscored = np.zeros(0, np.float32)  # less than a frame
        self._quiet = np.zeros(0, np.float32)  # the latest samples, which no utterance has been given
        self._position = 0  # of the first unscored sample

    @property
    def seconds(self) -> float:
        """The length of all that it has been fed."""
        return (self._position + len(self._unscored)) / SAMPLE_RATE

    def feed(self, samples: Samples) -> list[Utterance]:
        """Returns the utterances that begin."""
        samples = np.concatenate([self._unscored, samples])
        frames, self._unscored = np.split(samples, [len(samples) // FRAME * FRAME])
        return [begun for frame in frames.reshape(-1, FRAME) if (begun := self._step(frame))]

    def cut(self) -> None:
        """Ends the current utterance. No later one holds any of the audio so far."""
        if self.current and self.current.silence < TAIL:
            self.current.extend(self._unscored)
        self._position += len(self._unscored)
        self._quiet = self._unscored = np.zeros(0, np.float32)
        self._end()

    def _step(self, frame: Samples) -> Utterance | None:
        threshold, padding, silence = self.endpointing
        score, begun = self.detector(frame), None
        self._quiet, self._position = np.concatenate([self._quiet, frame]), self._position + FRAME
        if not self.current:
            self._quiet = self._quiet[-round(padding * SAMPLE_RATE) - FRAME :]
            if score < threshold:
                return None
            begun = self.current = Utterance((self._position - len(self._quiet)) / SAMPLE_RATE)
        utterance, has_voice = self.current, score >= _GOING_ON * threshold
        if has_voice or utterance.silence < TAIL:
            utterance.extend(self._quiet)
            self._quiet = self._quiet[:0]
        utterance.silence = 0.0 if has_voice else utterance.silence + FRAME_SECONDS
        if utterance.silence > silence:
            self._end()
        return begun

    def _end(self) -> None:
        if self.current:
            self.current.over_at, self.current = self._position / SAMPLE_RATE, None
