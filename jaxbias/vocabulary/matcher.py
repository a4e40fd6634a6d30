"""Finds whole terms in text."""

import collections
import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.folding import LETTER, POSSESSIVE, fold
from jaxbias.vocabulary.sounds import SoundIndex
from jaxbias.vocabulary.spellings import Origin, Spelling, name_parts
from jaxbias.vocabulary.term import Term

# The units of matching: a word with its inner apostrophes, or any other character but a space or a hyphen.
_ATOM = regex.compile(rf"({LETTER}+(?:['’]{LETTER}+)*|[^\s\-‐‑]\p{{M}}*)", regex.V1)
_ASCII_ATOM = re.compile(r"([a-z0-9]+(?:'[a-z0-9]+)*|[^\s\-])")  # the same, and several times faster
_fold_atom = functools.lru_cache(1 << 16)(fold)


class Atoms(NamedTuple):
    """The atoms of a text, in columns: most are only ever looked up, and an object for each would cost far more."""

    keys: list[str]  # folded
    starts: list[int]
    ends: list[int]


class Match(NamedTuple):
    """`text[start:end]` is a spelling of a term. A possessive stays outside, and so does a plural's `ending`."""

    start: int
    end: int
    spelling: Spelling
    ending: str = ""

    @property
    def term(self) -> Term:
        return self.spelling.term


@functools.lru_cache(4)  # the guard and the written forms each ask for the same few texts
def split_atoms(text: str) -> Atoms:
    parts = _ASCII_ATOM.split(text.lower()) if text.isascii() else _ATOM.split(text)  # gaps and atoms in turn
    edges = list(itertools.accumulate(map(len, parts)))
    return Atoms(parts[1::2] if text.isascii() else list(map(_fold_atom, parts[1::2])), edges[:-1:2], edges[1::2])


def split_words(text: str, language: str) -> Atoms:
    """The atoms, with those joined that are one word of Japanese."""
    keys, starts, ends = atoms = split_atoms(text)
    if not (inside := japanese.places_inside_words(text, language)):
        return atoms
    words = list(itertools.pairwise([*(at for at, start in enumerate(starts) if start not in inside), len(starts)]))
    return Atoms(["".join(keys[a:b]) for a, b in words], [starts[a] for a, _ in words], [ends[b - 1] for _, b in words])


def _takes_plural(spelling: Spelling | None) -> bool:
    if spelling is None or len(spelling.key) < 3 or spelling.key.endswith("s"):
        return False
    written = spelling.term.written
    return spelling.origin is not Origin.WRITTEN or not (written.isalpha() and (written.islower() or written.istitle()))


class Matcher:
    """Matches `spellings`, by their keys, and those of `base` that they leave."""

    def __init__(self, spellings: dict[str, Spelling], base: "Matcher | None" = None) -> None:
        phrases = (key for key in spellings if not key.isascii() or not key.isalnum())
        prefixes = {key[:end]: None for key in phrases for end in split_atoms(key).ends[:-1]}
        self.spellings: Mapping[str, Spelling] = spellings
        self._prefixes: Mapping[str, None] = prefixes  # the whole atoms that a longer spelling starts with
        self._own, self._own_prefixes, self._base = spellings, prefixes, base
        self._indexes: dict[str, tuple[SoundIndex, list[Spelling]]] = {}
        self._parts: dict[str, dict[str, Spelling]] = {}
        if base is not None:
            self.spellings = collections.ChainMap(spellings, base.spellings)  # type: ignore[arg-type]
            self._prefixes = collections.ChainMap(prefixes, base._prefixes)  # type: ignore[arg-type]

    def find(self, text: str, *, plurals: bool = False) -> list[Match]:
        """The terms in `text` from left to right, the longest where several start together. None overlap."""
        atoms = split_atoms(text)
        singulars = [key[:-1] for key in atoms.keys if key.endswith("s")] if plurals else []
        openers = self._openers(atoms.keys) | {key + "s" for key in self._openers(singulars)}
        matches: list[Match] = []
        for first in [first for first, key in enumerate(atoms.keys) if key in openers or POSSESSIVE in key]:
            is_free = not matches or atoms.starts[first] >= matches[-1].end
            if is_free and (match := self._walk(atoms, first, text if plurals else None)[0]):
                matches.append(match)
        return matches

    def sounding_like(self, sounds: Sequence[str], language: str, least: float, most: int) -> list[list[Spelling]]:
        """For each sound, up to `most` typed forms or parts of names that are at `least` so like it.

        The base's are left out.
        """
        if language not in self._indexes:
            typed = (spelling for spelling in self._own.values() if spelling.origin is not Origin.AUTOMATIC)
            spellings = itertools.chain(typed, self._own_parts(language).values())
            wanted = [spelling for spelling in spellings if spelling.term.weight is None or spelling.term.weight > 0]
            self._indexes[language] = SoundIndex([spelling.form for spelling in wanted], language), wanted
        index, wanted = self._indexes[language]
        return [[wanted[place] for place, _ in near] for near in index.near(sounds, least=least, most=most)]

    def parts_spelt_like(self, word: str, language: str, least: float, most: int) -> list[Spelling]:
        """Up to `most` parts of names whose letters are at `least` so like those of `word`. The base's are left out."""
        parts, alike = self._own_parts(language), Levenshtein.normalized_similarity
        near = process.extract(fold(word), parts.keys(), scorer=alike, score_cutoff=least, limit=most)
        return [parts[key] for key, *_ in near if parts[key].term.weight != 0]

    def part_of_a_name(self, key: str, language: str) -> Spelling | None:
        """The spelling with this key that is no term itself, but a word of a listed full name."""
        own = self._own_parts(language).get(key)
        return self._base.part_of_a_name(key, language) if self._base and not own else own

    def open_from(self, text: str) -> int:
        """Where a match starts that further words could still extend; `len(text)` if there is none."""
        atoms = split_atoms(text)
        first = next((first for first in range(len(atoms.keys)) if self._walk(atoms, first)[1]), None)
        if first is None:
            return len(text)
        start = atoms.starts[first]
        return min([start, *(match.start for match in self.find(text) if match.end > start)])

    def _own_parts(self, language: str) -> dict[str, Spelling]:
        if language not in self._parts:
            terms = (each.term for each in self._own.values() if each.origin is Origin.WRITTEN)
            parts = (part for term in terms if not term.suppressed for part in name_parts(term, language))
            self._parts[language] = {part.key: part for part in parts if part.key not in self.spellings}
        return self._parts[language]

    def _openers(self, keys: list[str]) -> set[str]:
        """Those of `keys` that are a spelling, or that one starts with."""
        own = (self._own.keys() & keys) | (self._own_prefixes.keys() & keys)
        return own | self._base._openers(keys) if self._base else own

    def _walk(self, atoms: Atoms, first: int, text: str | None = None) -> tuple[Match | None, bool]:
        """The longest match that starts with atom `first`, and whether the text ran out while one could grow.

        Given the atoms' `text`, a term that is written in some special way matches with an "s" too: "H100s".
        """
        keys, starts, ends = atoms
        start = end = starts[first]
        key, longest = "", None
        for place in range(first, len(keys)):
            key += " " + keys[place] if starts[place] > end else keys[place]
            end = ends[place]
            if key in self.spellings:
                longest = Match(start, end, self.spellings[key])
            elif key.endswith(POSSESSIVE) and key[:-2] in self.spellings:
                longest = Match(start, end - 2, self.spellings[key[:-2]])
            elif text and text[end - 1] == "s" and _takes_plural(spelling := self.spellings.get(key[:-1])):
                longest = Match(start, end - 1, spelling, "s")  # type: ignore[arg-type]
            if key not in self._prefixes:
                return longest, False
        return longest, True
