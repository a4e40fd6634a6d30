"""Splices the texts of overlapping windows into one.

The seam lies inside a word that both windows heard at the same moment. That word takes its letters from the first
window and the marks after it from the second, so every capital comes from the same window as the full stop before it.
"""

import bisect
import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from jaxbias.transcript import Draft, TimedText
from jaxbias.transcript.timed import JITTER, PUNCTUATION
from jaxbias.vocabulary.folding import UNSPACED, fold
from jaxbias.vocabulary.frequency import VERY_COMMON, zipf
from jaxbias.vocabulary.matcher import Matcher
from jaxbias.vocabulary.sentences import ends_in_stop, ends_sentence

_UNSPACED_SEAM = regex.compile(rf"[{UNSPACED}。、，！？」][{UNSPACED}「]")
_BEFORE_FRACTION = regex.compile(r"(?<=\p{Ll}{2})(?=\.\d+ ?(?:%|per ?cent))")
_STOP = regex.compile(r"\p{Sentence_Terminal}+")


class Unit(NamedTuple):
    """What no seam may cut: a word, or the words of a term.

    Attributes:
        key: its letters, folded.
        first: where it begins in the text.
        letters_end: where the marks after it begin.
        last: where those end.
    """

    key: str
    first: int
    letters_end: int
    last: int
    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def join(drafts: Sequence[Draft], seams: Sequence[float]) -> Draft:
    """One draft from several in order, with a seam near each of the times in `seams`. It has no `tokens`.

    The plain texts are joined with no regard to the list, so that the list cannot change the plain text.
    """
    if not seams:
        return drafts[0]
    listed = next((draft for draft in drafts if draft.tables), drafts[0])  # a silent window has no list
    tables = listed.tables
    plain = _join([draft.plain for draft in drafts], seams, None)
    if not tables and all(draft.biased == draft.plain for draft in drafts):
        return dataclasses.replace(drafts[0], plain=plain, biased=plain, tokens=[])
    biased = _join([draft.biased for draft in drafts], seams, tables.matcher if tables else None)
    proposed = [draft.candidates for draft in drafts if draft.candidates is not None]
    candidates = [each for some in proposed for each in some] if proposed else None
    return dataclasses.replace(listed, plain=plain, biased=biased, tokens=[], candidates=candidates)


def shifted(draft: Draft, seconds: float) -> Draft:
    if not seconds:
        return draft
    plain = draft.plain.shifted(seconds)
    biased = plain if draft.biased == draft.plain else draft.biased.shifted(seconds)
    moved = draft.candidates and [dataclasses.replace(c, time=round(c.time + seconds, 3)) for c in draft.candidates]
    return dataclasses.replace(draft, plain=plain, biased=biased, candidates=moved)


def split(draft: Draft, time: float) -> tuple[Draft, Draft]:
    """The words that lie mostly before `time`, and the others."""
    texts = draft.plain, draft.biased
    plain, biased = (next((unit.first for unit in units(text) if unit.middle >= time), len(text)) for text in texts)
    return part(draft, slice(plain), slice(biased)), part(draft, slice(plain, None), slice(biased, None))


def part(draft: Draft, plain: slice, biased: slice) -> Draft:
    text = draft.plain[plain].strip()
    kept = draft.candidates and [c for c in draft.candidates if text and text.start - JITTER <= c.time <= text.end]
    return dataclasses.replace(draft, plain=text, biased=draft.biased[biased].strip(), tokens=[], candidates=kept)


def units(timed: TimedText, matcher: Matcher | None = None) -> list[Unit]:
    matches = matcher.find(timed.text) if matcher else []
    inside = {place for match in matches for place in range(match.start + 1, match.end)}
    found: list[Unit] = []
    last = 0
    for word in timed.words():
        first = timed.text.index(word.text, last)
        last, letters = first + len(word.text), word.text.rstrip(PUNCTUATION + " ")
        unit = Unit(fold(letters.lstrip(PUNCTUATION)), first, first + len(letters), last, word.start, word.end)
        if first in inside:
            head = found.pop()
            unit = unit._replace(key=f"{head.key} {unit.key}", first=head.first, start=head.start)
        if unit.key:
            found.append(unit)
    return found


def agreements(ours: Sequence[Unit], theirs: Sequence[Unit]) -> list[tuple[int, int]]:
    """The places of the units that both sides have at the same moment. Of "very very", each pairs with its own."""
    starts, pairs = [unit.start for unit in theirs], []
    for i, unit in enumerate(ours):
        near = range(bisect.bisect_left(starts, unit.start - JITTER), bisect.bisect(starts, unit.start + JITTER))
        pairs += [(abs(starts[j] - unit.start), i, j) for j in near if theirs[j].key == unit.key]
    twins: dict[int, int] = {}
    for _, i, j in sorted(pairs):
        if i not in twins and j not in twins.values():
            twins[i] = j
    return sorted(twins.items())


def with_fractions_apart(draft: Draft) -> Draft:
    """Parakeet never writes a space before a stop, and so makes "up.1%" of "up point one percent"."""

    def spaced(timed: TimedText) -> TimedText:
        for place in reversed([found.start() for found in _BEFORE_FRACTION.finditer(timed.text)]):
            timed = timed[:place] + TimedText(" ", timed.marks[place : place + 1]) + timed[place:]
        return timed

    return dataclasses.replace(draft, plain=spaced(draft.plain), biased=spaced(draft.biased))


def space_between(left: str, right: str) -> str:
    return " " if left and right and not _UNSPACED_SEAM.match(left[-1] + right[0]) else ""


def _join(texts: Iterable[TimedText], seams: Sequence[float], matcher: Matcher | None) -> TimedText:
    """Only the text since the last seam is looked at again, so the work is in proportion to the length."""
    tail, *rest = texts
    done = []
    for text, seam in zip(rest, seams, strict=True):
        head, tail = _splice(tail, text, seam, matcher)
        done.append(head)
    return TimedText.join([*done, tail])


def _splice(left: TimedText, right: TimedText, near: float, matcher: Matcher | None) -> tuple[TimedText, TimedText]:
    """The joined text, up to the last unit that is taken from `left`, and from there on."""
    ours, theirs = units(left, matcher), units(right, matcher)
    if not (ours and theirs):
        return TimedText(), left if ours else right
    if pairs := agreements(ours, theirs):

        def doubt(pair: tuple[int, int]) -> tuple[int, float]:
            lonely = sum((pair[0] + step, pair[1] + step) not in pairs for step in (-1, 1))
            return lonely, abs(ours[pair[0]].middle - near)

        i, j = min(pairs, key=doubt)
        return left[: ours[i].first], left[ours[i].first : ours[i].letters_end] + right[theirs[j].letters_end :]

    kept, taken = _divide_by_time(ours, theirs, near)
    if not kept:
        return TimedText(), right[taken[0].first :]
    last, rest = left[kept[-1].first : kept[-1].last], right[taken[0].first :] if taken else TimedText()
    if taken:
        before = right.text[: taken[0].first].rstrip()
        last, rest = _agree_on_sentence(last, rest, not before or ends_sentence(before), left.text + " " + right.text)
    space = space_between(last.text, rest.text)
    return left[: kept[-1].first], last + TimedText(space, last.marks[-1:] * len(space)) + rest


def _divide_by_time(ours: list[Unit], theirs: list[Unit], near: float) -> tuple[list[Unit], list[Unit]]:
    """For windows that share no word. Each gives its side of `near`, and what the other missed."""
    edges = [(unit, unit.end) for unit in ours] + [(unit, unit.start) for unit in theirs]
    across = [(unit.end - unit.start, edge) for unit, edge in edges if unit.start <= near <= unit.end]
    cut = max(across, default=(0, near))[1]  # the longest is the one that was heard whole
    resumes = next((unit.start for unit in theirs if unit.middle >= cut), math.inf)
    kept = [unit for unit in ours if unit.middle < max(cut, resumes)]
    return kept, [unit for unit in theirs if not kept or unit.middle >= kept[-1].end]


def _agree_on_sentence(last: TimedText, rest: TimedText, opens: bool, context: str) -> tuple[TimedText, TimedText]:
    """Models end a window with a full stop and start one with a capital, even in the middle of a sentence.

    Args:
        last: the word before the seam.
        rest: the text after it.
        opens: whether `rest` starts a sentence in its own window.
        context: text that shows which words are written in lower case.
    """
    word = regex.match(r"\p{L}*", rest.text)[0]
    if word.islower() and ends_sentence(last.text):
        letters = len(last.text.rstrip(PUNCTUATION))
        marks = _STOP.sub("", last.text[letters:])
        return last[:letters] + TimedText(marks, last.marks[-1:] * len(marks)), rest
    if opens and word.istitle() and word != "I" and not ends_in_stop(last.text):
        lower = word.lower()
        if regex.search(rf"\b{lower}\b", context) or zipf(lower, "en") >= VERY_COMMON:
            return last, rest[: len(word)].respelled(lower) + rest[len(word) :]
    return last, rest
