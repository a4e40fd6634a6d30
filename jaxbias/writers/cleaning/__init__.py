"""Text to hand on: without fillers and stutters, and with amounts as digits. Terms and edits are never touched."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
import text_to_num

from jaxbias.transcript.passages import Passage, ends_sentence, merge, pauses, runs, split_marks
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.matcher import Match
from jaxbias.writers.cleaning.amounts import find_amounts
from jaxbias.writers.cleaning.disfluencies import fluent
from jaxbias.writers.cleaning.numerals import ORDINAL, WORD, Rewrite

__all__ = ["cleaned"]

_OTHER_LANGUAGES = ("da", "de", "es", "fr", "it", "nl", "pt")  # whose numbers text2num reads
_SCALE = regex.compile(r"(?:m|b|tr)il+(?:i[oa]|jo|ja|[oó]n|h[ãõ]).*")  # "1,2 Milliarden" reads better than its digits
_NUMBER_WORD = regex.compile(rf"{WORD}|{ORDINAL}", regex.IGNORECASE)


class _Token(NamedTuple):
    """A piece, as text2num reads it."""

    word: str
    spared: bool
    apart: bool

    def text(self) -> str:
        return self.word

    def not_a_number_part(self) -> bool:
        return self.spared

    def nt_separated(self, previous: "_Token") -> bool:
        return self.apart


def cleaned(pieces: Sequence[Passage], terms: Sequence[Match], language: str | None) -> list[Passage]:
    """The pieces that are left, each with its offset and words. Text of no known language is taken for English."""
    language = parse_language(language or "en")
    in_terms = {place for match in terms for place in range(match.start, match.end)}
    spared = {
        piece.offset
        for piece in pieces
        if piece.edits
        or piece.suggestions
        or not in_terms.isdisjoint(range(piece.offset, piece.offset + len(piece.text)))
    }
    found: list[Passage] = []
    for turn in runs(pieces, lambda *_: False):
        found += _with_digits(fluent(turn, spared, language), spared, language)
    return found


def _with_digits(turn: list[Passage], spared: set[int], language: str) -> list[Passage]:
    """Each amount becomes one piece, unless part of it is spared or is a name, as in "Channel Four"."""
    starts = list(itertools.accumulate((len(piece.text) for piece in turn), initial=0))
    capitalised = {
        piece.offset
        for before, piece in itertools.pairwise(turn)
        if split_marks(piece.text)[1][:1].isupper() and language != "de" and not ends_sentence([before], piece)
    }
    if language == "en":
        rewrites = find_amounts("".join(piece.text for piece in turn))
        capitalised &= {piece.offset for piece in turn if _NUMBER_WORD.match(split_marks(piece.text)[1])}
    else:
        rewrites = list(_find_numbers(turn, starts, spared | capitalised, language))
    for start, end, written in reversed(rewrites):  # from the end, so that `starts` stays true
        first, last = bisect.bisect(starts, start) - 1, bisect.bisect_left(starts, end)
        if not any(piece.offset in spared or piece.offset in capitalised for piece in turn[first:last]):
            text = "".join(piece.text for piece in turn[first:last])
            text = text[: start - starts[first]] + written + text[end - starts[first] :]
            turn[first:last] = [dataclasses.replace(merge(turn[first:last]), text=text)]
    return turn


def _find_numbers(turn: Sequence[Passage], starts: Sequence[int], spared: set[int], language: str) -> Iterator[Rewrite]:
    """In other languages than English. Small numbers, and those that run together, stay words."""
    if language not in _OTHER_LANGUAGES:
        return
    parts = [split_marks(piece.text) for piece in turn]
    tokens: list = []
    for place, (piece, (lead, word, _)) in enumerate(zip(turn, parts, strict=True)):
        apart = not place or bool(lead or parts[place - 1][2].strip()) or pauses([turn[place - 1]], piece)
        tokens.append(_Token(word.lower(), piece.offset in spared or bool(_SCALE.fullmatch(word.lower())), apart))
    numbers = text_to_num.find_numbers(tokens, language, threshold=0)
    joints = {one.end for one, other in itertools.pairwise(numbers) if one.end == other.start}
    joints = {place for place in joints if not tokens[place].apart}
    for number in numbers:
        start, end = number.start, number.end
        is_scaled = end < len(tokens) and not tokens[end].apart and _SCALE.fullmatch(tokens[end].word)
        is_small = number.value < 10 if number.is_ordinal else number.value < 2 and not is_scaled
        if (end - start > 1 or not is_small) and joints.isdisjoint((start, end)):
            yield Rewrite(starts[start] + len(parts[start][0]), starts[end] - len(parts[end - 1][2]), number.text)
