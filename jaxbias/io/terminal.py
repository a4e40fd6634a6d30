"""Keeps users' text as text on a terminal."""

import unicodedata

# Control characters move the cursor or start escape sequences, and the others reverse the text that follows them.
# Surrogates stand for the bytes of a file name that is not UTF-8, and cannot be written at all.
_ACTIVE = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000))
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _ACTIVE}


def printable(text: str) -> str:
    """`text` on one line, with the characters that a terminal would act on written as escapes."""
    return text.translate(_ESCAPES)


def width(text: str) -> int:
    """The columns that `text` fills: most characters of East Asian scripts take two."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
