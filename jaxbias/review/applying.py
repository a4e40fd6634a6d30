"""Corrects a transcript by a review. A correction is one more edit, so undoing all edits still gives the plain text."""

import bisect
import dataclasses
import difflib
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jaxbias.review.files import standing
from jaxbias.transcript import Edit, Transcript, Word
from jaxbias.transcript.passages import Passage, assemble, merge, pieces
from jaxbias.transcript.records import Decision, Replacement, ReviewLog
from jaxbias.transcript.timed import PUNCTUATION, Mark, TimedText
from jaxbias.transcript.turns import with_decided_speakers


class Correction(NamedTuple):
    """A decision, with the pieces of the model's text that it is about and those that take their place."""

    decision: Decision
    old: list[Passage]
    new: list[Passage]

    @property
    def summary(self) -> str:
        was, now = ("".join(piece.text for piece in run).strip() for run in (self.old, self.new))
        if self.decision.kind == "retype":
            return f"retyped {was!r} as {now!r}" if now else f"deleted {was!r}"
        return f"{self.decision.kind}ed {''.join(piece.accepted for piece in self.old).strip()!r}"


def apply_decisions(transcript: Transcript, added: Iterable[Decision]) -> Transcript:
    """`transcript`, which may have been corrected before, with more decisions."""
    model, decisions = transcript.unreviewed(), sorted({*transcript.decisions, *added})
    old = pieces(model)
    made = {change.old[0].offset: change for change in _corrections(old, decisions)}
    new: list[Passage] = []
    replaced, count, remaining = [], 0, iter(old)
    for piece in remaining:
        parts = [piece]
        if change := made.get(piece.offset):
            parts, were = change.new, merge([piece, *itertools.islice(remaining, len(change.old) - 1)]).words
            replaced.append(Replacement(count, sum(len(part.words) for part in parts), were))
        new += parts
        count += sum(len(part.words) for part in parts)
    whole = assemble(new)
    text, edits = _without_last_space(whole.text, whole.edits)
    log = ReviewLog(decisions, model.edits, model.suggestions, replaced)
    return with_decided_speakers(
        dataclasses.replace(model, text=text, words=whole.words, edits=edits, suggestions=whole.suggestions, review=log)
    )


def corrections(transcript: Transcript) -> list[Correction]:
    """What its reviews have done to a corrected transcript."""
    return list(_corrections(pieces(transcript.unreviewed()), transcript.decisions))


def _corrections(pieces: list[Passage], decisions: Iterable[Decision]) -> Iterator[Correction]:
    starts = [piece.offset for piece in pieces]
    for decision in standing(decisions):
        old = pieces[bisect.bisect_left(starts, decision.start) : bisect.bisect_left(starts, decision.end)]
        yield Correction(decision, old, _corrected(old, decision))


def _corrected(old: list[Passage], decision: Decision) -> list[Passage]:
    """What `decision` makes of its pieces."""
    if decision.kind == "retype":
        return list(_retyped(old, " ".join(decision.text.split())))
    return [(_accepted if decision.kind == "accept" else _rejected)(piece) for piece in old]


def _accepted(piece: Passage) -> Passage:
    """Its suggestions become edits, and all its edits are the reviewer's."""
    edits, shift = [], 0
    for edit in sorted([*piece.edits, *piece.suggestions], key=lambda edit: edit.offset):
        edits.append(dataclasses.replace(edit.moved(shift), reviewer=True))
        shift += len(edit.after) - len(edit.before) if edit in piece.suggestions else 0
    return Passage(piece.accepted, piece.offset, _timed_words(piece.accepted, piece), edits, ())


def _rejected(piece: Passage) -> Passage:
    return Passage(piece.plain, piece.offset, _timed_words(piece.plain, piece), (), ())


def _retyped(old: list[Passage], typed: str) -> Iterator[Passage]:
    """Pieces that were typed again as they stood keep their times and edits. Each stretch between them is an edit."""
    if typed:
        typed += old[-1].text[len(old[-1].text.rstrip()) :]
    first, place = 0, 0
    for index, start in [*_unchanged(old, typed), (len(old), len(typed))]:
        if first < index:
            yield _replaced(old[first:index], typed[place:start])
        yield from old[index : index + 1]
        first, place = index + 1, start + sum(len(piece.text) for piece in old[index : index + 1])


def _unchanged(old: list[Passage], typed: str) -> list[tuple[int, int]]:
    """The index of each piece that `typed` still has, and its place there. Added words take a neighbour with them."""
    words = [word.text for word in _spread(typed, 0, 0)]
    places = [0]
    for word, following in itertools.pairwise(words):
        places.append(typed.index(following, typed.index(word, places[-1]) + len(word)))
    firsts = itertools.accumulate((len(piece.words) for piece in old), initial=0)
    matcher = difflib.SequenceMatcher(None, [word.text for word in merge(old).words], words, autojunk=False)
    moved = {a + step: places[b + step] for a, b, size in matcher.get_matching_blocks() for step in range(size)}
    kept, last, end = [], -1, 0
    for index, (piece, first) in enumerate(zip(old, firsts, strict=False)):
        if (place := moved.get(first, -1)) >= end and typed.startswith(piece.text, place):
            adds_before = index == last + 1 and place > end
            adds_after = index == len(old) - 1 and place + len(piece.text) < len(typed)
            if not (adds_before or adds_after):
                kept.append((index, place))
                last, end = index, place + len(piece.text)
    return kept


def _replaced(old: list[Passage], text: str) -> Passage:
    """`text` in place of `old`, as one edit that leaves out the marks and the space that both have around them."""
    whole, plain = merge(old), "".join(piece.plain for piece in old)
    lead = _shared_marks(plain, text)
    tail = _shared_marks(plain[lead:][::-1], text[lead:][::-1])
    before, after = plain[lead : len(plain) - tail], text[lead : len(text) - tail]
    edit = Edit(None, before, after, whole.start, whole.end, whole.offset + lead, channel=whole.channel, reviewer=True)
    return Passage(text, whole.offset, _timed_words(text, whole), [edit] if text != plain else [], (), whole.stop)


def _shared_marks(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1] and pair[0] in f"{PUNCTUATION} ", pairs)))


def _timed_words(text: str, old: Passage) -> list[Word]:
    """The words of `text` in the time of `old`: word for word if there are as many, or else evenly spread."""
    words = _spread(text, old.start, old.end)
    if len(words) == len(old.words):
        return [
            was if was.text == word.text else dataclasses.replace(was, text=word.text, confidence=1.0)
            for was, word in zip(old.words, words, strict=True)
        ]
    speaker = old.words[0].speaker if old.words else None
    return [dataclasses.replace(word, channel=old.channel, speaker=speaker) for word in words]


def _spread(text: str, start: float, end: float) -> list[Word]:
    spoken = text.rstrip(f"{PUNCTUATION} ") or text
    timed = TimedText(" ", (Mark(start, end, 0.0),)).respelled(spoken, 0.0)
    marks = timed.marks + timed.marks[-1:] * (len(text) - len(spoken))
    return TimedText(text, marks).words()


def _without_last_space(text: str, edits: list[Edit]) -> tuple[str, list[Edit]]:
    """If the last words were deleted, the space before them goes into that edit."""
    end = len(text.rstrip())
    last = [edit for edit in edits if edit.offset + len(edit.after) > end]
    if not last or any(edit.offset < len(text) for edit in last):
        return text, edits
    last[0] = dataclasses.replace(last[0], before=text[end:] + last[0].before)
    return text[:end], edits[: -len(last)] + [edit.moved(end - len(text)) for edit in last]
