"""Takes decisions over to a new transcript of the same recording, through the plain text that both share.

A page does the same for the decisions that a browser has kept, in templates/scripts/carrying.js.
"""

import bisect
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from jaxbias.review.files import standing
from jaxbias.transcript import Transcript
from jaxbias.transcript.passages import Choice, Passage, choices, pieces
from jaxbias.transcript.records import WORD_KINDS, Decision


class Rendering(NamedTuple):
    """The plain text from `start` to `end` reads as `text`, because of a decision or else of a list."""

    start: int
    end: int
    text: str
    is_decided: bool = False
    piece: Passage | None = None  # if it is one of the new transcript's


class Seen:
    """A model's text as a reviewer saw it, known by its `plain` text and the `choices` that the list made in it."""

    def __init__(self, plain: str, choices: Sequence[Choice]) -> None:
        self.plain, self.choices = plain, list(choices)
        self._ends = [choice.end for choice in choices]
        self._shifts = list(itertools.accumulate((len(c.rejected) - len(c.text) for c in choices), initial=0))

    @property
    def digest(self) -> str:
        return Transcript(_written(self.plain, 0, len(self.plain), self.stretches()), self.plain, [], [], []).digest

    def place(self, offset: int) -> int:
        """Where the edge of a piece lies in the plain text."""
        return offset + self._shifts[bisect.bisect(self._ends, offset)]

    def stretches(self, decisions: Iterable[Decision] = ()) -> list[Rendering]:
        """What the decisions that stand say, and the edits that none of them is about, in order."""
        found, loose = [], {choice: None for choice in self.choices if choice.text != choice.rejected}
        for decision in standing(decisions):
            start, end = self.place(decision.start), self.place(decision.end)
            inside = self.choices[bisect.bisect(self._ends, decision.start) : bisect.bisect(self._ends, decision.end)]
            if decision.kind == "retype":
                typed, was = " ".join(decision.text.split()), self.plain[start:end]
                text = typed and typed + was[len(was.rstrip()) :]
            else:
                made = [self._stretch(c, c.accepted if decision.kind == "accept" else c.rejected) for c in inside]
                text = _written(self.plain, start, end, made)
            found.append(Rendering(start, end, text, is_decided=True))
            for choice in inside:
                loose.pop(choice, None)
        return sorted([*found, *(self._stretch(choice, choice.text) for choice in loose)], key=lambda each: each[:2])

    def _stretch(self, choice: Choice, text: str) -> Rendering:
        return Rendering(self.place(choice.start), self.place(choice.end), text)


def carry_over(decisions: Sequence[Decision], seen: Seen, model: Transcript) -> list[Decision]:
    """The decisions that give `model` the words that `decisions` gave the text that was `seen`.

    Where a new edit reaches beyond a decision, the decision grows, and takes in its neighbours as they were seen.
    A recording stays finished only if all its text reads as before.
    """
    if seen.choices == choices(model):
        return list(decisions)
    new = pieces(model)
    edges = list(itertools.accumulate((len(piece.plain) for piece in new), initial=0))
    now = [
        Rendering(*span, piece.text, piece=piece) for span, piece in zip(itertools.pairwise(edges), new, strict=True)
    ]
    carried: list[Decision] = []
    touched = [
        (decision.time, _under(decision, seen, new, edges)) for decision in decisions if decision.kind in WORD_KINDS
    ]
    latest = {piece.offset: time for time, run in sorted(touched, key=lambda each: each[0]) for piece in run}
    settled, is_same = set(), True
    for group in _overlapping([*seen.stretches(decisions), *now]):
        run, old = [each.piece for each in group if each.piece], [each for each in group if not each.piece]
        text = _written(seen.plain, group[0].start, max(each.end for each in group), old)
        if run and any(each.is_decided for each in old):
            carried.append(_deciding(run, text, time := max(latest.get(piece.offset, 0) for piece in run)))
            settled |= {(time, piece.offset) for piece in run}
        else:
            is_same &= text == "".join(piece.text for piece in run)
    for time, under in touched:  # what was overruled stays so, even if an older review is applied again
        free = [piece for piece in under if piece.text and (time, piece.offset) not in settled]
        carried += [Decision(time, piece.offset, piece.stop, "undo") for piece in free]
    for decision in (each for each in decisions if each.kind == "speaker"):  # a piece goes with its first word
        if run := new[slice(*(bisect.bisect_left(edges, seen.place(end)) for end in (decision.start, decision.end)))]:
            carried.append(dataclasses.replace(decision, start=run[0].offset, end=run[-1].stop))
    return carried + [each for each in decisions if each.kind == "reopen" or (each.kind == "finish" and is_same)]


def _under(decision: Decision, seen: Seen, new: Sequence[Passage], edges: Sequence[int]) -> Sequence[Passage]:
    """The `new` pieces that have any of its words. `edges` are their places in the plain text."""
    first = bisect.bisect(edges, seen.place(decision.start)) - 1
    return new[first : max(bisect.bisect_left(edges, seen.place(decision.end)), first + 1)]


def _overlapping(stretches: Iterable[Rendering]) -> Iterator[list[Rendering]]:
    """Groups those that overlap. Words that the list inserted have no plain text, and go with the next."""
    group: list[Rendering] = []
    reach = 0
    for stretch in sorted(stretches, key=lambda each: each[:2]):
        if group and stretch.start >= reach:
            yield group
            group = []
        group.append(stretch)
        reach = max(reach, stretch.end, stretch.start + 1)
    if group:
        yield group


def _written(plain: str, start: int, end: int, stretches: Iterable[Rendering]) -> str:
    parts = []
    for stretch in stretches:
        parts += [plain[start : stretch.start], stretch.text]
        start = stretch.end
    return "".join(parts) + plain[start:end]


def _deciding(run: Sequence[Passage], text: str, time: int) -> Decision:
    """The plainest decision that turns `run` into `text`."""
    retyped = Decision(time, run[0].offset, run[-1].stop, "retype", text.strip())
    if len(run) == 1 and (run[0].edits or run[0].suggestions) and text in (run[0].accepted, run[0].plain):
        return dataclasses.replace(retyped, kind="accept" if text == run[0].accepted else "reject", text="")
    return retyped
