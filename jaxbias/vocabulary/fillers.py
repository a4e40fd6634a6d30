"""The sounds with which speakers hesitate, as models write them."""

import regex

_FILLERS = "u+h+m*|h+m+|ä+h+m*|e+h+m+|e+u+h+|э+(?:-э+)*м?"
_FILLER = regex.compile(_FILLERS)
_ENGLISH_FILLER = regex.compile(f"{_FILLERS}|u+m+|erm?")  # "um" and "er" are words in other languages


def is_filler(word: str, language: str = "en") -> bool:
    """`word` has no marks. It may start with a capital, but "ER" is no filler."""
    return bool((_ENGLISH_FILLER if language == "en" else _FILLER).fullmatch(word[:1].lower() + word[1:]))
