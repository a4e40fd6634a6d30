"""A key that English spellings of one sound share: Archie and Archy, Seaton and Seyton, Caitlin and Kaitlyn."""

import functools
import re

_RULES = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        ("'", ""),
        ("ph", "f"),
        ("c(?=[eiy])|z", "s"),
        ("x", "ks"),
        ("c(?!h)|c(?=h[lr])|q", "k"),
        ("(?<=[^cst])h(?![aeiouy])|(?<=[^aeiouycst])h", ""),  # Sarah, Rhodes, Khan
        ("(?<=..[^aeiouy])e$", ""),
        ("(?<=.)[aeiouy]+|^[aeiou]+", "a"),  # unlike Metaphone, the key keeps the syllables
        (r"(.)\1+", r"\1"),
    ]
]
_ONE_WORD = re.compile("[a-z']{4,}").fullmatch


@functools.lru_cache(1 << 16)
def sound_of(key: str) -> str | None:
    """For a folded spelling. None unless it is one word of at least four Latin letters."""
    if not _ONE_WORD(key):
        return None
    for pattern, sound in _RULES:
        key = pattern.sub(sound, key)
    return key
