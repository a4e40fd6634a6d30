"""Text in which every character knows when it was spoken, so that cutting and splicing keep the times."""

import codecs
import dataclasses
import itertools
import math
import operator
from collections.abc import Iterable
from typing import NamedTuple

import regex

from jaxbias.transcript.records import Word
from jaxbias.vocabulary.folding import UNSPACED

PUNCTUATION = ".,!?;:…—–\"'“”‘’„«»()[]¿¡。、，！？；：「」『』（）؟،।"  # written but not spoken, unlike & or %

JITTER = 0.25  # seconds by which two windows may differ on when a word starts

_WORD = regex.compile(rf"(?:[^\s{UNSPACED}]+|[{UNSPACED}][\p{{M}}{regex.escape(PUNCTUATION)}]*)(?: [—–](?!\S))?")
_SCORE = operator.attrgetter("score")


class Mark(NamedTuple):
    """The times of a character's token, and the model's own log-probability of that token."""

    start: float
    end: float
    score: float


@dataclasses.dataclass(frozen=True, slots=True)
class TimedText:
    text: str = ""
    marks: tuple[Mark, ...] = ()  # one for each character

    @classmethod
    def from_tokens(cls, texts: Iterable[bytes], marks: Iterable[Mark]) -> "TimedText":
        """What tokens write, without space around it. A character split over tokens takes the last one's mark."""
        pieces = list(map(codecs.getincrementaldecoder("utf-8")("replace").decode, texts))
        each = itertools.chain.from_iterable(map(itertools.repeat, marks, map(len, pieces)))
        return cls("".join(pieces), tuple(each)).strip()

    @classmethod
    def join(cls, parts: Iterable["TimedText"]) -> "TimedText":
        texts: list[str] = []
        marks: list[Mark] = []
        for part in parts:
            texts.append(part.text)
            marks += part.marks
        return cls("".join(texts), tuple(marks))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, span: slice) -> "TimedText":
        return TimedText(self.text[span], self.marks[span])

    def __add__(self, other: "TimedText") -> "TimedText":
        return TimedText(self.text + other.text, self.marks + other.marks)

    @property
    def start(self) -> float:
        return self.marks[0].start

    @property
    def end(self) -> float:
        return self.marks[-1].end

    @property
    def score(self) -> float:
        """The log-probability of the least likely token."""
        return min(map(_SCORE, self.marks))

    @property
    def total(self) -> float:
        """The log-probability of all its tokens."""
        return sum(mark.score for mark, _ in itertools.groupby(self.marks))

    def strip(self) -> "TimedText":
        return self[len(self) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def shifted(self, seconds: float) -> "TimedText":
        moved = {m: Mark(round(m.start + seconds, 3), round(m.end + seconds, 3), m.score) for m in set(self.marks)}
        return TimedText(self.text, tuple(map(moved.__getitem__, self.marks)))

    def respelled(self, text: str, score: float | None = None) -> "TimedText":
        """Other characters, spread evenly over the same time. Their score is this text's unless one is given."""
        if score is None and text.lower() == self.text.lower() and len(text) == len(self):
            return TimedText(text, self.marks)
        start, step = self.start, (self.end - self.start) / max(len(text), 1)
        times = [round(start + step * place, 3) for place in range(len(text) + 1)]
        scores = itertools.repeat(self.score if score is None else score)
        return TimedText(text, tuple(map(Mark, times, times[1:], scores)))

    def words(self) -> list[Word]:
        """Times never run backwards. Trailing punctuation, often emitted late, counts for neither time nor score."""
        words, limit, first, unspoken = [], math.inf, len(self.text), PUNCTUATION + " "
        for text in reversed(self.text.split() if self.text.isascii() else _WORD.findall(self.text)):
            first = self.text.rindex(text, 0, first)
            marks = self.marks[first : first + len(text.rstrip(unspoken) or text)]
            start, end = marks[0].start, marks[-1].end
            if not start <= end <= limit:
                start, end = min(start, limit), min(max(start, end), limit)
            words.append(Word(text, start, end, math.exp(min(map(_SCORE, marks)))))
            limit = start
        return words[::-1]


class Change(NamedTuple):
    """`new` goes in place of the characters from `start` to `end` of some text."""

    start: int
    end: int
    new: TimedText
    term: str | None
    confidence: float | None = None


def apply(changes: Iterable[Change], text: TimedText, start: int = 0, end: int | None = None) -> TimedText:
    """`text[start:end]` after `changes`, which lie within it, in order."""
    parts = []
    for change in changes:
        parts += [text[start : change.start], change.new]
        start = change.end
    return TimedText.join([*parts, text[start:end]]) if parts else text[start:end]
