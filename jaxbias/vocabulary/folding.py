"""When two spellings are the same, and where words end. The tables and the text matcher both follow this."""

import functools
import unicodedata

import regex

APOSTROPHE = "'"
POSSESSIVE = "'s"  # with this ending, or its apostrophe alone, a term is still that term

# Scripts written without spaces, and the marks of kana, which belong to no script.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ーｰﾞﾟ\u3099\u309a"
UNSPACED_CHAR = regex.compile(f"[{UNSPACED}]")
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"

_IS_LETTER = regex.compile(LETTER, regex.V1).match
_IS_LATIN = regex.compile(r"\p{Latin}").match
_SPACES = regex.compile("  +")
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin}|^)[\u0300-\u036f]+")
_LOOKALIKES = dict.fromkeys("-‐‑", " ") | dict.fromkeys("’‘ʼ", APOSTROPHE)
_STROKES = str.maketrans("øłđħı", "oldhi")  # accents that Unicode does not decompose
_KATAKANA = {code + 0x60: code for code in range(ord("ぁ"), ord("ゖ") + 1)}
_HIRAGANA = {hiragana: katakana for katakana, hiragana in _KATAKANA.items()}


def fold(text: str) -> str:
    """`text` without case or Latin accents, with katakana as hiragana, and with a hyphen or any spaces as a space."""
    if text.isascii() and text.isalnum():
        return text.lower()
    composed = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFC", text))
    return _SPACES.sub(" ", "".join(map(fold_char, composed)))


@functools.cache
def fold_char(char: str) -> str:
    if char.isspace():
        return " "
    if _IS_LATIN(char):
        letters = unicodedata.normalize("NFKD", char).casefold()
        return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_STROKES)
    return _LOOKALIKES.get(char) or to_hiragana(char.casefold())


@functools.cache
def joins(char: str) -> bool:
    """Whether `char` carries a word on. A space, a symbol, and a character of a script without spaces do not."""
    return char == APOSTROPHE or bool(_IS_LETTER(char))


def length_in_letters(text: str) -> int:
    """A character of a script without spaces is about a syllable, and so counts as two."""
    return len(text) if text.isascii() else len(text) + len(UNSPACED_CHAR.findall(text))


def to_hiragana(text: str) -> str:
    return text.translate(_KATAKANA)


def to_katakana(text: str) -> str:
    return text.translate(_HIRAGANA)
