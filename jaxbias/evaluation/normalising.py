"""Reduces references, transcripts and terms alike to the words that are compared."""

import difflib
import functools
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"  # each character is a word
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"

_SIGNS = rf"(?:(?<=\p{{L}})[+#]+(?!{LETTER}))?"  # C++ and C# are not C
_PLAIN = rf"{UNSPACED}\p{{M}}*|{LETTER}+(?:'{LETTER}+)*{_SIGNS}"
_WORD = regex.compile(_PLAIN, regex.V1)
_AMOUNT_OR_WORD = regex.compile(rf"\p{{Sc}}?\d+(?:\.\d+)?%?(?!{LETTER}|'\p{{L}})|{_PLAIN}", regex.V1)
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…\n]")
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}


def normalise(text: str, *, numbers: bool = False) -> tuple[str, ...]:
    """The words of `text` in lower case, with no punctuation but inner apostrophes, and titles spelled out.

    With `numbers`, English numbers and amounts become digits and signs: "five dollars" is "$5".
    """
    text = lower(text)
    if numbers:
        words = _number_normaliser()(" ".join(_AMOUNT_OR_WORD.findall(_THOUSANDS.sub("", text)))).split()
    else:
        words = _WORD.findall(text)
    return tuple(_TITLES.get(word, word) for word in words)


class TypedWord(NamedTuple):
    """A word with the capitals that its text gives it."""

    text: str
    opens_sentence: bool

    @property
    def has_own_capital(self) -> bool:
        """Whether it has a capital that the start of a sentence does not explain."""
        return any(map(str.isupper, self.text[self.opens_sentence :]))


def as_typed(words: Sequence[str], text: str) -> list[TypedWord]:
    """How `text` has each of `words`, which are its normalised words. A number that was rewritten has no letters."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    typed, end = [], 0
    for match in _WORD.finditer(text):
        typed.append(TypedWord(match[0], not end or bool(_SENTENCE_END.search(text, end, match.start()))))
        end = match.end()
    plain = normalise(text)
    if tuple(words) == plain:
        return typed
    matched = [TypedWord("", False)] * len(words)
    for place, source, size in difflib.SequenceMatcher(None, words, plain, autojunk=False).get_matching_blocks():
        matched[place : place + size] = typed[source : source + size]
    return matched


def has_both_cases(text: str) -> bool:
    return text.lower() != text != text.upper()


def lower(text: str) -> str:
    """`text` in lower case, with one way of typing each accent, apostrophe and full-width letter."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


@functools.cache
def _number_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishNumberNormalizer  # slow to import, and seldom needed

    return EnglishNumberNormalizer()
