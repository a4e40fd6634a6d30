"""The rules that overrule the judge. Each is a promise that docs/terms.md makes."""

import math

import regex
from rapidfuzz.distance import Levenshtein

from jaxbias.tables.strength import MAX_WEIGHT
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.folding import UNSPACED_CHAR, fold, fold_char
from jaxbias.vocabulary.frequency import VERY_COMMON, is_ordinary, zipf
from jaxbias.vocabulary.numbers import ROMAN, changes_a_number
from jaxbias.vocabulary.sentences import opens_sentence

_SURE = math.log(0.5)  # the score above which the model counts as sure of a mark
_PUSH, _TRUST, _FORCE = 3.0, 4.0, 30.0  # log-odds: for an e-fold of weight or strength; for a reading; for a weight
_NEAR = r"\W*(?:\w{1,40}\W*){0,2}"  # the words on either side of a span, in which its number may go on
_WORDS_BEFORE, _WORDS_AFTER = (regex.compile(_NEAR, flag).match for flag in (regex.REVERSE, 0))
_SPELLED = regex.compile(r"(?<!\p{L})\p{Lu}{1,5}(?='?s\b|\P{L}|$)")  # an acronym, or a single letter


def is_allowed(candidate: Candidate, plain: TimedText) -> bool:
    """No term replaces the words of its `never` column, the words beside itself, or a sentence's end that is sure."""
    words = f" {fold(candidate.before)} "
    if any(f" {fold(never)} " in words for never in candidate.term.never):
        return False
    key = candidate.spelling.key
    spare = len(words.split()) - len(key.split())
    is_there = (spare > 0 and f" {key}" in words) or (UNSPACED_CHAR.search(key) and key in words != f" {key} ")
    if is_there or (spare > 2 and candidate.likeness.sound < 0.5):
        return False
    spaces = (place for place in range(candidate.start + 1, candidate.end) if plain.text[place] == " ")
    stops = (place - 1 for place in spaces if not candidate.matched and opens_sentence(plain.text, place + 1))
    return not any(plain.marks[stop].score > _SURE for stop in stops)


def may_be_made(candidate: Candidate, context: Context) -> bool:
    """Only a reading, or a term that the model prefers, changes a number, a spelled letter or another listed term."""
    spelling, before = candidate.spelling, candidate.before
    if candidate.only_recases or candidate.is_reading or (candidate.gain or 0) > 0:
        return True
    text, language = context.plain.text, context.language
    head, tail = _WORDS_BEFORE(text, 0, candidate.start)[0], _WORDS_AFTER(text, candidate.end)[0]
    if changes_a_number(head, before, tail, before if candidate.matched else spelling.written, language):
        return False
    keeps_letters = context.is_bare or any(_keeps_letters(before, form) for form in (spelling.form, spelling.written))
    return candidate.matched or (keeps_letters and not context.is_listed(candidate))


def _keeps_letters(before: str, form: str) -> bool:
    """Whether `before` becomes `form` with no spelled letter changed, and no letter added beside one."""
    places = {place for run in _SPELLED.finditer(before) if run[0] not in ROMAN for place in range(*run.span())}
    spelled = [place in places for place, char in enumerate(before) if char.isalpha()]
    edits = Levenshtein.editops(*([fold_char(char) for char in text if char.isalpha()] for text in (before, form)))
    return not any(any(spelled[max(e.src_pos - (e.tag == "insert"), 0) : e.src_pos + 1]) for e in edits)


def push(candidate: Candidate, context: Context) -> float:
    """The log-odds that the user's weight, strength and readings add."""
    weight = 1.0 if candidate.term.weight is None else min(candidate.term.weight, MAX_WEIGHT)
    if not candidate.matched:
        return _PUSH * math.log(max(weight * context.relative_strength, 1e-9)) * candidate.is_listed
    return _FORCE if weight > 1 and _can_be_forced(candidate, context) else _TRUST * _is_trusted(candidate, context)


def _can_be_forced(match: Candidate, context: Context) -> bool:
    """A weight above 1 makes any typed reading its term, and "youtube" YouTube. No weight makes "us" the US."""
    form = match.spelling.form
    has_usual_case = form.islower() or form.istitle() or form.isupper()
    return match.is_reading or not (has_usual_case and is_ordinary(match.before, context.language))


def _is_trusted(match: Candidate, context: Context) -> bool:
    """A reading of three words is, and so is a typed one that is not said by chance, as "a leave" is."""
    words = match.before.split()
    is_usual = len(words) == 1 or max(zipf(word, context.language) for word in words) >= VERY_COMMON
    is_chance = is_usual and context.is_everyday(match)
    return (len(words) > 2 and not match.only_recases) or (match.is_reading and not is_chance)
