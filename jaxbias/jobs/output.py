"""Where a job's results go, and the merge that puts them there in the order of the input."""

import contextlib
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
from jaxbias.jobs.inputs import AUDIO_SUFFIXES
from jaxbias.jobs.ledger import Ledger
from jaxbias.jobs.manifest import as_read, terms_of
from jaxbias.jobs.mirror import INDEX, STATE, Mirror
from jaxbias.jobs.presentation import Presentation
from jaxbias.jobs.results import Result
from jaxbias.jobs.store import Entry, Store
from jaxbias.jobs.version1.outputs import adopt_merged, adopt_recordings

_MERGED = "transcripts.jsonl"  # in a folder
_PARTS = ".parts"  # beside a file
_SNIFFED_BYTES = 4096


class Merged(NamedTuple):
    """What a merge found.

    Attributes:
        rows: how many the job has.
        failed: the errors of those that failed.
        missing: the names of those that no host has done.
        written: False if the file of rows was kept instead, as someone has changed it.
    """

    rows: int
    failed: list[str]
    missing: list[str]
    written: bool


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
        return Store(f"{self.path}/{STATE}" if self.is_folder else self.path + _PARTS)

    @property
    def ledger(self) -> Ledger:
        """Of the merged files, whose labels are "rows" and "index"."""
        return Ledger.read(self.store.folder, "")

    def mirror(self, header: Mapping[str, Any]) -> Mirror:
        """As the run that stored the plan with this `header` had it."""
        return Mirror(self.path, header["root"], header.get("formats", ()), Presentation.from_header(header))

    def check(self, inputs: Iterable[str], *, overwrite: bool) -> None:
        """Refuses an output that cannot be written, or that would destroy something. It needs no model."""
        if os.path.realpath(self.file) in {os.path.realpath(storage.absolute(name)) for name in inputs}:
            raise JobError(f"the output {self.file} is also an input; give another name")
        if self.file.lower().endswith(AUDIO_SUFFIXES):
            raise JobError(f"the output {self.file} has the name of a recording; give one that ends in .jsonl")
        if storage.is_web(self.path):
            raise InputError(f"the output {storage.bare(self.path)} is on the web; give a disk or a bucket")
        if not storage.is_url(self.path):
            self._check_local()
        if storage.exists(self.file) and storage.size(self.file) != 0:
            with storage.open_file(self.file, _SNIFFED_BYTES) as file:
                is_text = b"\0" not in file.read(_SNIFFED_BYTES)
            if overwrite and not is_text:
                raise JobError(f"{self.file} is not text, so --overwrite does not replace it; give another name")
            if not overwrite and not self.store.header():
                raise JobError(f"{self.file} exists, with no job there to resume; give another name, or --overwrite")

    def adopt(self, header: Mapping[str, Any], *, recordings: bool = True) -> None:
        """If version 1 stored the job, finds out which merged files are its own, and which of the `recordings`'."""
        if header["version"] == 1 and self.is_folder and recordings:
            adopt_recordings(self.mirror(header), self.store, header["settings"])
        if header["version"] == 1 and not (ledger := self.ledger).exists:
            index = f"{self.path}/{INDEX}" if self.is_folder else None
            adopt_merged(ledger, self.store, header["settings"], self.file, index)

    def merge(self) -> Merged:
        """Writes a line for each row of the plan. One that no host has done gets an error that says so."""
        header = self.store.header() or {}
        self.adopt(header, recordings=False)
        shown = Presentation.from_header(header)
        index = writers.Index(shown.terms, shown.skipped) if "index" in header else None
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
                if entry.turns:
                    line = writers.dumps(writers.label_speakers(json.loads(line), entry.turns))
                if index:
                    self._list(index, entry, json.loads(line) | as_read(entry.fields))
                yield f"{line}\n".encode()

        ledger = self.ledger
        with _spool(self.file) as spool:
            written = ledger.stream("rows", self.file, lines(self._in_order(header["settings"], spool)))
        if index:
            ledger.write({"index": (f"{self.path}/{INDEX}", index.render().encode())})
        return Merged(rows, failed, missing, written)

    def _in_order(self, settings: Mapping[str, Any], spool: IO[bytes]) -> Iterator[tuple[Entry, Result | None]]:
        """Parts come in any order, so they pass through a local file, and memory holds only where each row lies."""
        places: dict[str, int] = {}
        for key, fields in self.store.results(settings):
            if fields is None:
                places.pop(key, None)
            elif key not in places or Result(fields.decode()).error is None or _result_at(spool, places[key]).error:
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


@contextlib.contextmanager
def _spool(beside: str) -> Iterator[IO[bytes]]:
    """On the output's own disk if it has one: the folder for temporary files is often small, or in memory."""
    folder = tempfile.gettempdir() if storage.is_url(beside) else str(Path(beside).parent)
    with storage.writing(beside), tempfile.TemporaryFile(dir=folder) as file:
        yield file


def _result_at(spool: IO[bytes], place: int) -> Result:
    spool.seek(place)
    return Result(spool.readline().rstrip().decode())


def _name(entry: Entry) -> str:
    path, offset = storage.bare(entry.path), as_read(entry.fields)["offset"]
    return f"{path} from {offset:.10g} s" if offset else path
