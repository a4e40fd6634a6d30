"""Where a list's terms stand in transcripts, and which of them stand nowhere."""

import bisect
import collections
import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from jaxbias.transcript import Transcript
from jaxbias.transcript.passages import word_offsets
from jaxbias.vocabulary.matcher import Match, Matcher
from jaxbias.vocabulary.spellings import Origin, spell
from jaxbias.vocabulary.term import Term


class Mention(NamedTuple):
    """A term at `text[start:end]`, spoken at `time`. If it is only `suggested`, other words stand there."""

    term: str
    start: int
    end: int
    time: float
    suggested: bool = False


@dataclasses.dataclass
class TermCount:
    """How often a term stands in the transcripts or is suggested, and what it replaced there."""

    heard: int = 0
    suggested: int = 0
    replaced: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)


class TermCounts:
    """The counts of a list's terms, over one row or many. `skipped` are those that could not be used."""

    def __init__(self, terms: Sequence[Term], skipped: Sequence[str]) -> None:
        self._matcher = _common_matcher(tuple(terms))
        self._listed = dict.fromkeys(term.written for term in terms if not term.suppressed)
        self._skipped = dict.fromkeys(skipped)
        self._counts: dict[str, TermCount] = collections.defaultdict(TermCount)

    def add(self, transcript: Transcript, own_terms: Sequence[Term]) -> list[Mention]:
        """Counts the terms in `transcript`, and returns their mentions in order."""
        self._listed |= dict.fromkeys(term.written for term in own_terms if not term.suppressed)
        mentions = _mentions(transcript, _find(transcript, self._matcher, own_terms))
        for mention in mentions:
            self._counts[mention.term].heard += not mention.suggested
            self._counts[mention.term].suggested += mention.suggested
        for edit in transcript.edits:
            if edit.term in self._counts:
                self._counts[edit.term].replaced[edit.before] += 1
        return mentions

    def groups(self) -> dict[str, list[tuple[str, TermCount]] | list[str]]:
        """Each term in one of four groups. Of those that were heard, the ones that changed most come first."""
        counts = sorted(self._counts.items(), key=lambda item: (-item[1].replaced.total(), -item[1].heard))
        return {
            "heard": [(term, count) for term, count in counts if count.heard],
            "suggested": [(term, count) for term, count in counts if not count.heard],
            "skipped": [term for term in self._skipped if term not in self._counts],
            "unheard": [term for term in self._listed if term not in self._counts and term not in self._skipped],
        }


def find_terms(transcript: Transcript, terms: Sequence[Term], own_terms: Sequence[Term]) -> list[Match]:
    """The places where the text has the written form of a wanted term."""
    return _find(transcript, _common_matcher(tuple(terms)), own_terms)


def _find(transcript: Transcript, common: Matcher, own_terms: Sequence[Term]) -> list[Match]:
    matches = (Matcher(spell(own_terms)[0], common) if own_terms else common).find(transcript.text)
    return [match for match in matches if match.spelling.origin is Origin.WRITTEN and not match.term.suppressed]


def _mentions(transcript: Transcript, matches: Sequence[Match]) -> list[Mention]:
    found = [
        Mention(edit.term, edit.offset, edit.offset + len(edit.before), edit.start, suggested=True)
        for edit in transcript.suggestions
        if edit.term
    ]
    doubted = {(mention.term, mention.start) for mention in found}  # a match, if only its capitals are suggested
    words, offsets = transcript.words, word_offsets(transcript) if matches else []
    found += [
        Mention(match.term.written, match.start, match.end, words[bisect.bisect(offsets, match.start) - 1].start)
        for match in matches
        if (match.term.written, match.start) not in doubted
    ]
    return sorted(found, key=lambda mention: mention.start)


@functools.lru_cache(1)
def _common_matcher(terms: tuple[Term, ...]) -> Matcher:
    return Matcher(spell(terms)[0])
