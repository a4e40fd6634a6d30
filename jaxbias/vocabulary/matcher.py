"""Finds whole terms in text."""

import collections
import functools
from collections.abc import Mapping
from typing import NamedTuple

import regex

from jaxbias.vocabulary.folding import LETTER, POSSESSIVE, fold
from jaxbias.vocabulary.spellings import Spelling
from jaxbias.vocabulary.term import Term

# The units of matching: a word with its inner apostrophes, or any other character but a space or a hyphen.
_ATOM = regex.compile(rf"{LETTER}+(?:['’]{LETTER}+)*|[^\s\-‐‑]\p{{M}}*", regex.V1)
_fold_atom = functools.lru_cache(1 << 16)(fold)


class Atom(NamedTuple):
    start: int
    end: int
    key: str


class Match(NamedTuple):
    """`text[start:end]` is a spelling of a term. A possessive ending stays outside."""

    start: int
    end: int
    spelling: Spelling

    @property
    def term(self) -> Term:
        return self.spelling.term


def split_atoms(text: str) -> list[Atom]:
    return [Atom(found.start(), found.end(), _fold_atom(found[0])) for found in _ATOM.finditer(text)]


class Matcher:
    """Matches `spellings`, by their keys, and those of `base` that they leave."""

    def __init__(self, spellings: dict[str, Spelling], base: "Matcher | None" = None) -> None:
        prefixes = {key[: atom.end]: None for key in spellings if not key.isascii() or not key.isalnum()
                    for atom in split_atoms(key)[:-1]}  # fmt: skip
        self.spellings: Mapping[str, Spelling] = spellings
        self._prefixes: Mapping[str, None] = prefixes  # the whole atoms that a longer spelling starts with
        if base is not None:
            self.spellings = collections.ChainMap(spellings, base.spellings)  # type: ignore[arg-type]
            self._prefixes = collections.ChainMap(prefixes, base._prefixes)  # type: ignore[arg-type]

    def find(self, text: str, atoms: list[Atom] | None = None) -> list[Match]:
        """The terms in `text` from left to right, the longest where several start together. None overlap."""
        atoms = split_atoms(text) if atoms is None else atoms
        matches: list[Match] = []
        for first, (start, _, key) in enumerate(atoms):
            begins = key in self.spellings or key in self._prefixes or key.endswith(POSSESSIVE)
            if begins and (not matches or start >= matches[-1].end) and (match := self._walk(atoms, first)[0]):
                matches.append(match)
        return matches

    def open_from(self, text: str) -> int:
        """Where a match starts that further words could still extend; `len(text)` if there is none."""
        atoms = split_atoms(text)
        first = next((first for first in range(len(atoms)) if self._walk(atoms, first)[1]), None)
        if first is None:
            return len(text)
        start = atoms[first].start
        return min([start, *(match.start for match in self.find(text, atoms) if match.end > start)])

    def _walk(self, atoms: list[Atom], first: int) -> tuple[Match | None, bool]:
        """The longest match that starts with `atoms[first]`, and whether the text ran out while one could grow."""
        start = previous = atoms[first].start
        key, longest = "", None
        for place in range(first, len(atoms)):
            atom = atoms[place]
            key += " " + atom.key if atom.start > previous else atom.key
            previous = atom.end
            if key in self.spellings:
                longest = Match(start, atom.end, self.spellings[key])
            elif key.endswith(POSSESSIVE) and key[:-2] in self.spellings:
                longest = Match(start, atom.end - 2, self.spellings[key[:-2]])
            if key not in self._prefixes:
                return longest, False
        return longest, True
