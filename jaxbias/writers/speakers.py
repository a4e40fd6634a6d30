"""Labels words with the speakers that a diarizer found, from its RTTM files."""

import bisect
import collections
import dataclasses
import itertools
import math
import os
import posixpath
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.io.text_files import decode_text
from jaxbias.transcript.passages import PAUSE_SECONDS, Passage, ends_sentence, pieces
from jaxbias.transcript.records import OutputRow, Transcript

# A word costs the seconds by which it misses its speaker's turns. Both clocks are a little off, so a change of speaker
# costs something too, and most inside a sentence with no pause.
_FURTHEST, _CHANGE_WITHIN, _CHANGE_BETWEEN = 1.0, 0.3, 0.01


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


@dataclasses.dataclass(frozen=True)
class Speakers:
    """Who speaks when.

    Attributes:
        named: for each name that a recording may have, its turns in each RTTM file that knows it.
    """

    named: Mapping[str, Mapping[str, Sequence[Turn]]]

    def turns(self, recording: str) -> Sequence[Turn]:
        """Those under the longest end of the path `recording`, with or without its suffix. It may have none."""
        parts = recording.split("/")
        for name in ("/".join(parts[first:]) for first in range(len(parts))):
            if files := self.named.get(_key(name)) or self.named.get(_key(posixpath.splitext(name)[0])):
                if len(files) > 1:
                    raise InputError(f"both {' and '.join(list(files)[:2])} have speakers for {recording}; remove one")
                return next(iter(files.values()))
        return ()

    def label(self, row: OutputRow, recording: str) -> dict[str, Any]:
        """`row` with a `speaker` for each word, if there are any for `recording`."""
        return label_speakers(row, self.turns(recording))


def label_speakers(row: OutputRow, turns: Iterable[Sequence[Any]]) -> dict[str, Any]:
    """`row` with a `speaker` for each word, if there are any `turns`: (start, end, speaker)."""
    known = [Turn(*turn) for turn in turns]
    if "words" not in row or not known:
        return dict(row)
    spoken = [piece for piece in pieces(Transcript.from_row(row)) if piece.words]
    speakers: dict[int, str] = {}
    for channel in {piece.channel for piece in spoken}:
        own = [piece for piece in spoken if piece.channel == channel]
        speakers.update(zip((piece.offset for piece in own), _cheapest_speakers(own, known), strict=True))
    words = (dataclasses.replace(word, speaker=speakers[piece.offset]) for piece in spoken for word in piece.words)
    return {**row, "words": [word.to_row() for word in words]}


def read_speakers(path: str | os.PathLike[str]) -> Speakers:
    """Reads an RTTM file, or all those in a folder. A file of one recording also goes by its own name."""
    path = storage.absolute(os.fspath(path))
    named: dict[str, dict[str, list[Turn]]] = collections.defaultdict(dict)
    try:
        if storage.size(path) is None:
            folder, names = path, [name for name in storage.find(path) if name.lower().endswith(".rttm")]
        else:
            folder, names = posixpath.dirname(path), [posixpath.basename(path)]
        for name in (name for name in names if not posixpath.basename(name).startswith("._")):
            recordings = _read_rttm(file := f"{folder}/{name}")
            for recording, turns in recordings.items():
                for alias in [recording, posixpath.splitext(name)[0]] if len(recordings) == 1 else [recording]:
                    named[_key(alias)][file] = turns
    except OSError as error:
        raise InputError(f"cannot read the speakers in {path} ({storage.reason(error)}); check the path") from None
    if not named:
        raise InputError(f"{path} holds no SPEAKER lines of RTTM; give a diarizer's .rttm file, or a folder of them")
    return Speakers(dict(named))


def _key(name: str) -> str:
    """RTTM has no room for a space in a name, so diarizers write an underscore."""
    return unicodedata.normalize("NFC", name).replace(" ", "_")


def _read_rttm(path: str) -> dict[str, list[Turn]]:
    try:
        text = decode_text(storage.read(path)).replace("\ufeff", "")  # joined files keep their byte order marks
    except InputError:
        raise InputError(f"{path} is not UTF-8 text; give an RTTM file, saved as UTF-8") from None
    recordings = collections.defaultdict(list)
    for number, fields in enumerate(map(str.split, unicodedata.normalize("NFC", text).splitlines()), 1):
        if fields[1:] and fields[0].upper().endswith("SPEAKER") and fields[0][0] not in ";#":  # others hold no turn
            try:
                start, length = float(fields[3]), float(fields[4])
                speaker = " ".join(itertools.takewhile("<NA>".__ne__, fields[7:-2])) or fields[7]
                if not (math.isfinite(start + length) and length >= 0) or speaker == "<NA>":
                    raise ValueError
            except (ValueError, IndexError):
                form = "SPEAKER RECORDING 1 START LENGTH <NA> <NA> NAME <NA> <NA>"
                raise InputError(f"{path}, line {number} is not RTTM; write it as {form}") from None
            recordings[fields[1]].append(Turn(start, start + length, speaker))
    return recordings


def _cheapest_speakers(pieces: Sequence[Passage], turns: Sequence[Turn]) -> list[str]:
    """A speaker for each piece, by the Viterbi algorithm."""
    speakers = sorted({turn.speaker for turn in turns})
    misses = [_misses(pieces, sorted(turn for turn in turns if turn.speaker == speaker)) for speaker in speakers]
    costs, origins = [0.0] * len(speakers), []
    for place, missed in enumerate(zip(*misses, strict=True)):
        change = _cost_of_change(pieces[place - 1], pieces[place]) if place else 0.0
        best = costs.index(min(costs))
        steps = [min((cost, own), (costs[best] + change, best)) for own, cost in enumerate(costs)]
        costs = [cost + miss for (cost, _), miss in zip(steps, missed, strict=True)]
        origins.append([origin for _, origin in steps])
    path = [costs.index(min(costs))]
    for origin in reversed(origins[1:]):
        path.append(origin[path[-1]])
    return [speakers[speaker] for speaker in reversed(path)]


def _cost_of_change(before: Passage, after: Passage) -> float:
    pause = 1.0 if ends_sentence([before], after) else (after.start - before.end) / PAUSE_SECONDS
    return max(_CHANGE_WITHIN * (1 - pause), _CHANGE_BETWEEN)


def _misses(pieces: Sequence[Passage], turns: Sequence[Turn]) -> Iterator[float]:
    """How far the middle of each piece lies from the nearest of `turns`, which are in order."""
    starts = [*(turn.start for turn in turns), math.inf]
    ends = [-math.inf, *itertools.accumulate((turn.end for turn in turns), max)]
    for middle in ((piece.start + piece.end) / 2 for piece in pieces):
        place = bisect.bisect(starts, middle)
        distance = max(min(middle - ends[place], starts[place] - middle), 0)
        yield min(distance, _FURTHEST) + distance / 1000  # far from every turn, the nearest still wins
