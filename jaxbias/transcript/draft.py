"""What the two searches wrote, and the steps from there to a transcript."""

import bisect
import dataclasses
from collections.abc import Callable, Iterator, Sequence

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.applying import decide, placed
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.guard.judge import Judge, load_judge
from jaxbias.transcript.guard.proposing import propose
from jaxbias.transcript.guard.suppressing import suppressions
from jaxbias.transcript.records import Edit, Transcript
from jaxbias.transcript.timed import Change, TimedText, apply
from jaxbias.transcript.unguarded import unguarded_changes, written_forms
from jaxbias.vocabulary.language import detect_language
from jaxbias.vocabulary.spellings import SENTENCE_MARKS


@dataclasses.dataclass(frozen=True)
class Draft:
    """One window, or several joined, after the device has done its part.

    Attributes:
        plain: the greedy text with no list.
        biased: the text of the biased search.
        tokens: the ids of `biased`.
        tables: the row's list; None if it has none, or if the list is turned off.
        guard: whether only terms may differ from `plain`.
        relative_strength: that of the search, as a multiple of the default. Above 1, the guard asks less of an edit.
        language: the one that is spoken, if it was given.
        threshold: the least probability of an edit, if it was given.
        candidates: with their scores. None if none have been proposed yet, and the guard must do without the device.
    """

    plain: TimedText
    biased: TimedText
    tokens: list[int]
    tables: VocabTables | None = None
    guard: bool = True
    relative_strength: float = 1.0
    language: str | None = None
    threshold: float | None = None
    candidates: Sequence[Candidate] | None = None

    def finish(
        self, *, punctuate: Callable[[str], str] | None = None, part: slice = slice(None), judge: Judge | None = None
    ) -> Transcript:
        """Applies what `judge`, or else the bundled one, chooses. `punctuate` may only change case and add marks.

        Only the plain text is punctuated, and the changes are laid over it, so that a list moves no mark elsewhere.
        The transcript is of `part` of the plain text. The rest is evidence, and stays unchanged.
        """
        plain = _Punctuated(self.plain, punctuate(self.plain.text) if punctuate else self.plain.text)
        language = self.language or detect_language(self.plain.text)
        assumed = language or (self.tables.language if self.tables else "en")
        changes, doubted = self._guarded(plain, assumed, judge) if self.guard else (self._unguarded(plain, assumed), [])

        edits: list[Edit] = []
        suggestions: list[Edit] = []
        first, last = plain.span(part)
        made, shift, reached = [], -first, first
        pending = [(change, edits) for change in changes] + [(change, suggestions) for change in doubted]
        for change, into in sorted(pending, key=lambda entry: entry[0].start):
            change = plain.carry_over(change)
            before, after = plain.timed[change.start : change.end], change.new
            if before.text != after.text and reached <= change.start and change.end <= last:
                spoken = before.strip() or after.strip() or before or after
                place = spoken.start, spoken.end, change.start + shift
                into.append(Edit(change.term, before.text, after.text, *place, change.confidence))
                reached = change.end
                if into is edits:
                    made.append(change)
                    shift += len(after) - len(before)
        text, unedited = apply(made, plain.timed, first, last), plain.timed.text[first:last]
        words, tokens = text.words(), list(self.tokens)
        return Transcript(text.text, unedited, words, edits, tokens, suggestions, language, marks=text.marks)

    def placed_candidates(self) -> list[Candidate]:
        """Those whose words are in the plain text, with their places there."""
        return placed(self.candidates or (), self.plain)

    def _guarded(self, plain: "_Punctuated", language: str, judge: Judge | None) -> tuple[list[Change], list[Change]]:
        if self.tables is None:
            return [], []
        judge, context = judge or load_judge(), Context(self.plain, self.tables, language, self.relative_strength)
        candidates = propose(context, self.biased, judge) if self.candidates is None else self.candidates
        context = dataclasses.replace(context, plain=plain.bare)
        changes, doubted = decide(candidates, context, judge, self.threshold, plain.changed)
        return [*map(plain.recase, suppressions(self.plain, self.biased, self.tables)), *changes], doubted

    def _unguarded(self, plain: "_Punctuated", language: str) -> list[Change]:
        changes = list(map(plain.recase, unguarded_changes(self.plain, self.biased, self.tables)))
        if self.tables is None:
            return changes
        text = apply(changes, plain.bare)
        written = apply(written_forms(text, self.tables, language, plain.changed), text)
        return unguarded_changes(plain.bare, written, self.tables)


class _Punctuated:
    """The plain text with what a punctuator made of it.

    Attributes:
        timed: with its new case and marks.
        bare: with its new case alone, and so in step with the plain text.
    """

    def __init__(self, plain: TimedText, punctuated: str) -> None:
        self.changed = punctuated != plain.text
        self.timed = self.bare = plain
        self._places: list[int] | range = range(len(plain) + 1)  # where each bare character went
        if self.changed:
            self._places = [*_find_in_order(plain.text, punctuated), len(punctuated)]
            owners = (max(bisect.bisect(self._places, place) - 1, 0) for place in range(len(punctuated)))
            self.timed = TimedText(punctuated, tuple(plain.marks[owner] for owner in owners))
            self.bare = TimedText("".join(punctuated[place] for place in self._places[:-1]), plain.marks)

    def span(self, part: slice) -> tuple[int, int]:
        """Where `part` of `bare` starts and ends in `timed`."""
        start, end, _ = part.indices(len(self.bare))
        return start and self._places[start], end and self._places[end]

    def recase(self, change: Change) -> Change:
        """A change takes the capital of the word that it replaces."""
        lower = change.new.text.lower()
        cased = lower[:1].upper() + lower[1:] if self.bare.text[change.start : change.end][:1].isupper() else lower
        return change._replace(new=change.new.respelled(cased)) if lower and self.changed else change

    def carry_over(self, change: Change) -> Change:
        """From `bare` to `timed`. Marks inside the change go, and a term that ends in a mark takes no second one."""
        start = self._places[change.start]
        end = self._places[change.end - 1] + 1 if change.end > change.start else start
        new, last, following = change.new, change.new.text[-1:], self.timed.text[end : end + 1]
        if change.term and last and last in SENTENCE_MARKS and change.term.endswith(last):
            if following == last:
                new = new[:-1]
            elif following == "." and last in "!?":
                end += 1
        return change._replace(start=start, end=end, new=new)


def _find_in_order(bare: str, punctuated: str) -> Iterator[int]:
    remaining = enumerate(punctuated)
    for char in bare:
        place = next((place for place, other in remaining if other in (char, char.upper(), char.lower())), None)
        if place is None:
            raise ValueError(f"punctuation turned {bare!r} into {punctuated!r}; it may only change case and add marks")
        yield place
