"""The guard: of all that the biased search changed, only whole terms reach the transcript."""

from collections.abc import Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.alignment import Side, align, stretch_around
from jaxbias.transcript.evidence import is_borne_out
from jaxbias.transcript.sound_alikes import sound_alikes
from jaxbias.transcript.timed import PUNCTUATION, Change, TimedText
from jaxbias.transcript.written import is_ordinary_word
from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.spellings import Source


def guarded_changes(plain: TimedText, biased: TimedText, tables: VocabTables, zeal: float) -> list[Change]:
    """The changes to `plain` that put in the terms of `biased`, and take out the suppressed terms that it avoids."""
    offered: list[Change] = []
    if plain.text != biased.text:
        old, new = align(plain, biased)
        offered += [*_put_in(old, new, tables, zeal), *(_take_out(old, new, tables) if tables.suppresses else ())]
    offered += sound_alikes(plain, tables, zeal)
    changes: list[Change] = []
    for change in sorted(offered, key=lambda change: change.start):
        if not changes or change.start >= changes[-1].end:
            changes.append(change)
    return changes


def unguarded_changes(plain: TimedText, biased: TimedText, tables: VocabTables | None) -> list[Change]:
    """The changes that turn `plain` into `biased`, whatever they are."""
    if plain.text == biased.text:
        return []
    old, new = align(plain, biased)
    shared = [(old.words[i], new.words[j]) for i, j in sorted(old.twins.items())[:-1]]
    spans = [(a[:2], b[:2]) for a, b in shared if plain.text[a.start : a.end] == biased.text[b.start : b.end]]
    matches = tables.matcher.find(biased.text) if tables else []
    changes, i, j = [], 0, 0
    for (i_end, i_next), (j_end, j_next) in [*spans, ((len(plain), 0), (len(biased), 0))]:
        before, after = plain.text[i:i_end], biased.text[j:j_end]
        if before != after:
            lead = _shared_margin(before, after)
            trail = _shared_margin(before[lead:][::-1], after[lead:][::-1])
            term = next((match.term.written for match in matches if match.start < j_end and match.end > j), None)
            changes.append(Change(i + lead, i_end - trail, biased[j + lead : j_end - trail], term))
        i, j = i_next, j_next
    return changes


def _put_in(old: Side, new: Side, tables: VocabTables, zeal: float) -> Iterator[Change]:
    for match, places in _new_matches(new, tables):
        by_chance = match.spelling.source is Source.AUTOMATIC and is_ordinary_word(match.spelling.key, tables)
        if match.term.suppressed or by_chance or not (replaced := _stands_for(places, new, old)):
            continue
        only_adds = all(place in old.twins for place in replaced)
        if only_adds and not (places[0] in new.twins and places[-1] in new.twins):
            continue  # a word of a phrase, drawn out of a pause beside the rest
        span = old.span(replaced)
        plain, heard = old.timed[span], new.timed[new.span(places)]
        if is_borne_out(plain, heard, match.spelling, tables, zeal):
            yield Change(span.start, span.stop, plain.respelled(heard.text, heard.score), match.term.written)


def _take_out(old: Side, new: Side, tables: VocabTables) -> Iterator[Change]:
    for match, places in _new_matches(old, tables):
        if not match.term.suppressed:
            continue
        span = old.span(places)
        if instead := _stands_for(places, old, new):
            heard = new.timed[new.span(instead)]
            yield Change(span.start, span.stop, old.timed[span].respelled(heard.text, heard.score), match.term.written)
        else:
            yield Change(*_with_its_space(old.timed.text, span), TimedText(), match.term.written)


def _new_matches(side: Side, tables: VocabTables) -> Iterator[tuple[Match, range]]:
    """The terms of `side` that the other side does not have, with their words."""
    for match in tables.matcher.find(side.timed.text):
        places = side.places(match.start, match.end)
        twins = [side.twins.get(place) for place in places]
        if twins and (twins[0] is None or twins != list(range(twins[0], twins[0] + len(twins)))):
            yield match, places


def _stands_for(places: range, side: Side, other: Side) -> range:
    """The words of `other` that these cover for half their time, or their counterparts in a one-for-one change."""
    start, end = side.times(places)
    ours, theirs = stretch_around(places, side)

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


def _with_its_space(text: str, span: slice) -> tuple[int, int]:
    """What goes with a word that is deleted: one space, and its comma where that would be left stranded."""
    start, end = span.start, span.stop
    if not text[max(start - 2, 0) : start].strip(PUNCTUATION + " "):
        end += text.startswith(",", end)
    if text.startswith(" ", end):
        return start, end + 1
    return start - text.endswith(" ", 0, start), end


def _shared_margin(first: str, second: str) -> int:
    """How much space and punctuation both start with."""
    margin = first[: len(first) - len(first.lstrip(PUNCTUATION + " "))]
    return max(size for size in range(len(margin) + 1) if second.startswith(margin[:size]))
