"""One run of a job that survives being killed: it makes a plan, takes its steps, and commits what gets done."""

import contextlib
import dataclasses
import json
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs import plan
from jaxbias.jobs.inputs.gathering import Inputs, share
from jaxbias.jobs.inputs.hosts import Host
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.inputs.stamps import Stamp
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.mirror import Mirror
from jaxbias.jobs.output.presentation import Presentation
from jaxbias.jobs.output.results import Result
from jaxbias.jobs.state.claims import claim
from jaxbias.jobs.state.corrections import Corrections
from jaxbias.jobs.state.encoder_states import StateStore
from jaxbias.jobs.state.settings import Settings, of_encoding, settle
from jaxbias.jobs.state.store import PLAN, Catalogue, Done, digest
from jaxbias.jobs.stored import StoredJob, stored_header

# The pause between commits doubles from the first to the last, so an output that cannot be written shows early.
_FIRST_PAUSE, _LAST_PAUSE = 0.5, 45.0

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """What one command asks of a job.

    Attributes:
        settings: all that results depend on, by flag.
        synonyms: some of those, as the release that began the job worded them.
        channels: as in `JobOptions`. They are part of a row.
        overwrite: whether to start again.
        keep_states: whether to store encoder states, and so to let the list and the search change.
    """

    inputs: Inputs
    settings: Settings
    synonyms: Settings
    channels: str | int
    shown: Presentation
    host: Host
    overwrite: bool
    keep_states: bool


@contextlib.contextmanager
def open_job(output: Output, run: Run) -> Iterator["Job"]:
    """The job at `output`, ready for the rows that are left. A run with other rows or settings is refused meanwhile."""
    keys = [plan.key_of(row, run.channels) for row in run.inputs.rows]
    work = digest(f"{sum(int(key, 16) for key in set(keys))}{json.dumps(run.settings, sort_keys=True)}")  # in any order
    with claim(output.store.folder, work, output.path):
        before = _start(output, run)
        settings = settle(before, run.settings, output.path, run.keep_states, run.synonyms) if before else run.settings
        job = Job(output, run, keys, settings, work)
        job.prepare(before)
        yield job


def _start(output: Output, run: Run) -> dict[str, Any]:
    """The header of the plan to go on with. It is empty for a new job, and for one that starts again."""
    store = output.store
    try:
        before = stored_header(output)
    except JobError:
        if not run.overwrite:
            raise
        store.remove([PLAN, *store.parts()])  # a damaged job can be started again, and keeps its corrections
        before = stored_header(output)
    if not before and storage.exists(output.file) and (run.overwrite or not storage.size(output.file)):
        output.ledger.adopt({"rows": output.file})
    if run.overwrite:
        # With several hosts, parts with today's settings may be another host's new results, so they are left alone.
        spared = set(store.parts(run.settings) if run.host.total > 1 else ())
        store.remove([name for name in store.parts() if name not in spared])
    return {} if run.overwrite else before


class Job:
    """One host's part in a job.

    Attributes:
        rows: those of this host's share that are left, each once.
        skipped: how many of its share were done before.
        mirror: writes each recording's own files, if the output is a folder.
        states: where encoder states are kept, if they are.
    """

    rows: list[Row]
    skipped: int
    mirror: Mirror

    def __init__(self, output: Output, run: Run, keys: Sequence[str], settings: Settings, work: str) -> None:
        """`keys` has the key of each row, and `work` is a digest of those and the run's settings."""
        self._output, self._store, self._run = output, output.store, run
        self._keys, self._settings, self._work = keys, settings, work
        self._by_key = dict(zip(reversed(keys), reversed(run.inputs.rows), strict=True))  # of equal rows, the first
        self._corrections = Corrections(self._store)
        encoding = digest(json.dumps(of_encoding(run.settings)))[:12]
        self.states = StateStore(f"{self._store.folder}/states/{encoding}") if run.keep_states else None
        self._pending: dict[str, Result] = {}
        self._pause, self._committed = _FIRST_PAUSE, time.monotonic()

    def prepare(self, before: dict[str, Any]) -> None:
        """Takes all steps but the transcribing. After a kill between any two, the next run plans the rest again."""
        run, output = self._run, self._output
        mine = list(dict.fromkeys(self._keys[place] for place in share(run.inputs.rows, *run.host)))
        stored = plan.identify(self._read(before))
        # If rows have gone, this host plans for all hosts: once it has replaced the plan, no other can tell which.
        wanted = plan.Wanted(self._by_key, list(self._by_key) if stored.entries else mine, run.channels, output.path)
        root, actions = plan.make_plan(wanted, stored, plan.survey(wanted, stored))

        reused = [action for action in actions if isinstance(action, plan.Reuse)]
        tags = self._name_files(root, stored.header.get("tags", {}), reused)
        self._remove_files(actions)
        self._record(actions, stored)
        header = self._write_plan(before, tags)
        if outdated := {action.source for action in reused} - self._by_key.keys():
            self._store.commit(self._settings, dict.fromkeys(outdated))

        catalogue = self._store.catalogue(self._settings) if stored.done and output.formats else Catalogue()
        self._stored = StoredJob(output, header, catalogue, self._corrections, self.mirror)
        if catalogue.done:
            entries = (self.mirror.entry(key, self._by_key[key]) for key in mine if key in catalogue.done)
            self._stored.write_files(entries, set(storage.find(output.path)))
        left = {action.key for action in actions if isinstance(action, plan.Transcribe)}
        self._left = [key for key in mine if key in left]
        self.rows, self.skipped = [self._by_key[key] for key in self._left], len(mine) - len(self._left)

    def add(self, results: Iterable[tuple[int, Result]]) -> None:
        """Takes results by their places in `rows`, and commits if it is time to."""
        for place, result in results:
            self._pending[self._left[place]] = result
            if self._corrections and result.error is None:
                self._carry_corrections(self._left[place], result)
        if time.monotonic() - self._committed >= self._pause:
            self.commit()

    def commit(self) -> None:
        """Stores the pending results. If the write fails they are dropped, and the next run does those rows again."""
        pending, self._pending = self._pending, {}
        if pending:
            failed = {key: error for key, result in pending.items() if (error := result.error) is not None}
            done = {key: self._done(key, result) for key, result in pending.items() if key not in failed}
            results = {each.result: pending[key].fields for key, each in done.items()}
            self._store.commit(self._settings, done, results, failed)
            self._pause, self._committed = min(2 * self._pause, _LAST_PAUSE), time.monotonic()

    def merge(self) -> None:
        if stored_header(self._output).get("work") != self._work:  # this run was suspended until its claim lapsed
            raise JobError(f"another run has taken {self._output.path} over; run this command again when it has ended")
        StoredJob.open(self._output).merge()

    def _read(self, before: dict[str, Any]) -> plan.Stored:
        store = self._store
        done = {} if self._run.overwrite else store.catalogue(self._settings).done
        if not before:
            return plan.Stored({"root": self._run.inputs.root}, [], done, done)
        seen = done if before["settings"] == self._settings else store.catalogue(before["settings"]).done | done
        earlier = () if before.get("work") == self._work else store.entries()
        gone = [entry for entry in earlier if entry.key not in self._by_key]
        if (now := store.header()) != before and now.get("work") == self._work:  # another host has planned meanwhile
            return self._read(now)
        return plan.Stored(before, gone, done, seen)

    def _name_files(self, root: str, tags: dict[str, str], reused: Sequence[plan.Reuse]) -> dict[str, str]:
        """Makes the mirror. Returns, by key, the tags that keep equal names apart. A moved row keeps its old tag."""
        rows, output = self._run.inputs.rows, self._output
        self.mirror = Mirror(output.path, root, output.formats, self._run.shown)
        if not output.formats:
            return {}
        tags = {action.key: tags.get(action.source, action.source) for action in reused} | tags
        self.mirror = self.mirror.for_rows(rows, [tags.get(key, key) for key in self._keys])
        tagged = (key for key, row in self._by_key.items() if row.path + row.line in self.mirror.tags)
        return {key: tags[key] for key in tagged if key in tags}

    def _remove_files(self, actions: Sequence[plan.Action]) -> None:
        """Removes the files under a renamed recording's old name, and those of a recording that was replaced."""
        if not (mirror := self.mirror).formats:
            return
        renamed = [action.entry for action in actions if isinstance(action, plan.Rename) and action.entry.name]
        taken = {mirror.name(row).casefold() for row in self._run.inputs.rows} if renamed else ()
        for entry in renamed:
            if str(entry.name).casefold() not in taken and not storage.exists(entry.path):  # or it was only copied
                mirror.remove(entry)
        for action in actions:
            if isinstance(action, plan.Withdraw):
                mirror.remove(mirror.entry(action.key, self._by_key[action.key]))

    def _record(self, actions: Sequence[plan.Action], stored: plan.Stored) -> None:
        """Commits which results and corrections go with which rows now, and warns of what the output loses."""
        changes: dict[str, Done | None] = {}
        replaced, dropped, followed = [], set(), []
        for action in actions:
            match action:
                case plan.Reuse(key, source, audio):
                    row, old = self._by_key[key], stored.done[source]
                    changes[key] = Done(old.result, plan.request_of(row, self._run.channels), audio)
                    found = self._corrections.of(old.audio, row.offset)
                    contents = old.audio.content, Stamp(old.audio.path).content  # the latter if it had no stamp
                    followed += [(each, audio) for each in found if each.content in contents]
                case plan.Withdraw(key):
                    changes[key] = None
                    replaced.append(storage.bare(self._by_key[key].path))
                case plan.Drop(entry):
                    dropped.add(storage.bare(entry.path))
        for correction, audio in followed:
            self._corrections.follow(correction, audio)
        if changes:
            self._store.commit(self._settings, changes)
        if replaced:
            logger.warning("%d of the recordings changed, such as %s, and will be redone", len(replaced), replaced[0])
        if dropped:
            logger.warning(
                "the output loses %d of an earlier run's files, such as %s; to keep them, name those inputs too%s",
                len(dropped),
                min(dropped),
                ". Their corrections stay stored, and come back with them" if self._corrections else "",
            )

    def _write_plan(self, before: dict[str, Any], tags: dict[str, str]) -> dict[str, Any]:
        """Stores all that a merge needs, so that it can run where the inputs are out of reach. Returns the header."""
        run, mirror, quote = self._run, self.mirror, json.encoder.encode_basestring_ascii
        turns = [run.shown.turns(row) for row in run.inputs.rows]
        header: dict[str, Any] = {"settings": self._settings, "given": run.settings, "work": self._work, "tags": tags}
        header |= {"inputs": digest("".join([*self._keys, *(row.line for row in run.inputs.rows), repr(turns)]))}
        header |= {"at": self._output.path, "root": mirror.root}
        if mirror.formats:
            header |= {"formats": list(mirror.formats), **run.shown.header()}
        if "html" in mirror.formats or "index" in before:  # an index, once there, is kept up
            header["index"] = True

        def line(key: str, row: Row, turns: Sequence[Any]) -> str:
            name = quote(mirror.name(row)) if mirror.formats else "null"
            rest = f", {json.dumps(turns)}" if turns else ""
            return f'["{key}", {quote(storage.redacted(row.path))}, {name}, {row.line}{rest}]'

        if header != {name: value for name, value in before.items() if name != "version"}:
            self._store.write(PLAN, header, map(line, self._keys, run.inputs.rows, turns))
        return header

    def _done(self, key: str, result: Result) -> Done:
        assert result.audio, "a stored job has its recordings stamped"
        return Done(digest(result.fields), plan.request_of(self._by_key[key], self._run.channels), result.audio)

    def _carry_corrections(self, key: str, result: Result) -> None:
        """Applies stored corrections to a new result, whose files were just written without them."""
        row, done, corrections = self._by_key[key], self._done(key, result), self._corrections
        if correction := corrections.fitting(done.audio, row.offset, result.fields):
            corrections.follow(correction, done.audio)
            if self.mirror.formats:
                entry, fields = self.mirror.entry(key, row), corrections.apply(done.audio, row.offset, result.fields)
                self.mirror.write(entry, json.loads(fields), self._stored.version(entry, done))
        elif found := corrections.of(done.audio, row.offset):
            logger.warning(
                "the corrections of %s are not applied, as the model now hears other words; review its page again. "
                "The corrected text stays in %s/%s",
                storage.bare(row.path),
                self._store.folder,
                found[0].name,
            )
