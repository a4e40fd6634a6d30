"""Turns terms into the spellings that stand for them, and settles who owns each."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.frequency import dictionary, is_everyday_word, is_ordinary
from jaxbias.vocabulary.readings import automatic_readings
from jaxbias.vocabulary.term import Term

SENTENCE_MARKS = ".!?,;:"  # a term is spoken alike with or without these at its end
_MOST_NAME_WORDS = 4


class Origin(enum.Enum):
    WRITTEN = enum.auto()
    READING = enum.auto()
    AUTOMATIC = enum.auto()
    PART = enum.auto()  # one word of a full name
    UNLISTED = enum.auto()  # a word of the dictionary, which the guard weighs against the terms


class Spelling(NamedTuple):
    """One thing that a model may write for a term."""

    key: str  # folded
    form: str
    term: Term
    origin: Origin

    @property
    def written(self) -> str:
        """What it stands for in a transcript."""
        return self.form if self.origin is Origin.PART else self.term.written


class Problem(NamedTuple):
    """Why the term at this place in its list cannot be used."""

    place: int
    message: str


def spell(terms: Sequence[Term], can_write: Callable[[str], bool] = bool) -> tuple[dict[str, Spelling], list[Problem]]:
    """The spellings of the usable `terms` by their keys, and what is wrong with the others.

    Two typed forms may not be the same. An automatic reading yields silently to a typed form, and to an earlier one.
    `can_write` says whether the model can write a key.
    """
    typed: dict[str, Spelling] = {}
    derived: dict[str, Spelling] = {}
    problems = []
    for place, term in enumerate(terms):
        forms = [(term.written, Origin.WRITTEN), *((reading, Origin.READING) for reading in term.readings)]
        forms += [(reading, Origin.AUTOMATIC) for reading in automatic_readings(term.written)]
        claims, offers = {}, {}
        for form, origin in reversed(forms):
            spoken = form.rstrip(SENTENCE_MARKS + " ") or form
            if key := fold(spoken).strip():
                offers[key] = Spelling(key, spoken, term, origin)
                if origin is not Origin.AUTOMATIC and spoken == form:
                    claims[key] = offers[key]
        if clash := next((key for key in claims if key in typed), None):
            problems.append(Problem(place, _describe_clash(typed[clash], claims[clash])))
        elif not any(map(can_write, offers)):
            message = f"the model cannot write {term.written!r}; add a reading that spells how it is spoken"
            problems.append(Problem(place, message))
        else:
            typed |= claims
            for key, spelling in offers.items():
                if key not in derived or spelling.origin.value < derived[key].origin.value:
                    derived[key] = spelling
    return derived | typed, problems


def beside(own: dict[str, Spelling], common: Mapping[str, Spelling]) -> dict[str, Spelling]:
    """The spellings of a row's `own` terms, where there is a `common` list too.

    A term that is in both takes over its common readings, and an automatic reading yields to what is typed there.
    """
    inherited = {
        key: spelling._replace(term=mine.term)
        for mine in own.values()
        if mine.origin is Origin.WRITTEN and (theirs := common.get(mine.key)) and theirs.origin is Origin.WRITTEN
        for key, spelling in spell([theirs.term])[0].items()
        if key in common and common[key].term is theirs.term
    }
    typed = {key for key in own if key in common and common[key].origin is not Origin.AUTOMATIC}
    return inherited | {
        key: mine for key, mine in own.items() if mine.origin is not Origin.AUTOMATIC or key not in typed
    }


def name_parts(term: Term, language: str) -> list[Spelling]:
    """The words that may stand for a full name: both of "Kaitlyn Okafor", and none of "Bank of America"."""
    words = term.written.split()
    if not (1 < len(words) <= _MOST_NAME_WORDS and all(word[0].isupper() for word in words)):
        return []
    if is_ordinary(words[-1], language) and words[-1] not in dictionary("en"):  # a Bay or a Group, but not a Smith
        return []
    names = (word for word in words if len(word) > 2 and word[-1].islower() and not is_everyday_word(word, language))
    return [Spelling(fold(name), name, term, Origin.PART) for name in names]


def _describe_clash(first: Spelling, second: Spelling) -> str:
    if first.origin is second.origin is Origin.WRITTEN:
        also = "" if first.form == second.form else f" (also as {first.form!r})"
        return f"the term {second.form!r} is listed twice{also}; keep one"
    return f"{second.form!r} stands for both {first.term.written!r} and {second.term.written!r}; remove it from one"
