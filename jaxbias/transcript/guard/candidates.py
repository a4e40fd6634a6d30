"""A choice that the guard has at some place of a text, besides keeping its words."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from jaxbias.transcript.timed import PUNCTUATION, TimedText
from jaxbias.vocabulary.endings import inflect
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.readings import PLAIN_LETTERS
from jaxbias.vocabulary.sounds.likeness import SAME, Likeness
from jaxbias.vocabulary.spellings import SENTENCE_MARKS, Origin, Spelling
from jaxbias.vocabulary.term import Term

_UNSPOKEN = str.maketrans("-", " ", PUNCTUATION.replace("'", ""))


class Scores(NamedTuple):
    """The model's log-probabilities of a span's wordings, in one context and over the same frames."""

    plain: float
    term: float | None  # summed over its wordings; None if the model cannot write it
    recased: float | None  # of the plain words in their other case; None if that tells nothing


class Difference(NamedTuple):
    """The plain words and the term's, without those that both start or end with."""

    words: tuple[str, ...]
    wanted: tuple[str, ...]
    shared: int  # how many were left out


@dataclasses.dataclass(frozen=True, slots=True)
class Candidate:
    """A term, or a word that is on no list, in the place of some plain words."""

    start: int  # where the words begin in the plain text
    before: str  # the words
    time: float  # when they begin, by which they are found again once windows are joined
    spelling: Spelling  # the form of the term that they resemble
    heard: str  # that form, in the case that the model gave it or would give it
    ending: str = ""  # a plural, a possessive or a case, which the term takes over from the words
    matched: bool = False  # whether the words are that form already
    searched: float | None = None  # if the biased search wrote the term here, the log-probability that it gained
    likeness: Likeness = SAME
    scores: Scores | None = None

    @classmethod
    def at(cls, plain: TimedText, span: slice, spelling: Spelling, heard: str) -> "Candidate":
        return cls(span.start, plain.text[span], plain.marks[span.start].start, spelling, heard)

    @property
    def end(self) -> int:
        return self.start + len(self.before)

    @property
    def term(self) -> Term:
        return self.spelling.term

    @property
    def is_listed(self) -> bool:
        return self.spelling.origin is not Origin.UNLISTED

    @property
    def is_reading(self) -> bool:
        """Whether the words are a reading that was typed for the term."""
        return self.matched and self.spelling.origin is Origin.READING

    @property
    def only_recases(self) -> bool:
        """Whether only capitals or hyphens would change, or a word without accents would get some."""
        heard, written = self.heard.lower(), self.spelling.written.rstrip(SENTENCE_MARKS).lower()
        is_plain = fold(heard) == fold(written) if heard.isascii() else heard == written.translate(PLAIN_LETTERS)
        return self.matched and (is_plain or heard == written)

    @property
    def gain(self) -> float | None:
        """The term's log-probability less that of the plain words. Without forced scores, the search's stands in."""
        return (
            self.searched if self.scores is None or self.scores.term is None else self.scores.term - self.scores.plain
        )

    @property
    def identity(self) -> tuple[int, int, str, str]:
        """Candidates that agree on this would make the same change."""
        return self.start, self.end, self.spelling.written, self.ending

    def difference(self, language: str) -> Difference:
        return _difference(self.before, inflect(self.spelling.form, self.ending, language))

    def holds(self, other: "Candidate") -> bool:
        """Whether this change would make the other one too, as "Jean Valjean" does for "Jean"."""
        ours, theirs = self.spelling.written, other.spelling.written
        return self.start <= other.start and other.end <= self.end and ours != theirs and f" {theirs} " in f" {ours} "


def rivals_of(candidates: Sequence[Candidate]) -> list[list[int]]:
    """For each of `candidates`, which are sorted by their starts, the others that cannot be right if it is."""
    rivals: list[list[int]] = [[] for _ in candidates]
    for first, ours in enumerate(candidates):
        for second in range(first + 1, len(candidates)):
            if (theirs := candidates[second]).start >= ours.end:
                break
            if not (ours.holds(theirs) or theirs.holds(ours)):
                rivals[first].append(second)
                rivals[second].append(first)
    return rivals


@functools.lru_cache(1 << 12)
def _difference(before: str, form: str) -> Difference:
    words, wanted = (text.translate(_UNSPOKEN).split() or [text] for text in (before, form))
    shared = 0
    if list(map(fold, words)) != list(map(fold, wanted)):
        for edge in 0, -1:
            while len(words) > 1 and len(wanted) > 1 and fold(words[edge]) == fold(wanted[edge]):
                del words[edge], wanted[edge]
                shared += 1
    return Difference(tuple(words), tuple(wanted), shared)
