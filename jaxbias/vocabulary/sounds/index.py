"""Finds the terms that sound like a span.

The naive search takes the `similarity` of the span and every term. But two sounds cannot have more phonemes in the same
order than they have in any order, and with each sound's phonemes as a set of bits, that bound costs a few instructions.
It leaves few pairs to compare, and never loses one. Axes: S sounds of spans, T sounds of terms.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from jaxbias.vocabulary.sounds.phonemes import MERGED, PHONEMES, single
from jaxbias.vocabulary.sounds.pronouncing import recall, sounds_of_all

Near = list[tuple[int, float]]

_ROUNDING = 1e-6
_PAIRS = 1 << 17  # at a time, to stay in the processor's cache


class SoundIndex:
    """The sounds of `forms`, which are terms and readings as they were typed.

    Attributes:
        sounds: for each form, its `sounds_of`.
    """

    def __init__(self, forms: Sequence[str], language: str) -> None:
        self.sounds = sounds_of_all(forms, language)
        entries = [(len(sound), place, sound) for place, sounds in enumerate(self.sounds) for sound in sounds]
        entries.sort()
        self._places = np.array([place for _, place, _ in entries], np.int32)
        self._terms = _Sounds([sound for _, _, sound in entries])
        self._found: dict[tuple[float, int], dict[str, Near]] = {}

    def near(self, sounds: Sequence[str], *, least: float, most: int) -> list[Near]:
        """For each sound, up to `most` places in `forms` with a similarity of at least `least`, the nearest first."""
        memory = self._found.setdefault((least, most), {})
        return list(map(list, recall(memory, sounds, lambda unknown: self._search(unknown, least, most))))

    def _search(self, sounds: list[str], least: float, most: int) -> list[Near]:
        spans = _Sounds(list(map(single, sounds)))
        rows, columns = self._candidates(spans, least - _ROUNDING)
        found: list[dict[int, float]] = [{} for _ in sounds]
        if len(rows):
            both = [
                process.cpdist(ours[rows], theirs[columns], scorer=Levenshtein.normalized_similarity, dtype=np.float64)
                for ours, theirs in zip(spans.texts, self._terms.texts, strict=True)
            ]
            scores = np.mean(both, axis=0)
            kept = np.flatnonzero(scores >= least - _ROUNDING)
            kept = kept[np.lexsort([self._places[columns[kept]], -scores[kept]])]
            for row, place, score in zip(
                rows[kept].tolist(), self._places[columns[kept]].tolist(), scores[kept].tolist(), strict=True
            ):
                found[row].setdefault(place, score)
        return [list(itertools.islice(near.items(), most)) for near in found]

    def _candidates(self, spans: "_Sounds", least: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows of `spans`, and the columns of the terms, of the pairs that the bound lets through."""
        terms, pairs = self._terms, [np.zeros((2, 0), int)]
        for length in np.unique(spans.lengths[spans.lengths > 0]).tolist():
            start, end = np.searchsorted(terms.lengths, [length * least, length / max(least, _ROUNDING) + _ROUNDING])
            lengths = terms.lengths[start:end]
            # Phonemes that only the span has cost an edit each, and so does each by which the term is longer.
            spare = 2 * ((1 - least) * np.maximum(lengths, length) - np.maximum(lengths - length, 0))
            allowed = spare.clip(0, 255).astype(np.uint8)
            alike = np.flatnonzero(spans.lengths == length)
            for rows in np.array_split(alike, 1 + len(alike) * (end - start) // _PAIRS):
                missing = np.bitwise_count(spans.bits[:, rows, None] & ~terms.bits[:, None, start:end])  # [2, S, T]
                row, column = np.divmod(np.flatnonzero(missing[0] + missing[1] <= allowed), max(end - start, 1))
                pairs.append(np.stack([rows[row], start + column]))
        rows, columns = np.concatenate(pairs, axis=1)
        return rows, columns


class _Sounds:
    """N sounds in columns, exact and merged: texts object[2, N], bits uint64[2, N] and lengths int[N]."""

    def __init__(self, sounds: list[str]) -> None:
        self.texts = np.array([sounds, [sound.translate(MERGED) for sound in sounds]], object).reshape(2, -1)
        self.lengths = np.array(list(map(len, sounds)), int)
        self.bits = np.stack([_bits(texts, self.lengths) for texts in self.texts])


def _bits(sounds: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """uint64[N], with a bit for the first "t" of a sound, another for its second, and so on. Some share a bit."""
    phonemes = np.frombuffer("".join(sounds).translate(_NUMBERS).encode("ascii", "replace"), np.uint8)
    owners = np.repeat(np.arange(len(sounds)), lengths)
    keys = np.sort(owners * 256 + phonemes)
    repeats = np.arange(len(keys)) - np.searchsorted(keys, keys)
    bits = np.zeros(len(sounds), np.uint64)
    np.bitwise_or.at(bits, owners, np.uint64(1) << ((keys + 37 * repeats) % 64).astype(np.uint64))
    return bits


_NUMBERS = {ord(phoneme): number for number, phoneme in enumerate(PHONEMES)}
