"""The guard: of all that the biased search changed, only whole terms reach the transcript."""

import itertools
from collections.abc import Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.alignment import Side, align, stretch_around
from jaxbias.transcript.guard.evidence import is_borne_out
from jaxbias.transcript.guard.sound_alikes import sound_alikes
from jaxbias.transcript.guard.written import is_ordinary_word
from jaxbias.transcript.timed import PUNCTUATION, Change, TimedText
from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.spellings import SENTENCE_MARKS, Origin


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
    twins = sorted(old.twins.items())[:-1]
    shared = [((old.starts[i], old.ends[i]), (new.starts[j], new.ends[j])) for i, j in twins]
    spans = [(a, b) for a, b in shared if plain.text[slice(*a)] == biased.text[slice(*b)]]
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
        by_chance = match.spelling.origin is Origin.AUTOMATIC and is_ordinary_word(match.spelling.key, tables)
        if match.term.suppressed or by_chance or not (replaced := _stands_for(places, new, old)):
            continue
        only_adds = all(place in old.twins for place in replaced)
        if only_adds and not (places[0] in new.twins and places[-1] in new.twins):
            continue  # a word of a phrase, drawn out of a pause beside the rest
        span, words = _term_spans(old.timed.text, old.span(replaced), new.timed.text, new.span(places), match)
        plain, heard = old.timed[span], new.timed[words]
        if is_borne_out(plain, heard, match.spelling, tables, zeal):
            yield Change(span.start, span.stop, plain.respelled(heard.text, heard.score), match.term.written)


def _take_out(old: Side, new: Side, tables: VocabTables) -> Iterator[Change]:
    gone = []
    for match, places in _new_matches(old, tables):
        if not match.term.suppressed:
            continue
        span = old.span(places)
        if instead := _stands_for(places, old, new):
            heard = new.timed[new.span(instead)]
            yield Change(span.start, span.stop, old.timed[span].respelled(heard.text, heard.score), match.term.written)
        else:
            gone.append((span, match.term.written))
    yield from _deletions(old.timed.text, gone)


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


def _term_spans(plain: str, span: slice, biased: str, words: slice, match: Match) -> tuple[slice, slice]:
    """`span` and `words` widened to a term's own marks, as in ".NET". A possessive that the term lacks stays."""
    lead, trail = biased[match.start : words.start], biased[words.stop : match.end]
    start = span.start - len(lead) * plain.endswith(lead, 0, span.start)
    end = span.stop + len(trail) * plain.startswith(trail, span.stop)
    if fold(plain[span]).endswith(POSSESSIVE) and not fold(biased[words]).endswith("s"):
        end -= len(POSSESSIVE)
    return slice(start, end), slice(match.start, words.stop + len(trail))


def _deletions(text: str, gone: list[tuple[slice, str]]) -> Iterator[Change]:
    """Takes out each run of these words, with the space and the marks that it would leave stranded."""
    start = None
    for (span, term), following in itertools.zip_longest(gone, gone[1:]):
        start = span.start if start is None else start
        if following and not text[span.stop : following[0].start].strip(PUNCTUATION + " "):
            continue
        last = start  # where the text before it ends
        while last and text[last - 1].isspace():
            last -= 1
        if not last or text[last - 1] in ".!?":  # it opens a sentence
            end = next((end for end in range(span.stop, len(text)) if text[end] not in SENTENCE_MARKS + " "), None)
            yield Change(last if end is None else start, end or len(text), TimedText(), term)
        else:
            stranded = text[last - 1] == "," and text[span.stop : span.stop + 1] in SENTENCE_MARKS
            yield Change(last - stranded, span.stop, TimedText(), term)
        start = None


def _shared_margin(first: str, second: str) -> int:
    """How much space and punctuation both start with."""
    margin = first[: len(first) - len(first.lstrip(PUNCTUATION + " "))]
    return max(size for size in range(len(margin) + 1) if second.startswith(margin[:size]))
