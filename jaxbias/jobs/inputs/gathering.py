"""From files, folders and manifests to rows, and from rows to each host's share."""

import heapq
import json
import os
import posixpath
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.jobs.inputs import sheet, stamps
from jaxbias.jobs.inputs.manifest import Row, read_manifest

MANIFEST_SUFFIXES = (".jsonl", ".json", ".ndjson", *sheet.SUFFIXES)
AUDIO_SUFFIXES = (
    *(".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".asf", ".au", ".avi", ".caf", ".dss", ".flac"),
    *(".flv", ".gsm", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpeg", ".mpg", ".mpga"),
    *(".mts", ".oga", ".ogg", ".ogv", ".opus", ".sph", ".spx", ".ts", ".w64", ".wav", ".wave", ".weba", ".webm"),
    *(".wma", ".wmv", ".wv"),
)

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_BYTES_A_SECOND = 16_000  # as in a common MP3; it matters only where some rows have durations and others none


class Inputs(NamedTuple):
    """The rows in the order given, and the deepest folder that holds all that was named ("" if there is none)."""

    rows: list[Row]
    root: str


def gather(paths: Iterable[str | os.PathLike[str]], *, encoding: str = "utf-8") -> Inputs:
    """Lists folders and reads manifests. What is named must exist, but no audio is opened."""
    rows: list[Row] = []
    folders: set[str] = set()
    seen: set[str] = set()
    for given in [os.fspath(path) for path in paths]:
        path, shown = storage.absolute(given), storage.bare(given)
        try:
            if not given:
                raise InputError("an input's name is empty; give a recording, a folder or a manifest")
            if storage.size(path) is None:
                files = {posixpath.join(path, name): posixpath.join(given, name) for name in _recordings(path, given)}
                folders.add(path)
            elif storage.bare(path).lower().endswith(MANIFEST_SUFFIXES):
                rows += (listed := read_manifest(given, encoding=encoding))
                folders.update(storage.bare(row.path).rpartition("/")[0] for row in listed)
                continue
            elif shown.lower().endswith(_WORKBOOK_SUFFIXES):
                raise InputError(f"{shown} is a workbook; save a manifest as .csv, or give a list of terms to --vocab")
            else:
                files = {path: given}
                folders.add(storage.bare(path).rpartition("/")[0])
        except OSError as error:
            raise InputError(f"cannot read {shown} ({storage.reason(error)}); check the path") from error
        rows += (Row(file, json.dumps({"audio_filepath": name})) for file, name in files.items() if file not in seen)
        seen.update(files)
    if not rows:
        raise InputError("there are no recordings in the input; give a file, a folder or a manifest with rows")
    common = os.path.commonprefix([folder.rstrip("/") + "/" for folder in folders])  # noqa: RUF071 (URLs too)
    return Inputs([_redacted(row) if storage.is_web(row.path) else row for row in rows], common.rpartition("/")[0])


def by_file(rows: Sequence[Row]) -> dict[str, list[int]]:
    """The places in `rows` of each file's rows."""
    files: dict[str, list[int]] = {}
    for place, row in enumerate(rows):
        files.setdefault(row.path, []).append(place)
    return files


def share(rows: Sequence[Row], index: int, count: int) -> list[int]:
    """The places of the rows of host `index` among `count`. A file stays whole, and the input's order does not matter.

    The longest file left goes to the host with the least so far, so every host works out the same shares alone.
    """
    if count == 1:
        return list(range(len(rows)))
    files = by_file(rows)
    unknown = {row.path for row in rows if row.duration is None}
    guessed = {path: stamp.size / _BYTES_A_SECOND for path, stamp in stamps.glance(unknown).items()}
    lengths = {  # in whole milliseconds, since a sum of floats would depend on the order
        path: sum(1 + round(1000 * (rows[place].duration or guessed.get(path, 0))) for place in places)
        for path, places in files.items()
    }
    loads, mine = [(0, host) for host in range(count)], []
    for path in sorted(sorted(lengths), key=lengths.__getitem__, reverse=True):
        load, host = loads[0]
        heapq.heapreplace(loads, (load + lengths[path], host))
        if host == index:
            mine += files[path]
    return sorted(mine)


def redacted_fields(fields: dict[str, Any], path: str) -> dict[str, Any]:
    """The fields of the row at `path`, with its address redacted wherever that stands."""
    if not storage.is_web(path):
        return fields
    name = Row(path, json.dumps(fields)).name
    redacted = storage.redact_address(name.strip())
    return {field: redacted if value == name else value for field, value in fields.items()}


def _redacted(row: Row) -> Row:
    """Only the row's `path` keeps the secrets, and that is never stored or shown whole."""
    return row._replace(line=json.dumps(redacted_fields(row.fields, row.path)))


def _recordings(path: str, given: str) -> list[str]:
    names = [name for name in storage.find(path) if name.lower().endswith(AUDIO_SUFFIXES) and "/." not in f"/{name}"]
    if not names:
        raise InputError(f"the folder {given} holds no audio or video files; check the path, or name the files")
    return names
