"""Keeps a list at what a person has typed into it, plus what the decisions that stand teach."""

import collections
import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxbias.errors import VocabularyError
from jaxbias.review.applying import corrections
from jaxbias.review.carrying import Seen
from jaxbias.review.lessons import Lesson, Teacher
from jaxbias.review.memory import Memory, Precedent, locked
from jaxbias.review.sheet import Fact, ListSheet, facts_of, terms_of
from jaxbias.transcript import Transcript
from jaxbias.transcript.passages import choices
from jaxbias.vocabulary.endings import is_inflection
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.lists.headings import Columns
from jaxbias.vocabulary.lists.selection import Where
from jaxbias.vocabulary.spellings import Origin, spell
from jaxbias.vocabulary.term import Term

_FORCING_WEIGHT = "1.1"  # above 1, a term's capitals are forced


class Learned(NamedTuple):
    """A line on each new decision, by the identity of its recording, and one on each lesson that was withdrawn."""

    notes: dict[str, list[str]]
    withdrawn: list[str]


class Learner:
    """A list that learns, as `ListSheet` opens it. It raises VocabularyError at once if the list cannot.

    Attributes:
        path: where it is saved, which for a list that is no .csv or .tsv file is a copy.
    """

    def __init__(
        self, path: Path, encoding: str = "utf-8", columns: Columns | None = None, where: Where | None = None
    ) -> None:
        self._given, self._options = path, (encoding, columns, where)
        self._selection = json.dumps(where or {}, sort_keys=True)
        self.path = ListSheet(path, *self._options).path
        Memory.read(self.path, self._selection)
        self._unwritten = Memory()  # the decisions that have taught nothing, while there is no list yet

    def learn(self, transcripts: Mapping[str, Transcript]) -> Learned:
        """Brings the list up to date with these recordings, by their identities. Other processes wait their turn."""
        with locked(self.path):
            sheet = ListSheet(self.path if self.path.exists() else self._given, *self._options)
            old = Memory.read(self.path, self._selection) if self.path.exists() else self._unwritten
            present = {fact.key for term in sheet.terms for fact in facts_of(term)}
            typed = _without(sheet.terms, old.added)
            sources, fresh = dict(old.sources), {}
            for identity, transcript in transcripts.items():
                sources[identity], fresh[identity] = _sources(transcript, old.sources.get(identity, []), typed)
            new_lessons = {lesson for own in fresh.values() for _, source in own for lesson in source.lessons}
            course = _Course(typed, old, present, new_lessons)
            course.take(sorted(source for own in sources.values() for source in own))
            gains = [fact for fact in course.added if fact.key not in present or fact not in old.added]
            gains = [fact for fact in gains if fact not in course.deleted]
            losses = [fact for fact in old.added if fact not in course.added and fact.key in present]
            if gains and self.path.exists():  # so that after a kill, nothing that was learned passes for typed
                dataclasses.replace(old, added=[*old.added, *gains]).write(self.path, self._selection)
            sheet.save(terms_of(gains), losses)
            self._unwritten = Memory({} if self.path.exists() else sources)
            if self.path.exists():
                Memory(sources, course.added, course.coined).write(self.path, self._selection)
        notes = {identity: [f"{what}: {course.report(each)}" for what, each in own] for identity, own in fresh.items()}
        return Learned(notes, [f"withdrew {_describe(fact)}" for fact in losses])


def _without(terms: Sequence[Term], facts: Iterable[Fact]) -> list[Term]:
    """A learned term stays if a person has added anything to it."""
    keys = {fact.key for fact in facts}
    touched = {term for term, _, _ in keys}
    rest = [fact for term in terms if fold(term.written) in touched for fact in facts_of(term) if fact.key not in keys]
    return [*(term for term in terms if fold(term.written) not in touched), *terms_of(rest)]


def _sources(
    transcript: Transcript, known: Sequence[Precedent], typed: Sequence[Term]
) -> tuple[list[Precedent], list[tuple[str, Precedent]]]:
    """Those of a recording's decisions that stand, and the new ones among them with what each did, in words.

    A `known` one stands while its words do, though a rerun may have widened its decision or joined it to another.
    """
    seen, teacher = Seen(transcript.plain_text, choices(transcript.unreviewed())), Teacher(transcript, typed)
    sources, fresh = [], []
    for correction in corrections(transcript):
        time, start, end = correction.decision.time, *map(seen.place, dataclasses.astuple(correction.decision)[1:3])
        said = "".join(piece.text for piece in correction.new).strip()
        here = [source for source in known if start <= source.start and source.end <= end]
        if any(source.time == time for source in here):
            sources += here
        elif same := [source for source in here if source[1:4] == (start, end, said) and source.lessons]:
            sources += [source._replace(time=time) for source in same]
        else:
            sources.append(Precedent(time, start, end, said, tuple(teacher.lessons(correction))))
            fresh.append((correction.summary, sources[-1]))
    return sources, fresh


class _Course:
    """Works out what lessons add to the `typed` terms. What a person has deleted comes back only with a new lesson.

    Attributes:
        added, coined: as in `Memory`.
        deleted: those of `added` that stay out of the list.
    """

    def __init__(self, typed: Sequence[Term], old: Memory, present: set[Fact], new_lessons: set[Lesson]) -> None:
        self._terms, self._spellings = {fold(term.written): term for term in typed}, spell(typed)[0]
        self._old, self._present, self._new_lessons = {fact.key for fact in old.added}, present, new_lessons
        self._reports: dict[Lesson, str] = {}
        self.added: list[Fact] = []
        self.deleted: list[Fact] = []
        self.coined = list(old.coined)

    def take(self, sources: Sequence[Precedent]) -> None:
        """`sources` are in order of time. Bans come last, since a term that was only ever wrong may be withdrawn."""
        lessons = [lesson for source in sources for lesson in source.lessons]
        self._sides = collections.defaultdict(set)
        for lesson in lessons:
            self._sides[fold(lesson.term), fold(lesson.heard)].add(lesson.verdict == "wrong")
        self._owners = {fold(each.heard): fold(each.term) for each in lessons if each.verdict == "right"}
        for lesson in sorted(dict.fromkeys(lessons), key=lambda lesson: lesson.verdict == "wrong"):
            try:
                self._reports[lesson] = self._take(lesson)
            except VocabularyError as error:  # a limit of lists
                self._reports[lesson] = f"nothing to learn, as {error}"

    def report(self, source: Precedent) -> str:
        reports = dict.fromkeys(self._reports[lesson] for lesson in source.lessons)
        gains = [report for report in reports if report.startswith("learned")]
        return "; ".join(gains or reports) or "nothing to learn, as it brings no name or rare word"

    def _take(self, lesson: Lesson) -> str:
        """Adds what `lesson` teaches, and says what that is or why it is nothing."""
        key = fold(lesson.term)
        if why := self._against_term(lesson):
            return f"nothing to learn, as {why}"
        written = self._terms[key].written if key in self._terms else lesson.term
        detail, why = self._detail(lesson, written)
        facts = [*([] if key in self._terms else [Fact(written, "written", written)]), *filter(None, [detail])]
        if not facts:
            return f"nothing to learn, as {why}"
        is_new = lesson in self._new_lessons
        deleted = [fact for fact in facts if fact.key in self._old - self._present and not is_new]
        [self._terms[key]] = terms_of([*(facts_of(self._terms[key]) if key in self._terms else []), *facts])
        typed = {form: own for form, own in spell([self._terms[key]])[0].items() if own.origin is not Origin.AUTOMATIC}
        self._spellings |= typed
        self.added += facts
        self.deleted += deleted
        if facts[0].field == "written" and lesson.verdict != "wrong" and key not in self.coined:
            self.coined.append(key)
        return f"learned {_describe(facts[-1])}" + ("" if detail or not lesson.heard else f", but no more, as {why}")

    def _against_term(self, lesson: Lesson) -> str | None:
        key, term = fold(lesson.term), repr(lesson.term)
        if listed := self._terms.get(key):
            return f"the list suppresses {term}" if listed.suppressed else None
        own = Fact(lesson.term, "written", lesson.term).key
        if lesson.verdict == "kept" and own not in self._old:
            return "the edit was right"
        if (lesson.verdict == "wrong" and key in self.coined) or not (
            own in self._present or lesson in self._new_lessons
        ):
            return f"{term} is no longer in the list"
        if key in self._spellings and self._spellings[key].origin is Origin.READING:
            return f"{term} is a reading of {self._spellings[key].term.written!r}"
        stems = (self._terms.get(key[:-size]) for size in range(1, 4))
        if stem := next((s for s in stems if s and is_inflection(lesson.term, s.written, lesson.language)), None):
            return f"{term} is a form of {stem.written!r}"
        return None

    def _detail(self, lesson: Lesson, written: str) -> tuple[Fact | None, str]:
        """The reading, ban or weight that `lesson` gives its term, or else why there is none."""
        key, heard, term = fold(lesson.heard), lesson.heard, self._terms.get(fold(written)) or Term(written)
        if lesson.verdict == "wrong":
            fact = Fact(written, "never", heard)
        elif key == fold(written):
            fact = Fact(written, "weight", _FORCING_WEIGHT)
        else:
            fact = Fact(written, "readings", heard)
        listed, owner = self._spellings.get(key), self._owners.get(key, fold(written))
        if lesson.verdict == "kept" and fact.key not in self._old:
            return None, "the edit was right"
        if not heard or fact.key in [each.key for each in facts_of(term)]:
            return None, "the list has that already"
        if lesson.verdict == "named" or "|" in heard:  # a cell has no way to hold a bar
            return None, f"{heard!r} cannot always stand for it"
        if len(self._sides[fold(written), key]) > 1 or key in map(fold, term.never):
            return None, f"{heard!r} is that term in some places and not in others"
        if fact.field == "weight" and (term.weight is not None or " " not in written):
            return None, f"{heard!r} may be meant as it is; a weight above 1 forces a term's capitals"
        is_taken = owner != fold(written) or (listed and listed.origin is not Origin.AUTOMATIC)
        if fact.field == "readings" and is_taken:
            return None, f"{heard!r} stands for another term"
        return fact, ""


def _describe(fact: Fact) -> str:
    details = {
        "readings": f", for {fact.value!r}",
        "never": f", never for {fact.value!r}",
        "weight": ", with its capitals",
    }
    return f"{fact.term!r}{details.get(fact.field, '')}"
