"""Reduces references, transcripts and terms alike to the words that are compared."""

import functools
import unicodedata
from collections.abc import Callable

import regex

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"  # each character is a word
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"

_SIGNS = rf"(?:(?<=\p{{L}})[+#]+(?!{LETTER}))?"  # C++ and C# are not C
_PLAIN = rf"{UNSPACED}\p{{M}}*|{LETTER}+(?:'{LETTER}+)*{_SIGNS}"
_WORD = regex.compile(_PLAIN, regex.V1)
_AMOUNT_OR_WORD = regex.compile(rf"\p{{Sc}}?\d+(?:\.\d+)?%?(?!{LETTER}|'\p{{L}})|{_PLAIN}", regex.V1)
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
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


def lower(text: str) -> str:
    """`text` in lower case, with one way of typing each accent, apostrophe and full-width letter."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


@functools.cache
def _number_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishNumberNormalizer  # slow to import, and seldom needed

    return EnglishNumberNormalizer()
