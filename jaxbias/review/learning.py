"""Adds what corrections teach to a list: new terms, new readings, and edits never to make again."""

import collections
import dataclasses
import logging
from collections.abc import Iterable, Sequence

from jaxbias.errors import VocabularyError
from jaxbias.review.lessons import Lesson, lessons
from jaxbias.review.sheet import ListSheet
from jaxbias.transcript import Transcript
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.spellings import Origin, Spelling, spell
from jaxbias.vocabulary.term import Term

logger = logging.getLogger(__name__)


def learn(sheet: ListSheet, transcripts: Iterable[Transcript]) -> list[Term]:
    """Saves in `sheet` what corrected `transcripts` teach. Returns each term that gained, with only its gain."""
    spellings = spell(sheet.terms)[0]
    taught = list(dict.fromkeys(lesson for each in transcripts for lesson in lessons(each, spellings)))
    terms = {fold(term.written): term for term in sheet.terms}
    gains: dict[str, Term | None] = {}  # what each changed term was before
    for lesson in _undisputed(taught):
        old = terms.get(key := fold(lesson.term))
        if old.suppressed if old else key in spellings and spellings[key].origin is Origin.READING:
            continue
        try:
            new = _taught(old or Term(lesson.term), lesson, spellings)
        except VocabularyError as error:  # a limit of lists
            logger.warning("the list does not learn one correction: %s", error)
            continue
        if new != old:
            gains.setdefault(key, old)
            terms[key] = new
            spellings |= {form: own for form, own in spell([new])[0].items() if own.origin is not Origin.AUTOMATIC}
    gained = [_gain(old, terms[key]) for key, old in gains.items()]
    sheet.save(gained)
    return gained


def _undisputed(taught: Sequence[Lesson]) -> list[Lesson]:
    """Words that were the term in one place and not in another give neither a reading nor a ban."""
    sides = collections.defaultdict(set)
    for term, heard, verdict in taught:
        sides[fold(term), fold(heard)].add(verdict == "wrong")
    return [
        lesson._replace(heard="") if len(sides[fold(lesson.term), fold(lesson.heard)]) > 1 else lesson
        for lesson in taught
        if lesson.verdict != "kept"
    ]


def _taught(term: Term, lesson: Lesson, spellings: dict[str, Spelling]) -> Term:
    """A list refuses a reading that stands for two terms, and a cell has no way to hold a bar."""
    key = fold(heard := lesson.heard)
    if not heard or "|" in heard or key in map(fold, term.never):
        return term
    if lesson.verdict == "wrong":
        return dataclasses.replace(term, never=[*term.never, heard])
    is_taken = key == fold(term.written) or (key in spellings and spellings[key].origin is not Origin.AUTOMATIC)
    return term if is_taken else dataclasses.replace(term, readings=[*term.readings, heard])


def _gain(old: Term | None, new: Term) -> Term:
    return (
        new if old is None else Term(new.written, new.readings[len(old.readings) :], None, new.never[len(old.never) :])
    )
