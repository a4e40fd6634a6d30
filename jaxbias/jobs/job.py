"""A job that survives being killed: what is left to do, and the commits of what has been done."""

import contextlib
import dataclasses
import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs import stamps
from jaxbias.jobs.claims import claim
from jaxbias.jobs.corrections import Corrections
from jaxbias.jobs.hosts import Host
from jaxbias.jobs.inputs import Inputs, share
from jaxbias.jobs.keys import Keys, key_of
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.mirror import Mirror
from jaxbias.jobs.output import Output
from jaxbias.jobs.presentation import Presentation
from jaxbias.jobs.results import Result
from jaxbias.jobs.settings import Settings, of_encoding, settle
from jaxbias.jobs.states import StateStore
from jaxbias.jobs.store import Done, Entry, digest

# The pause between commits doubles from the first to the last, so an output that cannot be written shows early.
_FIRST_PAUSE, _LAST_PAUSE = 0.5, 45.0

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """What one command asks of a job.

    Attributes:
        settings: all that results depend on, by flag.
        channels: as in `JobOptions`. They are part of a row.
        overwrite: whether to start again.
        keep_states: whether to store encoder states, and so to let the list and the search change.
        is_same_list: says whether the list is the one that version 1 described so.
    """

    inputs: Inputs
    settings: Settings
    channels: str | int
    shown: Presentation
    host: Host
    overwrite: bool
    keep_states: bool
    is_same_list: Callable[[str], bool]


@contextlib.contextmanager
def open_job(output: Output, run: Run) -> Iterator["Job"]:
    """The job at `output`, which a run with other rows or settings cannot use meanwhile."""
    keys = [key_of(row, run.channels) for row in run.inputs.rows]
    work = digest(f"{sum(int(key, 16) for key in set(keys))}{json.dumps(run.settings, sort_keys=True)}")  # in any order
    with claim(output.store.folder, work, output.path):
        yield Job(output, run, keys, work)


class Job:
    """One host's part in a job. Making it checks the settings against what is stored, and stores the plan.

    Attributes:
        rows: those of this host's share that are left, each once.
        skipped: how many of its share were done before.
        mirror: writes each recording's own files, if the output is a folder.
        states: where encoder states are kept, if they are.
    """

    def __init__(self, output: Output, run: Run, own_keys: Sequence[str], work: str) -> None:
        """`own_keys` has the `key_of` each row, and `work` is a digest of those and the settings."""
        self._output, self._store, self._shown, self._work = output, output.store, run.shown, work
        rows, before = run.inputs.rows, self._take_over(run.overwrite)
        self._settings = run.settings
        if before:
            self._settings = settle(before, run.settings, output.path, run.keep_states, run.is_same_list)
        elif run.overwrite:
            self._start_again(run.host)
        done = {} if run.overwrite else self._store.done(self._settings)

        root, aliases = before.get("root", run.inputs.root), dict(before.get("aliases", {}))
        known = Keys(run.channels, root, aliases, before.get("at"), output.path)
        turns = [run.shown.turns(row) for row in rows] if run.shown.speakers else []
        listed = digest("".join([*own_keys, *(row.line for row in rows), repr(turns)]))
        is_unchanged = before.get("inputs", "") == listed
        earlier = self._follow(known, run.inputs, own_keys, before) if before and not is_unchanged else None
        keys, mirror = known.stored(own_keys), Mirror(output.path, known.root, output.formats, run.shown)
        self.mirror = mirror.for_rows(rows, keys) if output.formats else None
        encoding = digest(json.dumps(of_encoding(run.settings)))[:12]
        self.states = StateStore(f"{self._store.folder}/states/{encoding}") if run.keep_states else None

        mine = {keys[place]: rows[place] for place in reversed(share(rows, *run.host))}  # of equal rows, the first
        self._corrections = Corrections(self._store, keys, rows)
        self._withdraw_replaced(mine, done)
        header = self._style(before)
        if self.mirror and done:
            is_restyled = any(before.get(name) != value for name, value in header.items())
            everyone = dict(zip(reversed(keys), reversed(rows), strict=True))
            self._restore_files(self.mirror, everyone, mine, done, {} if is_restyled else earlier)
        header |= {"given": run.settings, "work": work, "inputs": listed}
        header |= {"at": output.path, "root": known.root, "aliases": known.aliases}
        if header != {name: value for name, value in before.items() if name not in ("version", "bytes")}:
            self._write_plan(header, rows, keys)

        self._keys = [key for key in reversed(mine) if key not in done]
        self.rows, self.skipped = [mine[key] for key in self._keys], len(mine) - len(self._keys)
        self._pending: dict[str, Result] = {}
        self._pause, self._committed = _FIRST_PAUSE, time.monotonic()
        # A result from the last use of these settings, or of a row's terms, lacks the corrections made since.
        for key, fields in self._store.transcripts(self._corrections.lacking(mine, done)):
            self._take(key, mine[key], Result(fields.decode()))
        self.commit()

    def add(self, results: Iterable[tuple[int, Result]]) -> None:
        """Takes results by their places in `rows`, and commits if it is time to."""
        for place, result in results:
            self._take(self._keys[place], self.rows[place], result)
        if time.monotonic() - self._committed >= self._pause:
            self.commit()

    def commit(self) -> None:
        """Tries once: a write that was broken off may have landed, or may hang again. A rerun makes up for it."""
        pending, self._pending = self._pending, {}
        if pending:
            self._store.commit(self._settings, pending)
            self._pause, self._committed = min(2 * self._pause, _LAST_PAUSE), time.monotonic()

    def merge(self) -> None:
        if (self._store.header() or {}).get("work") != self._work:  # this run was suspended until its claim lapsed
            raise JobError(f"another run has taken {self._output.path} over; run this command again when it has ended")
        self._output.merge()

    def _take(self, key: str, row: Row, result: Result) -> None:
        self._pending[key] = corrected = self._corrections.carry(key, row, result)
        if self.mirror and corrected is not result:
            self.mirror.save(row, json.loads(corrected.fields))

    def _style(self, before: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a plan's header on which every row's files depend. An index, once there, is kept up."""
        formats, style = self._output.formats, dict[str, Any](settings=self._settings)
        if formats:
            style |= {"formats": list(formats), **self._shown.header()}
        return style | ({"index": []} if "html" in formats or "index" in before else {})

    def _take_over(self, overwrite: bool) -> dict[str, Any]:
        """The header of the plan to go on with, if any. By then the ledgers know which files are the job's own."""
        output, before = self._output, None
        with contextlib.suppress(*[JobError] * overwrite):  # a damaged job can be started again
            if before := self._store.header():
                output.adopt(before)
        if not before and storage.exists(output.file) and (overwrite or not storage.size(output.file)):
            output.ledger.adopt({"rows": output.file})
        return before if before and not overwrite else {}

    def _start_again(self, host: Host) -> None:
        """Among several hosts, parts with these settings may be another's fresh work. Newer ones will outrank them."""
        spared = set(self._store.parts(self._settings) if host.total > 1 else ())
        self._store.remove([name for name in self._store.parts() if name not in spared])

    def _follow(self, known: Keys, inputs: Inputs, keys: Sequence[str], before: Mapping[str, Any]) -> dict[str, Entry]:
        """Finds the rows of the earlier plan among other inputs, and returns its entries by key."""
        earlier, stored, root = {entry.key: entry for entry in self._store.entries()}, known.stored(keys), known.root
        new = [place for place, key in enumerate(stored) if key not in earlier]
        if gone := [earlier[key] for key in sorted(earlier.keys() - set(stored))]:
            fresh = Inputs([inputs.rows[place] for place in new], inputs.root)
            known.follow(fresh, [keys[place] for place in new], gone, self._store.done(before["settings"]))
            known.settle_root(root, inputs.rows)
            found, paths = set(known.stored(keys)), {row.path for row in inputs.rows}
            if dropped := {entry.path for entry in gone if entry.key not in found} - paths:
                logger.warning(
                    "the output loses %d of an earlier run's files, such as %s; to keep them, name those inputs too",
                    len(dropped),
                    storage.bare(min(dropped)),
                )
        return earlier

    def _withdraw_replaced(self, rows: Mapping[str, Row], done: dict[str, Done]) -> None:
        """Takes out of `done` the rows whose recordings are no longer the same, and stamps the others anew."""
        was = {key: (row.path, done[key].audio) for key, row in rows.items() if key in done}
        now = stamps.changed({(path, stamp) for path, stamp in was.values() if stamp})
        unstamped = {path for path, stamp in was.values() if not stamp}  # version 1's are taken as unchanged
        first = stamps.ask(lambda path: stamps.stamp_of(path, stamps.GLANCE), unstamped)
        audio, replaced = {}, []
        for key, (path, stamp) in was.items() if now or first else ():
            if found := now.get((path, stamp)) if stamp else first.get(path):
                if stamp and not stamps.same_content(stamp, found):
                    replaced.append(key)
                else:
                    audio[key] = found
        if self.mirror:
            for key in replaced:  # or they would stay if the new recording failed
                self.mirror.remove(self._entry(key, rows[key]))
        if replaced:
            logger.warning(
                "%d of the recordings changed, such as %s, and will be redone",
                len(replaced),
                storage.bare(rows[replaced[-1]].path),
            )
        for key in replaced:
            del done[key]
        if audio or replaced:
            self._store.commit(self._settings, {}, audio=audio, withdrawn=replaced)

    def _restore_files(
        self,
        mirror: Mirror,
        rows: Mapping[str, Row],
        mine: Mapping[str, Row],
        done: Mapping[str, Done],
        earlier: Mapping[str, Entry] | None,
    ) -> None:
        """Writes files from stored results: this host's that are missing, and any that differ from the `earlier` plan.

        The other hosts will find the new plan, and nothing to compare it with.
        """
        present = set(storage.find(mirror.folder))

        def is_due(key: str, row: Row) -> bool:
            if earlier is not None and earlier.get(key) != self._entry(key, row):
                return True
            name = mirror.name(row)
            return key in mine and not all(f"{name}.{format}" in present for format in mirror.formats)

        due = {key: done[key] for key, row in rows.items() if key in done and is_due(key, row)}
        for key, fields in self._store.transcripts(due):
            mirror.save(rows[key], json.loads(fields))

    def _entry(self, key: str, row: Row) -> Entry:
        name = self.mirror.name(row) if self.mirror else None
        return Entry(key, row.path, name, row.fields, self._shown.turns(row))

    def _write_plan(self, header: Mapping[str, Any], rows: Sequence[Row], keys: Sequence[str]) -> None:
        """Stores all that a merge needs, so that it can run where the inputs are out of reach."""
        mirror, quote = self.mirror, json.encoder.encode_basestring_ascii

        def line(key: str, row: Row) -> bytes:
            name = quote(mirror.name(row)) if mirror else "null"
            turns = f", {json.dumps(found)}" if (found := self._shown.turns(row)) else ""
            return f'["{key}", {quote(row.path)}, {name}, {row.line}{turns}]\n'.encode()

        self._store.write_plan(header, list(map(line, keys, rows)))
