"""Who speaks when. A speaker is chosen for whole words, and changes between sentences if the evidence allows it."""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxbias.transcript.passages import PAUSE_SECONDS, Passage, ends_sentence, pauses, pieces, runs
from jaxbias.transcript.records import Transcript, Word

# A word costs the seconds by which it misses its speaker's turns. Both clocks are a little off, so a change of speaker
# costs something too, and most inside a sentence with no pause.
_FURTHEST, _CHANGE_WITHIN, _CHANGE_BETWEEN = 1.0, 0.3, 0.01


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


def turns_of(transcript: Transcript) -> list[Turn]:
    """What each speaker or channel says without a long pause."""
    spoken = (piece for piece in pieces(transcript) if piece.voice)
    return [Turn(run[0].start, run[-1].end, run[0].voice or "") for run in runs(spoken, pauses)]


def with_turns(transcript: Transcript, turns: Sequence[Turn]) -> Transcript:
    """`transcript` with a speaker for each word, from the turns that something else has found."""
    names = sorted({turn.speaker for turn in turns})
    spoken = [piece for piece in pieces(transcript) if piece.words]
    speakers: dict[int, str] = {}
    for channel in {piece.channel for piece in spoken}:
        own = [piece for piece in spoken if piece.channel == channel]
        misses = [list(_misses(own, sorted(turn for turn in turns if turn.speaker == name))) for name in names]
        path = cheapest_path(own, np.transpose(misses), _CHANGE_WITHIN, _CHANGE_BETWEEN)
        speakers |= {piece.offset: names[speaker] for piece, speaker in zip(own, path, strict=True)}
    return with_decided_speakers(with_speakers(transcript, speakers))


def with_decided_speakers(transcript: Transcript) -> Transcript:
    """`transcript` with the names that its reviews give. Of two decisions on a word, the later counts.

    A decision is about the model's text, so a corrected word takes the name of the model's word at its time.
    """
    if not (decisions := sorted(decision for decision in transcript.decisions if decision.kind == "speaker")):
        return transcript
    model = pieces(transcript.unreviewed())
    offsets, names = [piece.offset for piece in model], dict[int, str]()
    for decision in decisions:
        chosen = offsets[bisect.bisect_left(offsets, decision.start) : bisect.bisect_left(offsets, decision.end)]
        names |= dict.fromkeys(chosen, " ".join(decision.text.split()))
    channels = {each: [piece for piece in model if piece.channel == each] for each in {p.channel for p in model}}

    def named(word: Word) -> Word:
        own = channels[word.channel]
        offset = own[max(bisect.bisect(own, word.start, key=lambda piece: piece.start) - 1, 0)].offset
        return dataclasses.replace(word, speaker=names.get(offset, word.speaker) or None)

    return dataclasses.replace(transcript, words=list(map(named, transcript.words)))


def with_speakers(transcript: Transcript, speakers: Mapping[int, str]) -> Transcript:
    """`speakers` has a name for the offset of each of the transcript's pieces."""
    words = [
        dataclasses.replace(word, speaker=speakers[piece.offset])
        for piece in pieces(transcript)
        for word in piece.words
    ]
    return dataclasses.replace(transcript, words=words)


def cheapest_path(spoken: Sequence[Passage], costs: np.ndarray, within: float, between: float) -> list[int]:
    """A speaker for each of P pieces, by the Viterbi algorithm.

    Args:
        costs: float[P, S], of giving each piece to each speaker.
        within: the cost of a change of speaker in the middle of a sentence. A pause lowers it.
        between: its cost between sentences.
    """
    totals, origins = costs[0], []
    for (before, after), own in zip(itertools.pairwise(spoken), costs[1:], strict=True):
        pause = 1.0 if ends_sentence([before], after) else (after.start - before.end) / PAUSE_SECONDS
        changed = totals.min() + max(within * (1 - pause), between)
        origins.append(np.where(totals <= changed, np.arange(len(totals)), totals.argmin()))
        totals = np.minimum(totals, changed) + own
    path = [int(totals.argmin())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]


def _misses(spoken: Sequence[Passage], turns: Sequence[Turn]) -> Iterator[float]:
    """How far the middle of each piece lies from the nearest of `turns`, which are in order."""
    starts = [*(turn.start for turn in turns), math.inf]
    ends = [-math.inf, *itertools.accumulate((turn.end for turn in turns), max)]
    for middle in ((piece.start + piece.end) / 2 for piece in spoken):
        place = bisect.bisect(starts, middle)
        distance = max(min(middle - ends[place], starts[place] - middle), 0)
        yield min(distance, _FURTHEST) + distance / 1000  # far from every turn, the nearest still wins
