"""Cuts live audio into utterances, and lets go of the silence between them."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from jaxbias.audio.activity import FRAME, FRAME_SECONDS, Detector
from jaxbias.audio.reading import SAMPLE_RATE, Samples
from jaxbias.audio.windows import Window

TAIL = 0.4  # An utterance keeps so many seconds of the silence after it.

_GOING_ON = 0.4  # Speech that has begun goes on while it scores this share of the threshold.
_LEAD_IN = 0.5  # The model hears so many seconds before an utterance, since it does badly on a tight cut.
_LONG_LEAD_IN = 2.5  # It hears this much if the speaker may only have paused,
_HESITATION = 1.5  # which is if the last speech ended less than so many seconds before.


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
        lead_in: the audio before `start`, which the model hears too.
        since: the words before this time belong to the utterance before. It may lie well before `start`, since a model
            may time a first word in the silence that leads up to it.
        silence: the seconds since its last speech. It stops growing at TAIL, and goes on if speech does.
        over_at: when it was found to be over. Until then it may grow.
    """

    start: float
    lead_in: dataclasses.InitVar[Samples]
    since: float
    silence: float = 0.0
    over_at: float | None = None

    def __post_init__(self, lead_in: Samples) -> None:
        self._blocks, self._last = [lead_in], round(self.start * SAMPLE_RATE)
        self._first = self._last - len(lead_in)  # The blocks lie from this sample of the stream to the `_last`.

    @property
    def end(self) -> float:
        return self._last / SAMPLE_RATE

    @property
    def held_from(self) -> float:
        return self._first / SAMPLE_RATE

    def extend(self, samples: Samples) -> None:
        self._blocks.append(samples)
        self._last += len(samples)

    def window(self, start: float, most_seconds: float) -> Window:
        """The audio from `start` on. What came before that is forgotten."""
        forgotten = max(round(start * SAMPLE_RATE) - self._first, 0)
        whole = np.concatenate(self._blocks) if self._blocks[1:] else self._blocks[0]  # An hour may be fed at once.
        held, most = whole[forgotten:], round(most_seconds * SAMPLE_RATE)
        self._blocks, self._first = [held], self._first + forgotten
        return Window(held[:most], self.held_from, last=self.over_at is not None and len(held) <= most)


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
        self._earlier = np.zeros(0, np.float32)  # some of the samples before those
        self._position = 0  # of the first unscored sample
        self._speech_end = -math.inf  # of the last utterance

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
        self._earlier = self._quiet = self._unscored = np.zeros(0, np.float32)
        self._end()

    def _step(self, frame: Samples) -> Utterance | None:
        threshold, padding, silence = self.endpointing
        score, begun = self.detector(frame), None
        self._quiet, self._position = np.concatenate([self._quiet, frame]), self._position + FRAME
        if not self.current:
            self._let_go(max(len(self._quiet) - round(padding * SAMPLE_RATE) - FRAME, 0))
            if score < threshold:
                return None
            start = (self._position - len(self._quiet)) / SAMPLE_RATE
            lead_in = _LONG_LEAD_IN if start - self._speech_end < _HESITATION else _LEAD_IN
            since = min(self._speech_end + TAIL / 2, start)
            begun = self.current = Utterance(start, self._earlier[-round(lead_in * SAMPLE_RATE) :], since)
        utterance, has_voice = self.current, score >= _GOING_ON * threshold
        if has_voice or utterance.silence < TAIL:
            utterance.extend(self._quiet)
            self._let_go(len(self._quiet))
        utterance.silence = 0.0 if has_voice else utterance.silence + FRAME_SECONDS
        if utterance.silence > silence:
            self._end()
        return begun

    def _end(self) -> None:
        if self.current:
            self.current.over_at = self._position / SAMPLE_RATE
            self._speech_end, self.current = self.current.over_at - self.current.silence, None

    def _let_go(self, count: int) -> None:
        """So many of the oldest quiet samples become mere context."""
        self._earlier = np.concatenate([self._earlier, self._quiet[:count]])[-round(_LONG_LEAD_IN * SAMPLE_RATE) :]
        self._quiet = self._quiet[count:]
