"""What is wrong with a list: terms that cannot be used, and terms that may not do what their author hopes."""

from collections.abc import Iterable, Iterator

import regex

from jaxbias.vocabulary.folding import UNSPACED
from jaxbias.vocabulary.frequency import is_ordinary
from jaxbias.vocabulary.lists import Finding, Listing
from jaxbias.vocabulary.readings import automatic_readings
from jaxbias.vocabulary.spellings import Problem
from jaxbias.vocabulary.term import Term

_SHORT = regex.compile(rf"[{UNSPACED}]|[^{UNSPACED}\p{{Hangul}}]{{1,3}}")  # about one syllable
_IN_WORDS = regex.compile(r"[\p{L}\p{M}'’\- ]+[.!?]?")


def check_listing(listing: Listing, unusable: Iterable[Problem], language: str) -> list[Finding]:
    """The findings of the files, of the compiler and of each term alone. Errors come last, where the eye lands."""
    usable = listing.without(unusable)
    findings = [*listing.findings, *usable.findings]
    for place, term in zip(usable.places, usable.terms, strict=True):
        findings += [Finding(place, doubt) for doubt in _doubts(term, language)]
    return sorted(findings, key=lambda finding: finding.is_error)


def _doubts(term: Term, language: str) -> Iterator[str]:
    if term.suppressed:
        return
    if doubt := _misfire(term.written, language):
        yield f"{term.written!r} {doubt}, so it may misfire; list a phrase that holds it, or remove it"
    for reading in term.readings:
        if doubt := _misfire(reading, language):
            yield f"the reading {reading!r} {doubt}, and always becomes {term.written!r}; give a longer or rarer one"
    if not term.readings and (doubt := _unspoken(term.written, language)):
        yield doubt


def _misfire(form: str, language: str) -> str | None:
    if is_ordinary(form, language):
        return "is an ordinary word"
    return "is very short" if _SHORT.fullmatch(form) and _IN_WORDS.fullmatch(form) else None


def _unspoken(written: str, language: str) -> str | None:
    """Punctuation and "&" are read one way. Numbers are read in many, of which only English ones are known."""
    spoken = next(filter(_IN_WORDS.fullmatch, [written, *automatic_readings(written)]), None)
    has_digits = any(map(str.isdigit, written))
    if spoken is None or (has_digits and language != "en"):
        return f"{written!r} has digits or symbols; add a reading that spells how it is spoken"
    if has_digits:
        return f"{written!r} has digits, read as in {spoken!r}; add a reading if it is spoken otherwise"
    return None
