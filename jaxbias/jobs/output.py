"""Where a job's results go, and the merge that puts them there in the order of the input."""

import dataclasses
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from jaxbias import writers
from jaxbias.errors import InputError, JobError
from jaxbias.io import storage
from jaxbias.jobs.manifest import terms_of
from jaxbias.jobs.mirror import INDEX
from jaxbias.jobs.results import Result
from jaxbias.jobs.store import Entry, Store
from jaxbias.vocabulary.term import Term

_MERGED, _STATE = "transcripts.jsonl", ".jaxbias"  # in a folder
_PARTS = ".parts"  # beside a file


class Merged(NamedTuple):
    """How many rows a merge wrote, the errors of those that failed, and the names of those that no host has done."""

    rows: int
    failed: list[str]
    missing: list[str]


@dataclasses.dataclass(frozen=True)
class Output:
    """One file of JSON lines, or a folder with such a file and each recording's own.

    Attributes:
        path: absolute, or a URL.
        formats: of the recordings' own files.
    """

    path: str
    is_folder: bool = False
    formats: Sequence[str] = ()

    @classmethod
    def existing(cls, name: str) -> "Output":
        """The output of a job that has begun, by the name that its command had for it."""
        path = storage.absolute(name)
        for output in cls(path.removesuffix(_PARTS)), cls(path, is_folder=True):
            if output.store.header():
                return output
        raise JobError(f"no job has written to {name}; give what `jaxbias transcribe` had after -o or --output-dir")

    @property
    def file(self) -> str:
        return f"{self.path}/{_MERGED}" if self.is_folder else self.path

    @property
    def store(self) -> Store:
        return Store(f"{self.path}/{_STATE}" if self.is_folder else self.path + _PARTS)

    def check(self, inputs: Iterable[str], *, overwrite: bool) -> None:
        """Refuses an output that cannot be written, or that would destroy something. It needs no model."""
        if os.path.realpath(self.file) in {os.path.realpath(storage.absolute(name)) for name in inputs}:
            raise JobError(f"the output {self.file} is also an input; give another name")
        if not storage.is_url(self.path):
            self._check_local()
        if not overwrite and not self.store.header() and storage.exists(self.file) and storage.size(self.file) != 0:
            raise JobError(f"{self.file} exists, with no job there to resume; give another name, or --overwrite")

    def merge(self) -> Merged:
        """Writes a line for each row of the plan. One that no host has done gets an error that says so."""
        header = self.store.header() or {}
        index = writers.Index([Term(*term) for term in header["index"]]) if "index" in header else None
        rows, failed, missing = 0, [], []

        def lines(results: Iterable[tuple[Entry, Result | None]]) -> Iterator[bytes]:
            nonlocal rows
            for entry, found in results:
                rows += 1
                result = found or Result.failure(f"{_name(entry)} has not been transcribed; run the job again")
                if found is None:
                    missing.append(_name(entry))
                elif result.error is not None:
                    failed.append(result.error)
                line = result.line(entry.fields)
                if index:
                    self._list(index, entry, json.loads(line))
                yield f"{line}\n".encode()

        with _spool(self.file) as spool:
            storage.write(self.file, lines(self._in_order(header["settings"], spool)))
        if index:
            storage.write(f"{self.path}/{INDEX}", [index.render().encode()])
        return Merged(rows, failed, missing)

    def _in_order(self, settings: Mapping[str, Any], spool: IO[bytes]) -> Iterator[tuple[Entry, Result | None]]:
        """Parts come in any order, so they pass through a local file, and memory holds only where each row lies."""
        places: dict[str, int] = {}
        for key, fields in self.store.results(settings):
            if key not in places or Result(fields.decode()).error is None or _result_at(spool, places[key]).error:
                places[key] = spool.seek(0, os.SEEK_END)
                spool.write(fields + b"\n")
        for entry in self.store.entries():
            yield entry, _result_at(spool, places[entry.key]) if entry.key in places else None

    def _list(self, index: writers.Index, entry: Entry, row: Mapping[str, Any]) -> None:
        if "error" in row:
            index.add(row)
        else:
            page = writers.link(f"{self.path}/{entry.name}.html", f"{self.path}/{INDEX}")
            index.add(row, page=page, own_terms=terms_of(entry.fields))

    def _check_local(self) -> None:
        path = Path(self.path)
        if path.exists() and not (path.is_dir() if self.is_folder else path.is_file()):
            raise InputError(f"the output {path} is not a {'folder' if self.is_folder else 'file'}; give another name")
        folder = next(folder for folder in Path(self.store.folder, "_").parents if folder.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write in {folder}; give an output somewhere else")


def _spool(beside: str) -> IO[bytes]:
    """On the output's own disk if it has one: the folder for temporary files is often small, or in memory."""
    return tempfile.TemporaryFile(dir=None if storage.is_url(beside) else Path(beside).parent)


def _result_at(spool: IO[bytes], place: int) -> Result:
    spool.seek(place)
    return Result(spool.readline().rstrip().decode())


def _name(entry: Entry) -> str:
    offset = entry.fields.get("offset")
    return f"{entry.path} from {offset} s" if offset else entry.path
