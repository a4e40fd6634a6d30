"""Lines up two transcripts of the same audio by their words."""

import bisect
import difflib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from jaxbias.transcript.timed import PUNCTUATION, TimedText
from jaxbias.vocabulary.matcher import Atoms, Match, Matcher, split_atoms


class Side:
    """One of two aligned transcripts.

    Attributes:
        keys, starts, ends: those of the text matcher's atoms that are spoken. These are its words.
        twins: for each word that the other side has too, its place there.
    """

    def __init__(self, timed: TimedText, atoms: Atoms | None = None) -> None:
        atoms = atoms or split_atoms(timed.text)
        spoken = [key not in PUNCTUATION for key in atoms.keys]
        self.timed = timed
        self.keys: list[str] = list(itertools.compress(atoms.keys, spoken))
        self.starts: list[int] = list(itertools.compress(atoms.starts, spoken))
        self.ends: list[int] = list(itertools.compress(atoms.ends, spoken))
        self.twins: dict[int, int] = {}

    def places(self, start: int, end: int) -> range:
        """The words that start among these characters."""
        return range(bisect.bisect_left(self.starts, start), bisect.bisect_left(self.starts, end))

    def span(self, places: range) -> slice:
        """The characters from the first of these words to the last."""
        return slice(self.starts[places[0]], self.ends[places[-1]])

    def times(self, places: range) -> tuple[float, float]:
        span = self.span(places)
        return self.timed.marks[span.start].start, self.timed.marks[span.stop - 1].end


class Stretch(NamedTuple):
    """The words of each side that lie between the same two pairs of twins."""

    ours: range
    theirs: range


def align(first: TimedText, second: TimedText) -> tuple[Side, Side]:
    """Most words are the same at the same moment. Only the short stretches between those need a diff."""
    ours, theirs = Side(first), Side(second)
    our_keys, their_keys = ours.keys, theirs.keys

    def moments(side: Side) -> list[tuple[str, float]]:
        marks = side.timed.marks
        return [*zip(side.keys, [marks[start].start for start in side.starts], strict=True), ("", 0.0)]

    place_of = dict(zip(moments(theirs), itertools.count()))
    i = j = 0
    for here, there in enumerate(map(place_of.get, moments(ours))):
        if there is None or there < j:
            continue
        if here > i and there > j and not set(our_keys[i:here]).isdisjoint(their_keys[j:there]):
            differ = difflib.SequenceMatcher(None, our_keys[i:here], their_keys[j:there], False)
            for a, b, size in differ.get_matching_blocks():
                ours.twins.update((i + a + step, j + b + step) for step in range(size))
        ours.twins[here] = there  # the last pair stands for the ends of both texts
        i, j = here + 1, there + 1
    theirs.twins = {there: here for here, there in ours.twins.items()}
    return ours, theirs


def _stretch_around(places: range, side: Side) -> Stretch:
    """From the last twin before `places` to the first after them."""
    before = next((place for place in range(places.start - 1, -1, -1) if place in side.twins), -1)
    after = next(place for place in range(places.stop, len(side.keys) + 1) if place in side.twins)
    return Stretch(range(before + 1, after), range(side.twins.get(before, -1) + 1, side.twins[after]))


def new_matches(side: Side, matcher: Matcher) -> Iterator[tuple[Match, range]]:
    """The terms of `side` that the other side does not have, with their words."""
    for match in matcher.find(side.timed.text):
        places = side.places(match.start, match.end)
        twins = [side.twins.get(place) for place in places]
        if twins and (twins[0] is None or twins != list(range(twins[0], twins[0] + len(twins)))):
            yield match, places


def stands_for(places: range, side: Side, other: Side) -> range:
    """The words of `other` that these cover for half their time, or their counterparts in a one-for-one change."""
    start, end = side.times(places)
    ours, theirs = _stretch_around(places, side)

    def cover(words: range) -> float:
        """The share of their time that lies within ours; 0 if they touch it, and negative if they are apart."""
        first, last = other.times(words)
        return (min(end, last) - max(start, first) + 1e-6) / (last - first + 1e-6)

    covered = [place for place in theirs if place in other.twins or cover(range(place, place + 1)) >= 0.5]
    if len(ours) == len(theirs):
        counterparts = theirs[places.start - ours.start : places.stop - ours.start]
        twins_within = all(place in counterparts for place in covered if place in other.twins)
        if twins_within and (set(covered) & set(counterparts) or (not covered and cover(counterparts) >= 0)):
            return counterparts
    return range(covered[0], covered[-1] + 1) if covered else range(0)
