"""A job that survives being killed: what is left to do, and the commits of what has been done."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.hosts import Host
from jaxbias.jobs.inputs import Inputs, share
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.mirror import Mirror
from jaxbias.jobs.options import JobOptions
from jaxbias.jobs.output import Output
from jaxbias.jobs.results import Result
from jaxbias.jobs.store import digest

# The pause between commits doubles from the first to the last, so an output that cannot be written shows early.
_FIRST_PAUSE, _LAST_PAUSE = 0.5, 45.0
_MODEL_SUFFIXES = (".json", ".model", ".nemo", ".safetensors")
_SAMPLED_BYTES = 1 << 20

logger = logging.getLogger(__name__)


class Job:
    """One host's part in a job. Making it checks the settings against what is stored, and stores the plan.

    Attributes:
        rows: those of this host's share that are left, each once.
        skipped: how many of its share were done before.
        mirror: writes each recording's own files, if the output is a folder.
    """

    def __init__(
        self,
        output: Output,
        inputs: Inputs,
        options: JobOptions,
        models: Mapping[str, Any],
        *,
        host: Host,
        overwrite: bool,
    ) -> None:
        """`models` are the settings that `options` lacks, by flag."""
        settings, terms = {**models, **options.settings()}, options.tables.terms if options.tables else ()
        self._store, self._settings = output.store, settings
        if overwrite:
            self._start_again(host)
        before = None if overwrite else self._check(output)
        rows, keys = inputs.rows, [key_of(row, options.channels) for row in inputs.rows]
        root = before["root"] if before else inputs.root
        self.mirror = Mirror(output.path, root, output.formats, terms).for_rows(rows, keys) if output.formats else None

        mine = {keys[place]: rows[place] for place in reversed(share(rows, *host))}  # of equal rows, the first
        done = set() if overwrite else self._store.done(settings) & mine.keys()
        if self.mirror and done:
            self._restore_files(self.mirror, {key: mine[key] for key in done}, planned=bool(before))
        self._keys = [key for key in reversed(mine) if key not in done]
        self.rows, self.skipped = [mine[key] for key in self._keys], len(done)
        self._plan(before, root, rows, keys)
        self._pending: dict[str, Result] = {}
        self._pause, self._committed = _FIRST_PAUSE, time.monotonic()

    def add(self, results: Iterable[tuple[int, Result]]) -> None:
        """Takes results by their places in `rows`, and commits if it is time to."""
        self._pending.update((self._keys[place], result) for place, result in results)
        if time.monotonic() - self._committed >= self._pause:
            self.commit()

    def commit(self) -> None:
        """Tries once: a write that was broken off may have landed, or may hang again. A rerun makes up for it."""
        pending, self._pending = self._pending, {}
        if pending:
            self._store.commit(self._settings, pending)
            self._pause, self._committed = min(2 * self._pause, _LAST_PAUSE), time.monotonic()

    def _check(self, output: Output) -> dict[str, Any] | None:
        """The stored plan's header, if there is one."""
        if (before := self._store.header()) is None:
            return None
        old, new = before["settings"], self._settings
        if changed := [flag for flag in new | old if old.get(flag) != new.get(flag)]:
            changes = (f"{flag} was {_show(old.get(flag))} and is now {_show(new.get(flag))}" for flag in changed)
            raise JobError(
                f"{output.path} was made with other settings: {', '.join(changes)}; "
                "use the same settings or another output, or start again with --overwrite"
            )
        return before

    def _start_again(self, host: Host) -> None:
        """Among several hosts, parts with these settings may be another's fresh work. Newer ones will outrank them."""
        spared = set(self._store.parts(self._settings) if host.total > 1 else ())
        self._store.remove([name for name in self._store.parts() if name not in spared])

    def _restore_files(self, mirror: Mirror, done: Mapping[str, Row], planned: bool) -> None:
        """Writes files from stored results: of a new format, deleted, or last written for another row of that name."""
        present = set(storage.find(mirror.folder))
        names = {entry.key: entry.name for entry in self._store.entries()} if planned else {}
        wanted = {
            key
            for key, row in done.items()
            if names.get(key) != mirror.name(row) or not present.issuperset(mirror.files(row))
        }
        for key, fields in self._store.results(self._settings) if wanted else ():
            if key in wanted and Result(fields.decode()).error is None:
                mirror.save(done[key], json.loads(fields))

    def _plan(self, before: Mapping[str, Any] | None, root: str, rows: Sequence[Row], keys: Sequence[str]) -> None:
        """Stores all that a merge needs, so that it can run where the inputs are out of reach."""
        mirror, quote = self.mirror, json.encoder.encode_basestring_ascii
        entries = [
            f'["{key}", {quote(row.path)}, {quote(mirror.name(row)) if mirror else "null"}, {row.line}]\n'.encode()
            for row, key in zip(rows, keys, strict=True)
        ]
        summed = hashlib.blake2b(digest_size=12)
        for entry in entries:
            summed.update(entry)
        header: dict[str, Any] = {"settings": self._settings, "root": root, "entries": summed.hexdigest()}
        if mirror and "html" in mirror.formats:
            header["index"] = [[term.written, list(term.readings), term.weight] for term in mirror.terms]
        if header != {name: value for name, value in (before or {}).items() if name not in ("version", "bytes")}:
            if before and (dropped := {entry.path for entry in self._store.entries()} - {row.path for row in rows}):
                logger.warning(
                    "the output loses %d of an earlier run's files, such as %s; to keep them, name those inputs too",
                    len(dropped),
                    min(dropped),
                )
            self._store.write_plan(header, entries)


def key_of(row: Row, channels: str | int) -> str:
    """What a row is: rows with one key have one result, whatever their other fields. Keys are stored."""
    terms = json.dumps(row.listed, sort_keys=True) if row.has_terms else ""
    return digest(f"{row.path}\0{row.offset}\0{row.duration}\0{channels}\0{terms}")


def identify_model(name: str) -> str:
    """A hub name, or a digest of local files: a folder may move, or be trained anew in the same place."""
    if not (path := Path(name)).exists():
        return name
    sampled = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.suffix in _MODEL_SUFFIXES:
            with file.open("rb") as opened:
                size = opened.seek(0, os.SEEK_END)
                for start in 0, size // 2, max(size - _SAMPLED_BYTES, 0):
                    opened.seek(start)
                    sampled.update(opened.read(_SAMPLED_BYTES))
    return f"local files ({sampled.hexdigest()[:12]})"


def _show(value: Any) -> str:
    return "given" if value is True else "not given" if value is None or value is False else str(value)
