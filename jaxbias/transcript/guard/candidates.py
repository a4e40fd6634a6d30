"""A change that the guard may make."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.spellings import Spelling
from jaxbias.vocabulary.term import Term


class Scores(NamedTuple):
    """The model's log-probabilities of a span's wordings, in one context and over the same frames.

    Attributes:
        plain: of the plain words.
        term: of the term, summed over its wordings. None if the model cannot write it.
        recased: of the plain words in their other case. None if that tells nothing.
    """

    plain: float
    term: float | None
    recased: float | None


@dataclasses.dataclass(slots=True)
class Candidate:
    """A term that may take the place of some plain words. Each step of the guard fills in more of it.

    Attributes:
        start: where the words begin in the plain text.
        before: the words.
        time: when they begin, by which they are found again once windows are joined.
        spelling: the form of the term that they resemble.
        heard: that form, in the case that the model gave it or would give it.
        ending: a plural, a possessive or a case, which the term takes over from the words.
        matched: whether the words are that form already.
        searched: if the biased search wrote the term here, the log-probability that it gained by that.
        sound: how alike the two sound, from 0 to 1.
        weakest: the same for the word of the term that fares worst.
        scores: what the device made of it.
    """

    start: int
    before: str
    time: float
    spelling: Spelling
    heard: str
    ending: str = ""
    matched: bool = False
    searched: float | None = None
    sound: float = 1.0
    weakest: float = 1.0
    scores: Scores | None = None

    @classmethod
    def at(cls, plain: TimedText, start: int, end: int, spelling: Spelling, heard: str) -> "Candidate":
        return cls(start, plain.text[start:end], plain.marks[start].start, spelling, heard)

    @property
    def end(self) -> int:
        return self.start + len(self.before)

    @property
    def term(self) -> Term:
        return self.spelling.term

    @property
    def gain(self) -> float | None:
        """The term's log-probability less that of the plain words. None if the device has not scored the term."""
        return None if self.scores is None or self.scores.term is None else self.scores.term - self.scores.plain

    @property
    def identity(self) -> tuple[int, int, str, str]:
        """Candidates that agree on this would make the same change."""
        return self.start, self.end, self.term.written, self.ending


def overlapping(candidates: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """The places of each pair that shares a character, in both orders. `candidates` are sorted by their starts."""
    for first, candidate in enumerate(candidates):
        end = candidate.end
        for second in range(first + 1, len(candidates)):
            if candidates[second].start >= end:
                break
            yield from ((first, second), (second, first))
