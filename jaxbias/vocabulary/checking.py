"""What is wrong with a list: terms that cannot be used, and terms that the guard may get wrong."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.frequency import everyday_words, is_everyday_word, is_ordinary, zipf
from jaxbias.vocabulary.lists import Finding, Listing
from jaxbias.vocabulary.readings import automatic_readings, has_spoken_sign
from jaxbias.vocabulary.sounds import pronounce, respellings, sounds_of_all
from jaxbias.vocabulary.spellings import Problem
from jaxbias.vocabulary.term import Term

_IN_WORDS = regex.compile(r"[\p{L}\p{M}'’\- ]+[.!?]?")
_LINE = regex.compile(r", (?=(?:line|item|sheet) )")  # what parts a file's name from the place within it
_NEEDS_CONTEXT = "and so written only where the context shows that they are meant, unless their weight is above 1"


class _Form(NamedTuple):
    """A wanted term's written form or one of its readings, with its likeliest sound, which may be empty."""

    text: str
    term: Term
    place: str
    sound: str

    def __str__(self) -> str:
        return repr(self.text) if self.text == self.term.written else f"{self.text!r} for {self.term.written!r}"


Cases = Iterator[tuple[_Form, str]]  # each form of which something is true, and the words that name it


def check_listing(listing: Listing, unusable: Iterable[Problem], language: str, most: int | None) -> list[Finding]:
    """The gravest first: errors, lines that may be misread, and a finding for each doubt, with up to `most` cases."""
    usable = listing.without(unusable)
    forms = _forms(usable, language)
    findings = [*listing.findings, *usable.findings, *_without_readings(forms, language)]
    for cases, doubt in [
        (_alike(forms), "terms that sound the same, so that the audio cannot choose between them"),
        (_words(forms, language), f"terms spelled like ordinary words, {_NEEDS_CONTEXT}"),
        (_homophones(forms, language), f"terms sounding like ordinary words, {_NEEDS_CONTEXT}"),
        (
            _unspoken(forms, language),
            "terms with digits or symbols, which need a reading that spells how they are spoken",
        ),
    ]:
        findings += _grouped(list(cases), doubt, most)
    return sorted(findings, key=lambda finding: (not finding.is_error, finding.is_remark))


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


def _forms(listing: Listing, language: str) -> list[_Form]:
    placed = [
        (text, term, place)
        for place, term in zip(listing.places, listing.terms, strict=True)
        if not term.suppressed
        for text in (term.written, *term.readings)
    ]
    sounds = sounds_of_all([text for text, _, _ in placed], language)
    return [_Form(*each, "".join(own[:1])) for each, own in zip(placed, sounds, strict=True)]


def _grouped(cases: Sequence[tuple[_Form, str]], doubt: str, most: int | None) -> list[Finding]:
    """One finding for all the cases. Their file is named once, if they share it."""
    files = list(dict.fromkeys(_LINE.split(form.place, 1)[0] for form, _ in cases))
    named = [f"{name} ({form.place.removeprefix(f'{files[0]}, ' * (len(files) == 1))})" for form, name in cases[:most]]
    more = f", and {len(cases) - len(named):,} more, which --all shows" if len(named) < len(cases) else ""
    return [Finding(", ".join(files), f"{doubt}: {', '.join(named)}{more}")] if cases else []


def _without_readings(forms: list[_Form], language: str) -> Iterator[Finding]:
    """Kanji alone may be Chinese."""
    written = [form for form in forms if japanese.RUN.search(form.text)]
    if (
        written
        and not japanese.is_read(language)
        and (language == "ja" or any(japanese.has_kana(form.text) for form in written))
    ):
        remedy = "check them with --language ja" if japanese.is_read("ja") else f"for their sounds, {japanese.INSTALL}"
        yield Finding(
            written[0].place, f"{written[0]} and other terms in Japanese are known by spelling alone; {remedy}"
        )


def _alike(forms: list[_Form]) -> Cases:
    first: dict[str, _Form] = {}
    for form in forms:
        if form.sound and (other := first.setdefault(form.sound, form)).term is not form.term:
            yield form, f"{other} and {form}"


def _words(forms: list[_Form], language: str) -> Cases:
    """Readings first, and then the commonest. A word that is listed as it is always written changes nothing."""
    rewritten = (form for form in forms if form.text.lower() != form.term.written and not _is_forced(form.term))
    words = [form for form in rewritten if _is_a_word(form.text, language)]
    for form in sorted(words, key=lambda form: (form.text == form.term.written, -zipf(form.text, language))):
        yield form, str(form)


def _homophones(forms: list[_Form], language: str) -> Cases:
    words = [word for word in reversed(everyday_words(language)) if len(word) > 1]  # the commonest is named
    by_sound = dict(zip(pronounce(words, language), words, strict=True))
    others = (form for form in forms if form.sound and not (_is_forced(form.term) or _is_a_word(form.text, language)))
    alike = [(form, by_sound[form.sound]) for form in others if form.sound in by_sound]
    for form, word in sorted(alike, key=lambda pair: -zipf(pair[1], language)):
        if _letters(word) != _letters(form.text):  # "Health Care" is no other word than "healthcare"
            yield form, f"{form} like {word!r}"


def _unspoken(forms: list[_Form], language: str) -> Cases:
    """Punctuation and "&" are read one way. The search knows the names of numbers and symbols in English only."""
    for form in (form for form in forms if not form.term.readings):
        is_spoken = any(map(_IN_WORDS.fullmatch, [form.text, *automatic_readings(form.text)]))
        if not is_spoken or (language != "en" and (any(map(str.isdigit, form.text)) or has_spoken_sign(form.text))):
            yield form, str(form)


def _is_forced(term: Term) -> bool:
    return term.weight is not None and term.weight > 1


def _is_a_word(form: str, language: str) -> bool:
    return is_everyday_word(form, language) or is_ordinary(form, language)


def _letters(form: str) -> str:
    return "".join(filter(str.isalpha, form.lower()))
