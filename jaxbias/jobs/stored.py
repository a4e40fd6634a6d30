"""A job as it is stored, and the files that follow from that. None of it needs the model or the recordings."""

import dataclasses
import json
import tempfile
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.inputs import stamps
from jaxbias.jobs.inputs.manifest import as_read, terms_of
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.mirror import INDEX, Mirror
from jaxbias.jobs.output.results import Result
from jaxbias.jobs.state.corrections import Corrections
from jaxbias.jobs.state.store import Catalogue, Done, Entry
from jaxbias.jobs.upgrade import upgrade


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


def stored_header(output: Output) -> dict[str, Any]:
    """The header of the job's plan, which is empty if there is none. Whoever opens a job begins here."""
    upgrade(output)
    return output.store.header() if output.store.has_plan() else {}


@dataclasses.dataclass
class StoredJob:
    """The rows of a plan, each with the model's result and a person's corrections."""

    output: Output
    header: dict[str, Any]
    catalogue: Catalogue
    corrections: Corrections
    mirror: Mirror

    @classmethod
    def open(cls, output: Output) -> "StoredJob":
        header, store = stored_header(output), output.store
        return cls(output, header, store.catalogue(header["settings"]), Corrections(store), output.mirror(header))

    def transcripts(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, str]]:
        """Those `entries` that are done, in any order, each with the fields of its result as they were corrected."""
        sharing: dict[str, list[Entry]] = {}
        for entry in entries:
            if done := self.catalogue.done.get(entry.key):
                sharing.setdefault(done.result, []).append(entry)
        for result, fields in self.output.store.results(self.catalogue, sharing):
            yield from ((entry, self._corrected(entry, fields)) for entry in sharing[result])

    def version(self, entry: Entry, done: Done) -> str:
        """Changes whenever the row's result or its corrections do."""
        times = {correction.time for correction in self.corrections.of(done.audio, entry.offset)}
        return " ".join([done.result, *map(str, sorted(times))])

    def write_files(self, entries: Iterable[Entry], present: Container[str] | None = None) -> None:
        """Brings those rows' own files up to date. Given the names of the files `present`, it restores the others."""
        mirror = self.mirror
        rows: dict[str, Entry] = {}
        for entry in entries:
            if entry.name and entry.key in self.catalogue.done:
                rows.setdefault(entry.key, entry)  # equal rows share the files of the first
        versions = {key: self.version(entry, self.catalogue.done[key]) for key, entry in rows.items()}

        def is_current(key: str) -> bool:
            is_whole = present is None or all(f"{rows[key].name}.{format}" in present for format in mirror.formats)
            return is_whole and mirror.is_current(rows[key], versions[key])

        current = stamps.ask(is_current, rows)
        for entry, fields in self.transcripts(entry for key, entry in rows.items() if not current.get(key)):
            mirror.write(entry, json.loads(fields), versions[entry.key])

    def lines(self) -> Iterator[tuple[Entry, str]]:
        """The output's line for each row of the plan. One that no host has done gets an error that says so."""
        for entry, fields in self._in_order():
            error = self.catalogue.failed.get(entry.key, f"{_label(entry)} has not been transcribed; run the job again")
            line = (Result.failure(error) if fields is None else Result(fields)).line(entry.fields)
            yield entry, writers.dumps(writers.label_speakers(json.loads(line), entry.turns)) if entry.turns else line

    def merge(self) -> Merged:
        """Writes the file of rows, and the index."""
        output, overview = self.output, self.new_index() if "index" in self.header else None
        rows, failed, missing, corrected = 0, [], [], []

        def lines() -> Iterator[bytes]:
            nonlocal rows
            for entry, line in self.lines():
                rows += 1
                if done := self.catalogue.done.get(entry.key):
                    if self.corrections and self.corrections.of(done.audio, entry.offset):
                        corrected.append(entry)
                elif entry.key in self.catalogue.failed:
                    failed.append(self.catalogue.failed[entry.key])
                else:
                    missing.append(_label(entry))
                if overview:
                    page = writers.link(self.mirror.paths(entry)["html"], f"{output.path}/{INDEX}")
                    self.add_to_index(overview, entry, line, page)
                yield f"{line}\n".encode()

        ledger = output.ledger
        written = ledger.stream("rows", output.file, lines())
        self.write_files(corrected)  # whoever corrected them may have been killed before it had written them all
        if overview:
            ledger.write({"index": (f"{output.path}/{INDEX}", overview.render().encode())})
        return Merged(rows, failed, missing, written)

    def new_index(self) -> writers.Index:
        return writers.Index(self.mirror.presentation.terms, self.mirror.presentation.skipped)

    @staticmethod
    def add_to_index(index: writers.Index, entry: Entry, line: str, page: str | None) -> None:
        row = json.loads(line) | as_read(entry.fields)
        index.add(row, page=page, own_terms=() if "error" in row else terms_of(entry.fields))

    def _corrected(self, entry: Entry, fields: str) -> str:
        audio = self.catalogue.done[entry.key].audio
        return self.corrections.apply(audio, entry.offset, fields) if self.corrections else fields

    def _in_order(self) -> Iterator[tuple[Entry, str | None]]:
        """Results are stored in any order, so they pass through a file, and memory holds only where each lies in it.

        That file is on the output's own disk, as the folder for temporary files is often small, or in memory.
        """
        store, done, file = self.output.store, self.catalogue.done, self.output.file
        folder = None if storage.is_url(file) else Path(file).parent
        with storage.writing(file), tempfile.TemporaryFile(dir=folder) as spool:
            places = {}
            for result, fields in store.results(self.catalogue, {each.result for each in done.values()}):
                places[result] = spool.tell()
                spool.write(f"{fields}\n".encode())
            for entry in store.entries():
                if entry.key in done:
                    spool.seek(places[done[entry.key].result])
                    yield entry, self._corrected(entry, spool.readline().decode().rstrip("\n"))
                else:
                    yield entry, None


def _label(entry: Entry) -> str:
    return storage.bare(entry.path) + (f" from {entry.offset:.10g} s" if entry.offset else "")
