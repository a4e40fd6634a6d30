"""The guard's last step: the best candidates that do not overlap become changes, and near misses suggestions."""

import bisect
import dataclasses
from collections.abc import Iterable, Sequence

import regex

from jaxbias.transcript.guard import judge
from jaxbias.transcript.guard.candidates import Candidate, overlapping
from jaxbias.transcript.guard.evidence import Hearing
from jaxbias.transcript.guard.proposing import is_allowed
from jaxbias.transcript.guard.written import written_form
from jaxbias.transcript.timed import JITTER, Change, TimedText
from jaxbias.vocabulary.endings import inflect
from jaxbias.vocabulary.folding import fold, joins
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.sentences import opens_sentence

THRESHOLD = 0.5
SUGGESTED = 0.15  # the least probability that is worth a reader's look

_LONE_SIGN = regex.compile(r" (\p{Lu}|\d)\b(?![.'’-]\w)")


def decide(
    proposed: Sequence[Candidate], hearing: Hearing, threshold: float, guessed_case: bool
) -> tuple[list[Change], list[Change]]:
    """The changes to make and those to suggest. Each list is in order, and none of them overlap."""
    candidates = weighed(proposed, hearing)
    chances = judge.probabilities(candidates, hearing)
    hopeful = [place for place, chance in enumerate(chances) if chance >= min(SUGGESTED, threshold)]
    standings = _standings(candidates, chances)

    def rank(place: int) -> tuple[bool, bool, tuple[float, bool]]:
        """A term that the text has already gives way to a likely one that holds it, as "Jean" does to Jean Valjean."""
        return chances[place] < threshold, candidates[place].matched, standings[place]

    taken, chosen = bytearray(len(hearing.plain)), []
    for place in sorted(hopeful, key=rank):
        change = change_of(candidates[place], chances[place], hearing, guessed_case)
        if not any(taken[change.start : change.end]):
            taken[change.start : change.end] = b"\1" * (change.end - change.start)
            chosen.append(change)
    chosen.sort(key=lambda change: change.start)
    made = [change for change in chosen if (change.confidence or 0.0) >= threshold]
    return made, [change for change in chosen if (change.confidence or 0.0) < threshold]


def _standings(candidates: Sequence[Candidate], chances: Sequence[float]) -> list[tuple[float, bool]]:
    """Keys that put the likeliest first, except that a term's likely span goes before one that it fits better than.

    The judge trusts the biased search, whose span may be a word short.
    """
    best, beaten = list(chances), set()
    for ours, theirs in overlapping(candidates):
        if chances[ours] >= THRESHOLD and _fits_better(candidates[ours], candidates[theirs]):
            best[ours] = max(best[ours], chances[theirs])
            beaten.add(theirs)
    return [(-chance, place in beaten) for place, chance in enumerate(best)]


def _fits_better(own: Candidate, rival: Candidate) -> bool:
    """Whether it is the same term, and both scores and sounds better. A score alone could favour swallowing a word."""
    if own.term != rival.term or own.gain is None or rival.gain is None:
        return False
    return own.gain > rival.gain and own.sound > rival.sound


def weighed(proposed: Sequence[Candidate], hearing: Hearing) -> list[Candidate]:
    """In order: the recording's matches, and the windows' candidates whose words are still in the joined text."""
    found = {each.identity: each for each in hearing.matches if is_allowed(each)}
    found |= {
        each.identity: each for each in placed(proposed, hearing.plain) if not each.matched or each.identity in found
    }
    return sorted(_with_the_best_endings(found.values()), key=lambda each: each.start)


def _with_the_best_endings(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Of those that differ only in their ending, the one that the model scores highest. A tie keeps the ending."""
    ranked = sorted(candidates, key=lambda each: (_score(each) or 0.0, len(each.ending)))
    best = {(each.start, each.end, each.term.written): each for each in ranked if _score(each) is not None}
    return [*best.values(), *(each for each in ranked if _score(each) is None)]


def _score(candidate: Candidate) -> float | None:
    return candidate.scores and candidate.scores.term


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
    text, words = plain.text, candidate.before.lower()

    def holds(place: int) -> bool:
        end = place + len(words)
        if text[place:end].lower() != words:
            return False
        return not any(joins(text[edge - 1]) and joins(text[edge]) for edge in (place, end) if 0 < edge < len(text))

    if starts[candidate.start : candidate.start + 1] == [candidate.time] and holds(candidate.start):
        return candidate.start
    near = range(bisect.bisect_left(starts, candidate.time - JITTER), bisect.bisect(starts, candidate.time + JITTER))
    return min(filter(holds, near), key=lambda place: abs(starts[place] - candidate.time), default=None)


def change_of(candidate: Candidate, probability: float, hearing: Hearing, guessed_case: bool) -> Change:
    plain, heard, language = hearing.plain, candidate.heard, hearing.language
    if guessed_case:
        heard = heard.lower()
        heard = heard[0].upper() + heard[1:] if candidate.before[0].isupper() else heard
    opens = opens_sentence(plain.text, candidate.start)
    written = written_form(heard, candidate.spelling, hearing.tables, opens, guessed_case)
    new, end = inflect(written, candidate.ending, language), candidate.end
    if new != candidate.before and _is_echo(echo := _LONE_SIGN.match(plain.text, end), new, language):
        end = echo.end()
    words = plain[candidate.start : end]
    if new != words.text:
        words = words.respelled(new, _models_score(candidate, words))
    return Change(candidate.start, end, words, candidate.term.written, probability)


def _models_score(candidate: Candidate, words: TimedText) -> float | None:
    """That of the plain `words`, less what the model holds against the term. None if it is theirs, or unknown."""
    return None if candidate.matched or candidate.gain is None else min(words.score + candidate.gain, 0.0)


def _is_echo(sign: regex.Match[str] | None, written: str, language: str) -> bool:
    """A model may write a term and then its last letter or digit again, because that was spoken apart: "NGINX X"."""
    return bool(sign and fold(written).endswith(fold(sign[1])) and (sign[1].isdigit() or zipf(sign[1], language) < 6.5))
