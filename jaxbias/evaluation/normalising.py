"""Reduces references, transcripts and terms alike to the words that are compared."""

import difflib
import functools
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from jaxbias.vocabulary.sentences import ends_sentence

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"  # each character is a word
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"

_SIGNS = rf"(?:(?<=\p{{L}})[+#]+(?!{LETTER}))?"  # C++ and C# are not C
_PLAIN = rf"{UNSPACED}\p{{M}}*|{LETTER}+(?:'{LETTER}+)*{_SIGNS}"
_WORD = regex.compile(_PLAIN, regex.V1)
_AMOUNT_OR_WORD = regex.compile(rf"\p{{Sc}}?\d+(?:\.\d+)?%?(?!{LETTER}|'\p{{L}})|{_PLAIN}", regex.V1)
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SMALL_NUMBER = (
    r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b"
)
# No number goes on past a mark, but for "two thousand, five hundred". Nor does one in digits go on in words.
_NUMBER_BREAK = regex.compile(
    rf"(?<=thousand|illion),(?= \w+ hundred)(*SKIP)(*FAIL)|\.(?!\d)|[,;:!?…–—()\n]|\s-+\s|(?<=\d)\s(?={_SMALL_NUMBER})"
)
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}


def normalise(text: str, *, numbers: bool = False) -> tuple[str, ...]:
    """The words of `text` in lower case, with no punctuation but inner apostrophes, and titles and "&" spelled out.

    With `numbers`, English numbers and amounts become digits and signs: "five dollars" is "$5".
    """
    text = lower(text)
    if numbers:
        stretches = (" ".join(_AMOUNT_OR_WORD.findall(each)) for each in _NUMBER_BREAK.split(_THOUSANDS.sub("", text)))
        words = " ".join(map(_number_normaliser(), stretches)).split()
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
    text = _uniform(text)
    typed, end = [], 0
    for match in _WORD.finditer(text):
        opens = any(text[at] == "\n" or ends_sentence(text, at + 1) for at in range(end, match.start()))
        typed.append(TypedWord(match[0], opens or not end))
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
    return _uniform(text).lower()


def _uniform(text: str) -> str:
    """`text` with one way of typing each accent, apostrophe, full-width letter and "and"."""
    return unicodedata.normalize("NFKC", text).replace("’", "'").replace("&", " and ")


@functools.cache
def _number_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishNumberNormalizer  # slow to import, and seldom needed

    return EnglishNumberNormalizer()
