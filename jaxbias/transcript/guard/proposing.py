"""The guard's first step: every change that is worth asking the model about."""

import collections
import dataclasses
from collections.abc import Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard import judge, sounding
from jaxbias.transcript.guard.alignment import align, new_matches, stands_for
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Hearing, is_doubtful
from jaxbias.transcript.guard.written import written_form
from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.endings import endings_in, inflect
from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin

_FAR_CLOSER = 0.4  # in sound, from 0 to 1
_KNOWN = 2.5  # on the Zipf scale: from here on a word may be meant as itself, and so its capital says something


def propose(plain: TimedText, biased: TimedText, tables: VocabTables, language: str, zeal: float) -> list[Candidate]:
    """The candidates of one window, in order, less those that could not pass whatever the model says of them."""
    matches = matched(plain, tables)
    found = {each.identity: each for each in sounding.sound_alikes(plain, matches, tables, language)}
    if plain.text != biased.text:
        found |= {each.identity: each for each in _searched(plain, biased, tables)}
    others = [variant for each in found.values() for variant in _with_endings(each, language)]
    others = [each for each in others if is_allowed(each) and not _crosses_a_sentence_end(each, plain)]
    sounding.compare(others, language)
    others = _without_swallowers(others, matches)
    doubtful = [each for each in matches if _would_change(each, plain, tables) and is_doubtful(each, language)]
    merged = {each.identity: each for each in [*(o for o in others if _would_change(o, plain, tables)), *doubtful]}
    candidates = sorted(merged.values(), key=lambda each: each.start)
    return judge.screen(candidates, Hearing(plain, matches, tables, language, zeal))


def matched(plain: TimedText, tables: VocabTables) -> list[Candidate]:
    """A candidate for each term that the plain text has already, in any case or as a reading."""
    candidates = []
    for start, end, spelling, ending in tables.matcher.find(plain.text, plurals=True):
        if not spelling.term.suppressed:
            candidates.append(Candidate.at(plain, start, end + len(ending), spelling, plain.text[start:end]))
            candidates[-1].ending, candidates[-1].matched = ending, True
    return candidates


def is_allowed(candidate: Candidate) -> bool:
    return not any(f" {fold(words)} " in f" {fold(candidate.before)} " for words in candidate.term.never)


def wordings(candidate: Candidate, plain: TimedText, language: str) -> tuple[list[str], str | None]:
    """The ways in which the model might write the term, and the plain words in their other case if that is evidence."""
    before, term, opens = candidate.before, candidate.term, opens_sentence(plain.text, candidate.start)
    form = term.written if candidate.matched else candidate.spelling.form
    forms = [] if candidate.matched else [candidate.heard]
    if not form.islower() or candidate.matched:
        forms.append(form[0].upper() + form[1:] if opens else form)
    is_a_name = term.written != term.written.lower() or candidate.spelling.origin is Origin.READING
    recased = None
    if is_a_name and not opens and min(zipf(word, language) for word in before.split()) >= _KNOWN:
        recased = " ".join(word.capitalize() for word in before.split(" ")) if before.islower() else before.lower()
    return [inflect(form, candidate.ending, language) for form in dict.fromkeys(forms)], recased


def _would_change(candidate: Candidate, plain: TimedText, tables: VocabTables) -> bool:
    written = written_form(candidate.heard, candidate.spelling, tables, opens_sentence(plain.text, candidate.start))
    return written + candidate.ending != candidate.before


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
        candidate = Candidate.at(plain, span.start, span.stop, match.spelling, biased.text[words])
        candidate.searched = biased[words].total - plain[span].total
        yield candidate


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


def _without_swallowers(candidates: list[Candidate], matches: list[Candidate]) -> list[Candidate]:
    """Less those that would take a neighbour too, where fewer of their words are the term, or far more like it."""

    def swallows(outer: Candidate, inner: Candidate) -> bool:
        holds = outer.start <= inner.start and inner.end <= outer.end
        is_closer = outer.sound < inner.sound >= min(outer.sound + _FAR_CLOSER, 1)
        return holds and (inner.matched or (is_closer and inner.before != outer.before))

    rivals = collections.defaultdict(list)
    for each in *matches, *candidates:
        rivals[each.term.written].append(each)
    return [each for each in candidates if not any(swallows(each, inner) for inner in rivals[each.term.written])]


def _crosses_a_sentence_end(candidate: Candidate, plain: TimedText) -> bool:
    """Whether the change would remove one that the model is sure of. The stop of an initial or a title is none."""
    words = range(candidate.start + 1, candidate.end) if " " in candidate.before else ()
    stops = (place - 1 for place in words if plain.text[place] == " " and opens_sentence(plain.text, place + 1))
    return any(plain.marks[stop].score > judge.SURE for stop in stops)
