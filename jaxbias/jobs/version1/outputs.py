"""Enters in the ledgers the files of a job of version 1 that nobody has changed."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.ledger import Ledger
from jaxbias.jobs.manifest import loads
from jaxbias.jobs.mirror import Mirror
from jaxbias.jobs.results import Result, output_row
from jaxbias.jobs.store import Store
from jaxbias.jobs.version1.files import wrote_index


def adopt_recordings(mirror: Mirror, store: Store, settings: Mapping[str, Any]) -> None:
    """Each recording's own files."""
    present, entries = set(storage.find(mirror.folder)), {entry.key: entry for entry in store.entries()}
    done = {key: each for key, each in store.done(settings).items() if key in entries}
    for key, fields in store.transcripts(done):
        mirror.adopt(entries[key], json.loads(fields), present)


def adopt_merged(ledger: Ledger, store: Store, settings: Mapping[str, Any], rows: str, index: str | None) -> None:
    """The file of `rows` and the `index`."""
    own: dict[str, str] = {}
    with contextlib.suppress(FileNotFoundError, ValueError):
        own |= {"rows": rows} if _holds_stored_rows(rows, store, settings) else {}
    with contextlib.suppress(FileNotFoundError):
        own |= {"index": index} if index and wrote_index(storage.read(index)) else {}
    ledger.adopt(own)


def _holds_stored_rows(path: str, store: Store, settings: Mapping[str, Any]) -> bool:
    """Whether each line is a row of the plan with a stored result, or an error. A later run may have added rows."""
    given: dict[str, list[dict[str, Any]]] = {}
    for entry in store.entries():
        given.setdefault(entry.key, []).append(entry.fields)
    inputs = {hash(writers.dumps(output_row(fields, {}))) for each in given.values() for fields in each}
    lines = {
        hash(Result(result.decode()).line(fields))
        for key, result in store.results(settings)
        for fields in given.get(key, ())
        if result
    }

    def is_stored(line: bytes) -> bool:
        if hash(line.decode().removesuffix("\n")) in lines:
            return True
        if not isinstance(row := loads(line.decode()), dict):
            return False
        if "has not been transcribed" in str(row.get("error")):
            return hash(writers.dumps({name: row[name] for name in row if name != "error"})) in inputs
        return hash(writers.dumps(row)) in lines  # version 1 let NaN through

    with storage.open_file(path) as file:
        return all(map(is_stored, file))
