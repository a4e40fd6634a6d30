"""Joins wrapped lines into paragraphs again. A line was wrapped if the next word would not have fitted on it."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import regex

from jaxbias.errors import InputError
from jaxbias.vocabulary.folding import UNSPACED_CHAR
from jaxbias.vocabulary.frequency import zipf

_NARROWEST_COLUMN = 28  # in characters; anything narrower is a list or a table
_WIDEST_WRAPPING = 140  # in characters; a text with longer lines has a paragraph on each
_WORD = regex.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = regex.compile(r"(?r)\w+(?=-$)")
_CUT_OFF = regex.compile(r"\w- (?!(?:and|or|to|und|oder|en|of)\b)\w")  # not "pre- and post-war"
_CELL_GAP = regex.compile(r"\t| {3,}")
_MOST_CHARACTERS = 5_000_000  # about 1,500 pages

Piece = TypeVar("Piece")


class Line(NamedTuple):
    text: str
    runs_on: bool  # whether the layout says that the next line belongs to the same paragraph


def within_limit(pieces: Iterable[Piece], length: Callable[[Piece], int]) -> Iterator[Piece]:
    """The pieces of a compressed document, whose size on disk says nothing about how much text it holds."""
    total = 0
    for piece in pieces:
        if (total := total + length(piece)) > _MOST_CHARACTERS:
            raise InputError(f"it holds more than the limit of {_MOST_CHARACTERS:,} characters; split it")
        yield piece


def first_word(text: str) -> str:
    """As much as cannot be wrapped, which in a script without spaces is one character."""
    return text[0] if UNSPACED_CHAR.match(text) else text.partition(" ")[0]


def is_full(text: str, width: float, room: float, next_word: float) -> bool:
    """Whether a line of this `width`, with `room` after it in its column, had no place for a word that wide."""
    letter = width / len(text)
    return room < next_word + 2 * letter and width + room >= _NARROWEST_COLUMN * letter


def text_paragraphs(text: str, language: str) -> list[str]:
    """The paragraphs of plain text, whether its lines are wrapped or not."""
    rows = [row.strip() for row in text.splitlines()]
    widths = sorted(len(row) for row in rows if row) or [0]
    column = widths[len(widths) * 9 // 10]  # a few lines, such as addresses, stick out
    lines = []
    for row, following in itertools.pairwise([*rows, ""]):
        wrapped = bool(row and following) and (
            following[0].islower()
            or (column <= _WIDEST_WRAPPING and is_full(row, len(row), column - len(row), len(first_word(following))))
        )
        *cells, last = _CELL_GAP.split(row)
        lines += [*(Line(cell, False) for cell in cells), Line(last, wrapped and not cells)]
    return join_lines(lines, language)


def join_lines(lines: Sequence[Line], language: str) -> list[str]:
    words = {word.lower() for line in lines for word in _WORD.findall(line.text)}
    # A transcript has hyphens after words that were cut off, and most of those fall inside its lines.
    is_transcript = sum(len(_CUT_OFF.findall(line.text)) - line.text.endswith("-") for line in lines) > 2
    pieces = []
    for line, following in itertools.pairwise([*lines, Line("", False)]):
        start, end = _BROKEN_WORD.search(line.text), _WORD.match(following.text)
        if line.runs_on and start and end:
            pieces.append(line.text[:-1] + _joint(start[0], end[0], words, language, is_transcript))
        elif line.runs_on and UNSPACED_CHAR.match(line.text[-1:]) and UNSPACED_CHAR.match(following.text):
            pieces.append(line.text)
        else:
            pieces.append(line.text + (" " if line.runs_on else "\n"))
    return [paragraph for paragraph in "".join(pieces).split("\n") if paragraph.strip()]


def _joint(start: str, end: str, words: set[str], language: str, is_transcript: bool) -> str:
    """What stood between the two parts of a word that a hyphen breaks at the end of a line."""
    whole = (start + end.partition("-")[0]).lower()
    if f"{start}-{end}".lower() in words:
        return "-"
    if whole in words:
        return ""
    may_be_cut_off = is_transcript and not zipf(whole, language) and not (start.istitle() and end.istitle())
    if may_be_cut_off or end.lower().startswith(start.lower()):
        return "- "
    if not (start[-1].isalpha() and end[0].isalpha()) or start[-1].isupper() != end[0].isupper():
        return "-"
    both_are_words = min(zipf(start, language), zipf(end.partition("-")[0], language)) >= 4
    return "-" if both_are_words and zipf(whole, language) < 2.5 else ""
