"""The endings that a language puts on its words, and how a term takes one."""

import collections
import functools
import itertools

from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.frequency import word_frequencies

_SAMPLE, _MOST_ENDINGS, _LEAST_COUNT = 30_000, 40, 25
_LEAST_STEM, _LONGEST = 3, 3
_VOWELS = tuple("aeiouyаеёиоуыэюяіїєйьαεηιοωυ")  # and the Cyrillic signs that an ending replaces as it does a vowel


def endings_in(word: str, language: str) -> list[str]:
    """The ends of `word`, as it has them, that may be a plural, a possessive or a case. The longest comes first."""
    known, lower = _endings(language), word.lower().replace("’", "'")
    if lower.endswith(POSSESSIVE):  # however short the word, as in "engine X's"
        return [word[-2:]]
    if language == "en" and lower.endswith("ss"):  # "truss" is no plural
        return []
    return [word[-size:] for size in range(min(_LONGEST, len(word) - _LEAST_STEM + 1), 0, -1) if lower[-size:] in known]


def inflect(form: str, ending: str, language: str) -> str:
    """`form` with `ending`, whose first vowel outside English takes the place of a last one: Praha, Prahou."""
    if language != "en" and fold(ending).startswith(_VOWELS) and fold(form).endswith(_VOWELS):
        return form[:-1] + ending
    return form + ending


def is_inflection(word: str, form: str, language: str) -> bool:
    """Whether `word` is `form` with an ending, or with another one."""
    key = fold(word)
    return key != fold(form) and any(fold(inflect(form, end, language)) == key for end in endings_in(word, language))


@functools.cache
def _endings(language: str) -> frozenset[str]:
    """Outside English, the letters that most often turn one common word into another."""
    if language == "en":
        return frozenset({"s", "es", POSSESSIVE})
    words = set(itertools.islice(word_frequencies(language), _SAMPLE))
    stems = words | {word[:-1] for word in words if word.endswith(_VOWELS)}
    counts = collections.Counter(
        word[-size:]
        for word in words
        for size in range(1, min(_LONGEST, len(word) - _LEAST_STEM - 1) + 1)
        if word[:-size] in (stems if word[-size:].startswith(_VOWELS) else words)
    )
    ranked = sorted(counts, key=lambda ending: (-counts[ending], ending))[:_MOST_ENDINGS]
    return frozenset({POSSESSIVE, *(ending for ending in ranked if counts[ending] >= _LEAST_COUNT)})
