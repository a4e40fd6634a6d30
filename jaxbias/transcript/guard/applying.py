"""The guard's last step: the winner at each place becomes an edit, or a suggestion if it is in doubt."""

import bisect
import collections
import dataclasses
import statistics
from collections.abc import Sequence

from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.guard.judge import Judge, Verdict
from jaxbias.transcript.guard.promises import may_be_made
from jaxbias.transcript.guard.proposing import allowed_changes
from jaxbias.transcript.guard.written import written_as
from jaxbias.transcript.timed import JITTER, Change, TimedText
from jaxbias.vocabulary.folding import fold, joins

SPOILING = 3.0  # what spoiling a right word costs, where a missed term and any other wrong edit cost 1
SUGGESTED = 0.15  # the least confidence that is worth a reader's look
_BEYOND_DOUBT = 0.9  # an edit that is so likely counts as a mention of its term


def decide(
    proposed: Sequence[Candidate], context: Context, judge: Judge, threshold: float | None, guessed_case: bool
) -> tuple[list[Change], list[Change]]:
    """The changes to make and those to suggest. Each list is in order, and none of them overlap."""

    def is_made(verdict: Verdict) -> bool:
        least = 0.5 + (SPOILING - 1) / 2 * verdict.risk if threshold is None else threshold
        return verdict.confidence >= least and may_be_made(verdict.candidate, context)

    candidates, least = choices(proposed, context, guessed_case), min(SUGGESTED, threshold or 1)
    winners = _winners(judge.verdicts(candidates, context), least)
    sure = [each.candidate for each in winners if each.confidence >= _BEYOND_DOUBT and is_made(each)]
    if sure and len(sure) < len(winners):
        winners = _winners(judge.verdicts(candidates, dataclasses.replace(context, edits=sure)), least)
    made: list[Change] = []
    suggested: list[Change] = []
    for verdict in _alike(winners, context):
        (made if is_made(verdict) else suggested).append(_change(verdict, context, guessed_case))
    return made, suggested


def choices(proposed: Sequence[Candidate], context: Context, guessed_case: bool = False) -> list[Candidate]:
    """In order: the recording's matches, and the windows' candidates whose words are still in the joined text."""
    found = {each.identity: each for each in context.matches}
    found |= {
        each.identity: each for each in placed(proposed, context.plain) if not each.matched or each.identity in found
    }
    return allowed_changes(found.values(), context, guessed_case)


def _winners(verdicts: Sequence[Verdict], least: float) -> list[Verdict]:
    """In order, the best listed choices that do not overlap. A likely phrase goes before a term that it holds."""

    def rank(verdict: Verdict) -> tuple[int, float]:
        stakes = SPOILING ** len(verdict.candidate.before.split())  # each further word in a span may be a right one
        return len(verdict.candidate.spelling.written) * (verdict.confidence > 0.5), verdict.chance / stakes

    taken: set[int] = set()
    winners = []
    for each in sorted((each for each in verdicts if each.confidence >= least), key=rank, reverse=True):
        if each.candidate.is_listed and taken.isdisjoint(span := range(each.candidate.start, each.candidate.end)):
            taken.update(span)
            winners.append(each)
    return sorted(winners, key=lambda each: each.candidate.start)


def _alike(verdicts: Sequence[Verdict], context: Context) -> list[Verdict]:
    """Where a term won over the same rare words several times, those places share one verdict, and so one spelling."""
    groups = collections.defaultdict(list)
    for each in verdicts:
        words = each.candidate.start if context.is_everyday(each.candidate) else fold(each.candidate.before)
        groups[words, each.candidate.spelling.written].append(each)
    shared = []
    for group in groups.values():
        confidence, risk = (statistics.fmean(getattr(each, name) for each in group) for name in ("confidence", "risk"))
        shared += [each._replace(confidence=confidence, risk=risk) for each in group]
    return sorted(shared, key=lambda each: each.candidate.start)


def _change(verdict: Verdict, context: Context, guessed_case: bool) -> Change:
    """The new words have the plain ones' score, less what the model holds against the term."""
    candidate = verdict.candidate
    words = context.plain[candidate.start : candidate.end]
    score = None if candidate.matched or candidate.gain is None else min(words.score + candidate.gain, 0.0)
    new = words.respelled(written_as(candidate, context, guessed_case), score)
    return Change(candidate.start, candidate.end, new, candidate.term.written, verdict.confidence)


def placed(candidates: Sequence[Candidate], plain: TimedText) -> list[Candidate]:
    """Those of windows' `candidates` whose words `plain` has, with their places and their case there."""
    starts = [mark.start for mark in plain.marks] if candidates else []
    places = ((each, _place_of(each, plain, starts)) for each in candidates)
    return [
        dataclasses.replace(each, start=start, before=plain.text[start : start + len(each.before)])
        for each, start in places
        if start is not None
    ]


def _place_of(candidate: Candidate, plain: TimedText, starts: list[float]) -> int | None:
    """Where the text has the candidate's words, whole and at about their time."""
    text, words = plain.text, fold(candidate.before)

    def holds(place: int) -> bool:
        end = place + len(candidate.before)
        if fold(text[place:end]) != words:
            return False
        return not any(joins(text[edge - 1]) and joins(text[edge]) for edge in (place, end) if 0 < edge < len(text))

    if starts[candidate.start : candidate.start + 1] == [candidate.time] and holds(candidate.start):
        return candidate.start
    near = range(bisect.bisect_left(starts, candidate.time - JITTER), bisect.bisect(starts, candidate.time + JITTER))
    return min(filter(holds, near), key=lambda place: abs(starts[place] - candidate.time), default=None)
