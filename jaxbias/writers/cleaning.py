"""Text to hand on: without fillers, and with numbers as digits. Terms, edits and suggestions are never touched."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex
import text_to_num

from jaxbias.transcript.passages import Passage, ends_sentence, merge, pauses, runs
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.sentences import ends_in_stop

_NUMBER_LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")  # those of text2num
_FILLERS = "u+h+m*|h+m+|ä+h+m*|e+h+m+|e+u+h+|э+(?:-э+)*м?"
_FILLER = regex.compile(_FILLERS)
_ENGLISH_FILLER = regex.compile(f"{_FILLERS}|u+m+|erm?")  # "um" and "er" are words in other languages
_PARTS = regex.compile(r"(\W*)(.*?)(\W*)$", regex.DOTALL)
# These stay words: "1.2 billion" is easier to read than its digits, and "hundreds" is no number.
_SCALE = regex.compile(r"(?:m|b|tr)il+(?:i[oa]|jo|ja|[oó]n|h[ãõ]).*|(?:ten|hundred|thousand)s")
_MULTIPLIERS = ("hundred", "thousand")
_CENTURIES = ("19", "20")
_UNIT = regex.compile(r"(?:per ?cent|percentage|basis|(?:dollar|euro|pound|cent|degree|time|point)s)\b")
# Numbers that text2num reads only in part. Its part stands between the bars, and digits for it would mislead.
_PARTLY_READ = regex.compile(
    r"\bpoint \|"  # point five percent
    r"|\| (?:point oh|and a (?:half|quarter))\b"
    r"|ty\| (?:one|two|three|four|five|six|seven|eight|nine)[-'’]"  # sixty five-year-old
    r"|(?:teen|twenty)\| (?:twenty-\w+['’]s|(?:twen|thir|for|fif|six|seven|eigh|nine)ties|tens|hundreds)\b"
    r"|ty second\| (?!of\b)\w"  # a thirty second spot
    r"|\bone (?:or|to|and) \|(?:two|three|four|five|six|seven|eight|nine)\|"  # "one" stays a word
)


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
        turn = _without_fillers(turn, spared, _ENGLISH_FILLER if language == "en" else _FILLER)
        found += _with_digits(turn, spared, language) if language in _NUMBER_LANGUAGES else turn
    return found


def split_marks(text: str) -> tuple[str, str, str]:
    """What stands before the words of `text`, the words, and the marks and space after them."""
    lead, words, tail = _PARTS.findall(text)[0]
    return lead, words, tail


def _without_fillers(turn: Sequence[Passage], spared: set[int], filler: "regex.Pattern[str]") -> list[Passage]:
    """A filler hands its capital to the next word, and its full stop to the one before."""
    kept: list[Passage] = []
    capital = False
    for piece in turn:
        lead, word, tail = split_marks(piece.text)
        is_filler = not lead and filler.fullmatch(word[:1].lower() + word[1:]) and not tail.strip(" ,.?!…-—")
        if piece.offset in spared or not is_filler:
            if capital and piece.offset not in spared and word.islower():
                piece = dataclasses.replace(piece, text=lead + word[0].upper() + word[1:] + tail)
            kept.append(piece)
            capital = False
        elif not kept or ends_sentence(kept, dataclasses.replace(piece, text="")):
            capital = capital or word[0].isupper()
        elif not ends_in_stop(kept[-1].text):
            kept[-1] = _closed(kept[-1], tail)
    return kept


def _closed(piece: Passage, tail: str) -> Passage:
    """`piece` once the filler after it, which ended in `tail`, has gone: "we, uh, sold" is "we sold"."""
    text = piece.text.rstrip()
    if tail.strip() in (".", "?", "!"):
        return dataclasses.replace(piece, text=text.removesuffix(",") + tail)
    if tail.startswith(",") and text.endswith(","):
        return dataclasses.replace(piece, text=f"{text[:-1]} ")
    return piece


def _with_digits(turn: list[Passage], spared: set[int], language: str) -> Iterator[Passage]:
    place = 0
    for start, end, digits in _numbers(_tokens(turn, spared, language), language):
        yield from turn[place:start]
        text = split_marks(turn[start].text)[0] + digits + split_marks(turn[end - 1].text)[2]
        yield dataclasses.replace(merge(turn[start:end]), text=text)
        place = end
    yield from turn[place:]


def _numbers(tokens: list[_Token], language: str) -> Iterator[tuple[int, int, str]]:
    """Spans and their digits. Numbers that run together, as in "one twenty five", stay words unless they are a year."""
    groups: list[list[Any]] = []
    for number in _find_numbers(tokens, language):
        between = tokens[groups[-1][-1].end : number.start] if groups else None
        if between is None or tokens[number.start].apart or [token.word for token in between] not in ([], ["oh"]):
            groups.append([])
        groups[-1].append(number)
    for group in groups:
        start, end, digits = group[0].start, group[-1].end, "".join(number.text for number in group)
        is_scaled = end < len(tokens) and not tokens[end].apart and _SCALE.fullmatch(tokens[end].word)
        is_small = group[0].value < 10 if group[0].is_ordinal else group[0].value < 2 and not is_scaled
        before, said, after = _phrase_around(tokens, start, end)
        if len(group) > 1:
            is_year = len(group) == 2 and group[0].text in _CENTURIES and len(digits) == 4 and digits.isdigit()
            is_clear = is_year and not (is_scaled or _UNIT.match(after))  # "twenty twenty two percent" is a range
        else:
            is_clear = end - start > 1 or not is_small  # "no one" and "wait a second" stay
        if is_clear and not _PARTLY_READ.search(f"{before} |{said}| {after}"):
            yield start, end, digits


def _phrase_around(tokens: Sequence[_Token], start: int, end: int) -> tuple[str, str, str]:
    """The words before a span, in it and after it: up to three on each side, and none beyond a mark or a pause."""
    first, last = start, end
    while first > start - 3 and not tokens[first].apart:
        first -= 1
    while last < min(end + 3, len(tokens)) and not tokens[last].apart:
        last += 1
    before, said, after = (
        " ".join(token.word for token in tokens[a:b]) for a, b in itertools.pairwise([first, start, end, last])
    )
    return before, said, after


def _tokens(turn: Sequence[Passage], spared: set[int], language: str) -> list[_Token]:
    tokens: list[_Token] = []
    for place, piece in enumerate(turn):
        before, (lead, word, _) = turn[max(place - 1, 0) : place], split_marks(piece.text)
        apart = not before or bool(lead or split_marks(before[0].text)[2].strip()) or pauses(list(before), piece)
        in_name = bool(before) and word.istitle() and language != "de" and not ends_sentence(before, piece)
        stays = piece.offset in spared or in_name or bool(_SCALE.fullmatch(word.lower()))
        if word in _MULTIPLIERS and not (apart or stays):
            tokens[-1] = tokens[-1]._replace(word="one") if tokens[-1].word == "a" else tokens[-1]
            stays = not _find_numbers(tokens[-1:], "en")  # "several thousand"
        tokens.append(_Token(word.lower(), stays, apart))
    return tokens


def _find_numbers(tokens: list[Any], language: str) -> list[Any]:
    return text_to_num.find_numbers(tokens, language, threshold=0)
