"""What the two searches wrote, and the steps from there to a transcript."""

import bisect
import dataclasses
import itertools
from collections.abc import Callable, Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.changes import guarded_changes, unguarded_changes
from jaxbias.transcript.guard.written import written_forms
from jaxbias.transcript.records import Edit, Transcript
from jaxbias.transcript.timed import Change, TimedText, apply
from jaxbias.vocabulary.spellings import SENTENCE_MARKS


@dataclasses.dataclass(frozen=True)
class Draft:
    """One row after the device has done its part.

    Attributes:
        plain: the greedy text with no list.
        biased: the text of the biased search.
        tokens: the ids of `biased`.
        tables: the row's list; None if it has none, or if the list is turned off.
        guard: whether only terms may differ from `plain`.
        zeal: the strength of the search as a multiple of the default. Above 1, the guard asks less of an edit.
    """

    plain: TimedText
    biased: TimedText
    tokens: list[int]
    tables: VocabTables | None = None
    guard: bool = True
    zeal: float = 1.0

    def finish(self, *, punctuate: Callable[[str], str] | None = None) -> Transcript:
        """Runs the guard, then `punctuate`, which may only change case and add marks, and then the written forms.

        Only the plain text is punctuated, and the changes are laid over it, so that a list moves no mark elsewhere.
        """
        if not self.guard:
            changes = unguarded_changes(self.plain, self.biased, self.tables)
        else:
            changes = guarded_changes(self.plain, self.biased, self.tables, self.zeal) if self.tables else []
        plain = _Punctuated(self.plain, punctuate(self.plain.text) if punctuate else self.plain.text)
        if plain.changed:
            changes = [plain.recase(change) for change in changes]
        if self.tables:
            guarded = apply(changes, plain.bare)
            forms = list(written_forms(guarded, self.tables, guessed_case=plain.changed))
            changes = list(_compose(changes, guarded, forms)) if changes else forms

        edits, kept, shift = [], [], 0
        for change in map(plain.carry_over, changes):
            if plain.timed.text[change.start : change.end] != change.new.text:
                before, after = plain.timed[change.start : change.end], change.new
                spoken = before.strip() or after.strip() or before or after
                edits.append(Edit(change.term, before.text, after.text, spoken.start, spoken.end, change.start + shift))
                kept.append(change)
                shift += len(after) - len(before)
        text = apply(kept, plain.timed)
        return Transcript(text.text, plain.timed.text, text.words(), edits, list(self.tokens))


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

    def recase(self, change: Change) -> Change:
        """A change takes the capital of the word that it replaces."""
        lower = change.new.text.lower()
        cased = lower[:1].upper() + lower[1:] if self.bare.text[change.start : change.end][:1].isupper() else lower
        return change._replace(new=change.new.respelled(cased)) if lower else change

    def carry_over(self, change: Change) -> Change:
        """From `bare` to `timed`. Marks inside the change go, and a term's own full stop is not doubled."""
        start = self._places[change.start]
        end = self._places[change.end - 1] + 1 if change.end > change.start else start
        last = change.new.text[-1:]
        doubled = change.term and last and last in SENTENCE_MARKS and change.term.endswith(last)
        return Change(start, end, change.new[:-1] if doubled and self._follows(last, end) else change.new, change.term)

    def _follows(self, mark: str, place: int) -> bool:
        return self.timed.text.startswith(mark, place)


def _find_in_order(bare: str, punctuated: str) -> Iterator[int]:
    remaining = enumerate(punctuated)
    for char in bare:
        place = next((place for place, other in remaining if other in (char, char.upper(), char.lower())), None)
        if place is None:
            raise ValueError(f"punctuation turned {bare!r} into {punctuated!r}; it may only change case and add marks")
        yield place


def _compose(first: list[Change], between: TimedText, second: list[Change]) -> Iterator[Change]:
    """Changes that do as `first`, which gave `between`, and then `second` would. Those that overlap become one."""
    growth = [0, *itertools.accumulate(len(change.new) - (change.end - change.start) for change in first)]
    landed = [  # each of `first` as a change to `between` that changes nothing, and what it had grown by
        (Change(change.start + grown, change.end + after, change.new, change.term), after - grown)
        for change, grown, after in zip(first, growth, growth[1:], strict=False)
    ]
    pending = sorted([*landed, *((change, None) for change in second)], key=lambda entry: entry[0][:2], reverse=True)
    shift = 0
    while pending:
        group = [pending.pop()]
        start, end = group[0][0][:2]
        while pending and pending[-1][0].start < end:
            group.append(pending.pop())
            end = max(end, group[-1][0].end)
        forms = [change for change, grown in group if grown is None]
        grown = sum(grown or 0 for _, grown in group)
        term = (forms or [group[0][0]])[0].term
        yield Change(start - shift, end - shift - grown, apply(forms, between, start, end), term)
        shift += grown
