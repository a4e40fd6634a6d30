"""RTTM, the format in which diarizers say who speaks when."""

import collections
import dataclasses
import itertools
import math
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.io.terminal import printable
from jaxbias.io.text_files import decode_text
from jaxbias.transcript.records import OutputRow, Transcript
from jaxbias.transcript.turns import Turn, turns_of, with_turns

_LABEL = re.compile(r"(?!Speaker_|Channel_)[A-Za-z]+_\d+")  # a diarizer's own, such as SPEAKER_00, which is no name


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
    return {**row, "words": [word.to_row() for word in with_turns(Transcript.from_row(row), known).words]}


def rttm(transcript: Transcript, recording: str) -> str:
    name = _key(printable(posixpath.splitext(posixpath.basename(recording))[0])) or "recording"
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {_key(printable(speaker))} <NA> <NA>\n"
        for start, end, speaker in turns_of(transcript)
    )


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
    return re.sub(r"\s", "_", unicodedata.normalize("NFC", name))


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
            speaker = speaker if _LABEL.fullmatch(speaker) else speaker.replace("_", " ").strip() or speaker
            recordings[fields[1]].append(Turn(start, start + length, speaker))
    return recordings
