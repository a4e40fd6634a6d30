"""The guard's first step: every choice that is worth asking the model about."""

import dataclasses
from collections.abc import Iterable, Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard import sounding
from jaxbias.transcript.guard.alignment import align, new_matches, stands_for
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.guard.judge import Judge
from jaxbias.transcript.guard.promises import is_allowed
from jaxbias.transcript.guard.written import written_as
from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.endings import endings_in, inflect
from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.frequency import KNOWN, zipf
from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin

_HOPELESS, _LIKELY = 0.01, 0.1  # chances before scoring: not worth the device's time; worth looking for rivals


def propose(context: Context, biased: TimedText, judge: Judge) -> list[Candidate]:
    """In order, the terms that have a chance in a window, and the unlisted words that may have been said instead."""
    terms = possible_terms(context, biased)
    chances = list(zip(terms, judge.chances(terms, context), strict=True))
    hopeful = [each for each, chance in chances if each.matched or chance >= _HOPELESS]
    likely = [each for each, chance in chances if not each.matched and chance >= _LIKELY]
    unlisted = {each.identity: each for term in likely for each in sounding.unlisted_words(term, context)}
    return sorted([*hopeful, *sounding.compared([*unlisted.values()], context.language)], key=lambda each: each.start)


def possible_terms(context: Context, biased: TimedText) -> list[Candidate]:
    """In order, each term in each span and ending that the plain text, its sound or the biased search suggests."""
    found = {each.identity: each for each in sounding.sound_alikes(context)}
    if context.plain.text != biased.text:
        found |= {each.identity: each for each in _searched(context.plain, biased, context.tables)}
    variants = [variant for each in found.values() for variant in _with_endings(each, context.language)]
    found = {each.identity: each for each in [*sounding.compared(variants, context.language), *context.matches]}
    return allowed_changes(found.values(), context)


def allowed_changes(candidates: Iterable[Candidate], context: Context, guessed_case: bool = False) -> list[Candidate]:
    """In order, those that would change the text and that no promise forbids."""
    allowed = (each for each in candidates if is_allowed(each, context.plain))
    return sorted((c for c in allowed if written_as(c, context, guessed_case) != c.before), key=lambda c: c.start)


def wordings(candidate: Candidate, context: Context) -> tuple[list[str], str | None]:
    """The ways in which the model might write the term, and the plain words in their other case if that is evidence.

    A change of case alone needs neither, where the words can mean nothing else. Nor is a term scored against a reading
    that was typed for it: that is how the model is expected to write it.
    """
    before, spelling, language = candidate.before, candidate.spelling, context.language
    if candidate.only_recases and not context.is_everyday(candidate):
        return [], None
    opens, written = opens_sentence(context.plain.text, candidate.start), spelling.written
    form = written if candidate.matched else spelling.form
    typed = form[0].upper() + form[1:] if opens else form
    if candidate.matched:
        forms = [] if candidate.is_reading else [typed]
    else:
        forms = [candidate.heard] if form.islower() and candidate.is_listed else [candidate.heard, typed]
    is_a_name = written != written.lower() or candidate.spelling.origin is Origin.READING
    recased = None
    if is_a_name and not opens and min(zipf(word, language) for word in before.split()) >= KNOWN:
        recased = " ".join(word.capitalize() for word in before.split(" ")) if before.islower() else before.lower()
    return [inflect(form, candidate.ending, language) for form in dict.fromkeys(forms)], recased


def _searched(plain: TimedText, biased: TimedText, tables: VocabTables) -> Iterator[Candidate]:
    """The whole terms of the biased text, each for the plain words that it covers."""
    old, new = align(plain, biased)
    for match, places in new_matches(new, tables.matcher):
        if match.term.suppressed or not (replaced := stands_for(places, new, old)):
            continue
        only_adds = all(place in old.twins for place in replaced)
        if only_adds and not (places[0] in new.twins and places[-1] in new.twins):
            continue  # it is a word of a phrase, drawn out of a pause beside the rest
        span, words = _term_spans(plain.text, old.span(replaced), biased.text, new.span(places), match)
        candidate = Candidate.at(plain, span, match.spelling, biased.text[words])
        yield dataclasses.replace(candidate, searched=biased[words].total - plain[span].total)


def _term_spans(plain: str, span: slice, biased: str, words: slice, match: Match) -> tuple[slice, slice]:
    """`span` widened to the term's own marks, as in ".NET", and the term in the biased text without a possessive."""
    lead, trail = biased[match.start : words.start], biased[words.stop : match.end]
    start = span.start - len(lead) * plain.endswith(lead, 0, span.start)
    return slice(start, span.stop + len(trail) * plain.startswith(trail, span.stop)), slice(match.start, match.end)


def _with_endings(candidate: Candidate, language: str) -> Iterator[Candidate]:
    """The term bare, and with each ending that the plain words may have.

    Words that are the term with an ending keep it, and a possessive that the term lacks always stays.
    """
    key, endings = candidate.spelling.key, endings_in(candidate.before.rpartition(" ")[2], language)
    for ending in endings:
        if fold(inflect(candidate.spelling.form, ending, language)) == fold(candidate.before) != key:
            yield dataclasses.replace(candidate, ending=ending)
            return
    if endings and fold(endings[0]) == POSSESSIVE:
        if not key.endswith("s"):
            yield dataclasses.replace(candidate, ending=endings[0])
            return
        if fold(candidate.before).removesuffix(POSSESSIVE).endswith(key.rpartition(" ")[2][:-1]):
            endings = []  # "Walgreen's" has no ending beyond that of Walgreens
    yield candidate
    for ending in endings[:2]:
        fits = (
            language != "en"
            or fold(ending) == POSSESSIVE
            or (ending == "es") == key.endswith(("s", "x", "z", "ch", "sh"))
        )
        if fits and ending.islower() and (fold(ending) == POSSESSIVE or not key.endswith(fold(ending))):
            yield dataclasses.replace(candidate, ending=ending)
