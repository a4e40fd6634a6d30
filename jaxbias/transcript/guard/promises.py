"""The rules that overrule the judge. Each is a promise that docs/terms.md makes."""

import math
from collections.abc import Sequence

import regex

from jaxbias.tables.strength import MAX_WEIGHT
from jaxbias.transcript.guard.candidates import Candidate, difference
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.frequency import VERY_COMMON, is_ordinary, zipf
from jaxbias.vocabulary.numbers import ROMAN, changes_a_number
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin

_SURE = math.log(0.5)  # the score above which the model counts as sure of a mark
_PUSH, _TRUST, _FORCE = 3.0, 4.0, 30.0  # log-odds: for an e-fold of weight or strength; for a reading; for a weight
_NEAR = 16  # the characters on either side of a span in which its number may go on
_SPELLED = regex.compile(r"(?<!\p{L})\p{Lu}{1,5}(?='?s\b|\P{L}|$)")  # an acronym, or a single letter


def is_allowed(candidate: Candidate, plain: TimedText) -> bool:
    """No term replaces the words of its `never` column, the words beside itself, or a sentence's end that is sure."""
    words = f" {fold(candidate.before)} "
    if any(f" {fold(never)} " in words for never in candidate.term.never):
        return False
    key = candidate.spelling.key
    spare = len(words.split()) - len(key.split())
    if (spare > 0 and f" {key}" in words) or (spare > 2 and candidate.likeness.sound < 0.5):
        return False
    spaces = (place for place in range(candidate.start + 1, candidate.end) if plain.text[place] == " ")
    stops = (place - 1 for place in spaces if not candidate.matched and opens_sentence(plain.text, place + 1))
    return not any(plain.marks[stop].score > _SURE for stop in stops)


def may_be_made(candidate: Candidate, context: Context) -> bool:
    """Only a reading, or a term that the model prefers, changes a number, a spelled letter or another listed term."""
    spelling, before = candidate.spelling, candidate.before
    if candidate.only_recases or (candidate.matched and spelling.origin is Origin.READING) or (candidate.gain or 0) > 0:
        return True
    text, language = context.plain.text, context.language
    head, tail = text[max(candidate.start - _NEAR, 0) : candidate.start], text[candidate.end : candidate.end + _NEAR]
    if changes_a_number(head, before, tail, before if candidate.matched else spelling.written, language):
        return False
    keeps_letters = (_keeps_letters(*difference(before, form)[:2]) for form in (spelling.form, spelling.written))
    has_no_acronyms = context.is_bare and len(text) > 2 * _NEAR  # so many capitals are the model's only case
    return candidate.matched or (not context.is_listed(candidate) and (has_no_acronyms or any(keeps_letters)))


def _keeps_letters(words: Sequence[str], wanted: Sequence[str]) -> bool:
    said, letters = " ".join(words), "".join(filter(str.isalpha, fold("".join(wanted))))
    spelled = [each for each in _SPELLED.findall(said) if each not in ROMAN]
    if any(len(a) == len(b) == 1 and a.isupper() and fold(a) != fold(b) for a, b in zip(words, wanted, strict=False)):
        return False
    if spelled and not any(map(str.isalpha, _SPELLED.sub("", said).removesuffix("s"))):
        return fold("".join(spelled)) in (letters, letters.removesuffix("s"))
    return all(fold(each) in letters for each in spelled if each not in ("A", "I"))  # those two are words as well


def push(candidate: Candidate, context: Context) -> float:
    """The log-odds that the user's weight, strength and readings add.

    A weight above 1 makes any typed reading its term, and "youtube" YouTube. No weight makes "us" the US.
    """
    weight = 1.0 if candidate.term.weight is None else min(candidate.term.weight, MAX_WEIGHT)
    if not candidate.matched:
        return _PUSH * math.log(max(weight * context.relative_strength, 1e-9)) * candidate.is_listed
    form, words, is_typed = (
        candidate.spelling.form,
        candidate.before.split(),
        candidate.spelling.origin is Origin.READING,
    )
    is_unmistakable = is_typed or not (form.islower() or form.istitle() or form.isupper())
    if weight > 1 and (is_unmistakable or not is_ordinary(candidate.before, context.language)):
        return _FORCE
    is_chance = len(words) == 1 or max(zipf(word, context.language) for word in words) >= VERY_COMMON  # "a leave"
    is_trusted = (len(words) > 2 and not candidate.only_recases) or (
        is_typed and not (is_chance and context.is_everyday(candidate))
    )
    return _TRUST * is_trusted
