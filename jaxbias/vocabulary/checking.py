"""What is wrong with a list: terms that cannot be used, and terms that may not do what their author hopes."""

from collections.abc import Iterable, Iterator

import regex

from jaxbias.vocabulary.folding import UNSPACED
from jaxbias.vocabulary.frequency import everyday_words, is_everyday_word, is_ordinary
from jaxbias.vocabulary.lists import Finding, Listing
from jaxbias.vocabulary.readings import automatic_readings, has_spoken_sign
from jaxbias.vocabulary.sounds import pronounce, respellings, sounds_of_all
from jaxbias.vocabulary.spellings import Problem
from jaxbias.vocabulary.term import Term

_SHORT = regex.compile(rf"[{UNSPACED}]|[^{UNSPACED}\p{{Hangul}}]{{1,3}}")  # about one syllable
_IN_WORDS = regex.compile(r"[\p{L}\p{M}'’\- ]+[.!?]?")


def check_listing(listing: Listing, unusable: Iterable[Problem], language: str) -> list[Finding]:
    """The findings of the files, of the compiler and of each term alone. Errors come last, where the eye lands."""
    usable = listing.without(unusable)
    findings = [*listing.findings, *usable.findings]
    collisions = _collisions([form for term in usable.terms for form in (term.written, *term.readings)], language)
    for place, term in zip(usable.places, usable.terms, strict=True):
        findings += [Finding(place, doubt) for doubt in _doubts(term, collisions, language)]
    return sorted(findings, key=lambda finding: finding.is_error)


def describe_sounds(listing: Listing, language: str) -> Iterator[tuple[str, str]]:
    """The place of each wanted term, and how it is expected to sound, with its readings."""
    wanted = [(place, term) for place, term in zip(listing.places, listing.terms, strict=True) if not term.suppressed]
    sounds = iter(respellings([form for _, term in wanted for form in (term.written, *term.readings)], language))
    for place, term in wanted:
        own = [sound for _ in range(1 + len(term.readings)) for sound in next(sounds)]
        if said := " or ".join(dict.fromkeys(own)):
            yield place, f"{term.written!r} is expected to sound like {said}"
        else:
            yield place, f"{term.written!r} has no known sound, so it is found by its spelling alone"


def _collisions(forms: list[str], language: str) -> dict[str, str]:
    """For each form that everyday speech could be taken for, a description of why."""
    words = [word for word in reversed(everyday_words(language)) if len(word) > 1]  # the commonest is named
    by_sound = dict(zip(pronounce(words, language), words, strict=True))
    collisions = {}
    for form, sounds in zip(forms, sounds_of_all(forms, language), strict=True):
        if _is_a_word(form, language):
            collisions[form] = (
                "is an ordinary word" if form.islower() else f"is spelled like the ordinary word {form.lower()!r}"
            )
        elif sounds and (word := by_sound.get(sounds[0])):
            collisions[form] = f"sounds like the ordinary word {word!r}"
    return collisions


def _is_a_word(form: str, language: str) -> bool:
    return is_everyday_word(form, language) or is_ordinary(form, language)


def _doubts(term: Term, collisions: dict[str, str], language: str) -> Iterator[str]:
    if term.suppressed:
        return
    is_forced = term.weight is not None and term.weight > 1
    for form in (term.written, *term.readings):
        is_reading = form is not term.written
        subject = f"the reading {form!r}" if is_reading else repr(form)
        is_that_word = not is_reading and form.islower() and _is_a_word(form, language)  # nothing to rewrite
        if (collision := collisions.get(form)) and not is_that_word and not is_forced:
            yield (
                f"{subject} {collision}, so {term.written!r} is written for it only where the context shows that"
                " the name is meant; a weight above 1 forces it"
            )
        elif doubt := _misfire(form, language):
            remedy = "give a longer or rarer one" if is_reading else "list a phrase that holds it, or remove it"
            yield f"{subject} {doubt}, so it may misfire; {remedy}"
    if not term.readings and (doubt := _unspoken(term.written, language)):
        yield doubt


def _misfire(form: str, language: str) -> str | None:
    if is_ordinary(form, language):
        return "is an ordinary word"
    return "is very short" if _SHORT.fullmatch(form) and _IN_WORDS.fullmatch(form) else None


def _unspoken(written: str, language: str) -> str | None:
    """Punctuation and "&" are read one way. The search knows the names of numbers and symbols in English only."""
    spoken = next(filter(_IN_WORDS.fullmatch, [written, *automatic_readings(written)]), None)
    has_digits = any(map(str.isdigit, written))
    if spoken is None or ((has_digits or has_spoken_sign(written)) and language != "en"):
        return f"{written!r} has digits or symbols; add a reading that spells how it is spoken"
    if has_digits:
        return f"{written!r} has digits, read as in {spoken!r}; add a reading if it is spoken otherwise"
    return None
