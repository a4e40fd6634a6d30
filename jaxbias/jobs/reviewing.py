"""A job while it is being reviewed: its pages as they are now, and each decision applied as it comes."""

import contextlib
import json
import logging
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.jobs.correcting import Corrected, apply_reviews, corrected_rows, locked
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.state.store import Entry
from jaxbias.jobs.stored import StoredJob
from jaxbias.review import Learner, Review
from jaxbias.transcript import Transcript

_PAUSE_SECONDS = 1.0
_PAUSE_PER_MERGE = 5  # the pause lasts at least so many merges, which in a large job would hold decisions up

logger = logging.getLogger(__name__)


class OpenJob:
    """Any thread may call it. A page's address is the key of its row.

    The job is locked from a decision until a pause, when its merged files are written. So `jaxbias transcribe` can run
    again between decisions, and the pages then show its results.
    """

    def __init__(self, output: Output, learner: Learner | None = None) -> None:
        self._output, self._learner = output, learner
        self._turn, self._held = threading.RLock(), contextlib.ExitStack()
        self._job: StoredJob | None = None  # while it is locked
        self._timer: threading.Timer | None = None
        self._pause = _PAUSE_SECONDS
        self._untaught: dict[str, Transcript] = {}
        self._recordings: dict[str, Path | None] = {}

    def catch_up(self) -> None:
        """Finishes what a review that was killed has left undone, and teaches the list all earlier corrections."""
        with self._locked() as job:
            self._teach(corrected_rows(job) if self._learner else [])
        self.merge()

    def index(self) -> str:
        with self._turn:
            job = self._job or StoredJob.open(self._output)
            index = job.new_index()
            for entry, line in job.lines():
                job.add_to_index(index, entry, line, entry.key)
        return index.render()

    def page(self, key: str) -> str | None:
        with self._turn:
            job = self._job or StoredJob.open(self._output)
            if not (entry := _entry(job, key)):
                return None
            [(_, fields)] = job.transcripts([entry])
        links = {"index": "./", "audio": f"{key}/audio", "post": key}
        return str(job.mirror.presentation.render("html", entry.fields, json.loads(fields), entry.turns, **links))

    def recording(self, key: str) -> Path | None:
        """The row's audio, if it is on a disk. A player asks for it many times, and must not wait for a merge."""
        if not ((known := self._recordings.get(key)) and known.is_file()):
            job = StoredJob.open(self._output)
            self._recordings[key] = _find(entry, job) if (entry := _entry(job, key)) else None
        return self._recordings[key]

    def decide(self, review: Review) -> list[str]:
        """Once this returns, the decisions are stored. It returns what the list has learned from them."""
        with self._locked() as job:
            rows, refused = apply_reviews(job, [review])
            if refused:
                raise refused[0]
            return self._teach(rows)

    def merge(self) -> None:
        """Writes the merged files if a decision has come since the last time, and unlocks the job."""
        with self._turn, self._held:
            if self._timer:
                self._timer.cancel()
            job, self._job, start = self._job, None, time.monotonic()
            if job:
                job.merge()
                self._pause = max(_PAUSE_SECONDS, _PAUSE_PER_MERGE * (time.monotonic() - start))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[StoredJob]:
        with self._turn:
            self._job = self._job or self._held.enter_context(locked(self._output))
            try:
                yield self._job
            finally:
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(self._pause, self._merge_or_warn)
                self._timer.start()

    def _merge_or_warn(self) -> None:
        try:
            self.merge()
        except (InputError, OSError) as error:
            logger.warning("the decisions are stored, but %s", error)

    def _teach(self, rows: list[Corrected]) -> list[str]:
        """A list that cannot be written, as while a spreadsheet has it open, is taught with the next decision."""
        if not (self._learner and rows):
            return []
        self._untaught |= {row.identity: row.transcript for row in rows}
        try:
            notes, withdrawn = self._learner.learn(self._untaught)
        except (InputError, OSError) as error:
            logger.warning(failure := f"the list has not learned this yet: {error}")
            return [failure]
        self._untaught = {}
        lines = [*(note for own in notes.values() for note in own), *withdrawn]
        for line in lines:
            logger.info(line)
        return lines


def _entry(job: StoredJob, key: str) -> Entry | None:
    return next((each for each in job.output.store.entries() if each.key == key and key in job.catalogue.done), None)


def _find(entry: Entry, job: StoredJob) -> Path | None:
    """Since the last run, the recording may have moved together with the output."""
    before = job.header.get("at", job.output.path)
    if storage.is_url(entry.path):
        return None
    moved = [] if storage.is_url(before) else [f"{job.output.path}/{os.path.relpath(entry.path, before)}"]
    return next(filter(Path.is_file, (Path(os.path.normpath(each)) for each in [*moved, entry.path])), None)
