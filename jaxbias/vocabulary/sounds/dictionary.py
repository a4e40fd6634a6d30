"""The words of a language that sound like a given one.

To pronounce the whole dictionary would take seconds. So each word gets a rough key, in which letters that sound alike
are the same, and only the words that are nearest in spelling and key are pronounced. Axes: N words.
"""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from jaxbias.vocabulary.frequency import word_frequencies
from jaxbias.vocabulary.sounds.phonemes import similarity
from jaxbias.vocabulary.sounds.pronouncing import pronounce

_WORDS, _LONG_WORDS, _LONG = 100_000, 220_000, 9  # beyond the commonest words only long ones count, such as drugs
_COMPARED, _PRONOUNCED = 150, 12
_GROUPS = {"ph": "f", "th": "t", "ce": "se", "ci": "si", "cy": "si"}
_LETTERS = bytes.maketrans(b"eiouycqgdbvz", b"aaaaakkktpfs")


@functools.lru_cache(1 << 12)
def neighbours(word: str, language: str) -> list[tuple[str, float]]:
    """Other words in lower case, with how alike they sound from 0 to 1. The most alike in sound and spelling lead."""
    word, (words, signatures) = word.lower(), _dictionary(language)
    apart = np.bitwise_count(signatures ^ _signatures([word])).sum(axis=0, dtype=np.uint8)
    near = [words[place] for place in np.argsort(apart, kind="stable")[:_COMPARED].tolist() if words[place] != word]
    own, *keys = _keys(" ".join([word, *near])).split(b" ")
    spelt = {
        other: Levenshtein.normalized_similarity(word, other) + Levenshtein.normalized_similarity(own, key)
        for other, key in zip(near, keys, strict=True)
    }
    near = sorted(near, key=lambda other: -spelt[other])[:_PRONOUNCED]
    sound, *sounds = pronounce([word, *near], language)
    found = [(other, similarity(sound, each)) for other, each in zip(near, sounds, strict=True)]
    return sorted(found, key=lambda each: -each[1] - spelt[each[0]])


@functools.cache
def _dictionary(language: str) -> tuple[list[str], np.ndarray]:
    ranked = iter(word_frequencies(language))
    words = [*itertools.islice(ranked, _WORDS), *(w for w in itertools.islice(ranked, _LONG_WORDS) if len(w) >= _LONG)]
    words = list(filter(str.isalpha, words))
    return words, _signatures(words) if words else np.zeros((2, 0), np.uint64)


def _keys(text: str) -> bytes:
    for group, letters in _GROUPS.items():
        text = text.replace(group, letters)
    return text.encode().translate(_LETTERS)


def _signatures(words: Sequence[str]) -> np.ndarray:
    """uint64[2, N]: a bit for each two bytes in a row of a word, and for each three of its key. Some share a bit."""

    def bits(text: bytes, run: int) -> np.ndarray:
        codes = np.frombuffer(text + b" " * run, np.uint8).astype(np.uint32)
        is_space = codes == ord(" ")
        runs = codes[:-2] + 37 * codes[1:-1] + (1369 * codes[2:] * ~is_space[1:-1] if run == 3 else 0)
        hashes = runs * np.uint32(2654435761) >> 26
        return np.bitwise_or.reduceat(np.uint64(1) << hashes, np.flatnonzero(is_space[: len(text)]))

    text = " " + " ".join(words)
    return np.stack([bits(text.encode(), 2), bits(_keys(text), 3)])
