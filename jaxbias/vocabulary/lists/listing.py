"""The terms of some list files, with where each stands and what is wrong."""

import dataclasses
import logging
from collections.abc import Iterable
from typing import NamedTuple

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.term import Term

_MOST_WARNINGS = 20

logger = logging.getLogger(__name__)


class Finding(NamedTuple):
    """Something wrong with a list. An error makes one entry unusable; anything else is a warning.

    A remark is a warning of what is most likely meant. Only `jaxbias check` shows it.
    """

    place: str
    message: str
    is_error: bool = False
    is_remark: bool = False

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclasses.dataclass(frozen=True)
class Listing:
    """`places[i]` is the file and line where `terms[i]` first stands."""

    terms: list[Term]
    places: list[str]
    findings: list[Finding]

    @classmethod
    def merge(cls, placed: Iterable[tuple[str, Term]], findings: Iterable[Finding]) -> "Listing":
        """Makes one term of those that are the same to the search."""
        listing, index = cls([], [], list(findings)), dict[str, int]()
        for place, term in placed:
            first = index.setdefault(fold(term.written), len(index))
            if first == len(listing.terms):
                listing.terms.append(term)
                listing.places.append(place)
            elif term != listing.terms[first]:
                listing._absorb(first, place, term)
        return listing

    def without(self, unusable: Iterable[tuple[int, str]]) -> "Listing":
        """The terms that are not `unusable`, which gives indexes and reasons. Those reasons are its only findings."""
        reasons = dict(unusable)
        kept = [index for index in range(len(self.terms)) if index not in reasons]
        errors = [Finding(self.places[index], reason, is_error=True) for index, reason in reasons.items()]
        return Listing([self.terms[index] for index in kept], [self.places[index] for index in kept], errors)

    def report(self, *, strict: bool) -> None:
        """Logs the findings. An error is raised instead if `strict`, or if the errors leave no term."""
        errors = [finding for finding in self.findings if finding.is_error]
        fatal = errors and (strict or not self.terms)
        logged = [finding for finding in self.findings if not (finding.is_remark or (fatal and finding.is_error))]
        for finding in logged[:_MOST_WARNINGS]:
            logger.warning("%s%s", "skipping " if finding.is_error else "", finding)
        if len(logged) > _MOST_WARNINGS:
            logger.warning("and %d more, which `jaxbias check` lists", len(logged) - _MOST_WARNINGS)
        if fatal:
            more = f" (`jaxbias check` lists all {len(errors)} errors)" if len(errors) > 1 else ""
            raise VocabularyError(f"{errors[0]}{more}")

    def _absorb(self, index: int, place: str, later: Term) -> None:
        """Phrases add up. Where the two disagree the later wins, though lower case says nothing against capitals."""
        term, first_place = self.terms[index], self.places[index]
        written = term.written if later.written == term.written.lower() else later.written
        weight = term.weight if later.weight is None else later.weight
        try:
            self.terms[index] = Term(written, [*term.readings, *later.readings], weight, [*term.never, *later.never])
        except VocabularyError as error:
            self.findings.append(Finding(place, str(error), is_error=True))
            return
        if term.written not in (written, written.lower()):
            self.findings.append(Finding(place, f"{written!r} replaces {term.written!r} ({first_place}); keep one"))
        if term.weight not in (None, weight):
            self.findings.append(Finding(place, f"the weight of {written!r} replaces {term.weight:g} ({first_place})"))
