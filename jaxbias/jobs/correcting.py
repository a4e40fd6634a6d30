"""Applies reviews to a stored job."""

import contextlib
import json
import posixpath
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jaxbias.errors import InputError, JobError
from jaxbias.jobs.inputs.manifest import as_read
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.results import understood_row
from jaxbias.jobs.state.claims import claim
from jaxbias.jobs.state.store import Entry
from jaxbias.jobs.stored import StoredJob
from jaxbias.review import Review, apply_review
from jaxbias.transcript import Transcript


def correct(output: Output, reviews: Sequence[Review]) -> list[dict[str, Any]]:
    """Applies `reviews` to a job and rewrites its files. Returns the corrected rows."""
    with locked(output) as job:
        rows = apply_reviews(job, reviews)
        job.merge()
    return rows


@contextlib.contextmanager
def locked(output: Output) -> Iterator[StoredJob]:
    """The job at `output`, which no other process or thread can open meanwhile. Raises JobError if one has."""
    with claim(output.store.folder, uuid.uuid4().hex, output.path):
        yield StoredJob.open(output)


def apply_reviews(job: StoredJob, reviews: Sequence[Review]) -> list[dict[str, Any]]:
    """Stores the corrections and rewrites those recordings' own files, but leaves the file of rows to a merge.

    Returns the corrected rows. If any review does not fit, it raises InputError and nothing is written.
    """
    names = {posixpath.basename(review.recording) for review in reviews}
    entries = [entry for entry in job.output.store.entries() if posixpath.basename(_name(entry)) in names]
    rows = {entry.key: Transcript.from_row(json.loads(fields)) for entry, fields in job.transcripts(entries)}
    matched = [(entry, review) for review in reviews for entry in _reviewed(review, entries, rows, job.output.path)]
    corrected: dict[tuple[str, str], Transcript] = {}
    for entry, review in matched:  # copies of a recording share their corrections, so reviews of both add up
        done = job.catalogue.done[entry.key]
        shared = done.audio.content, done.result
        corrected[shared] = rows[entry.key] = apply_review(corrected.get(shared, rows[entry.key]), review)
    changed = {entry.key: entry for entry, _ in matched}
    for key, entry in changed.items():
        done = job.catalogue.done[key]
        job.corrections.keep(done.audio, entry.offset, done.result, corrected[done.audio.content, done.result].to_row())
    job.write_files(changed.values())
    return [understood_row(entry.fields, rows[key].to_row()) for key, entry in changed.items()]


def _reviewed(review: Review, entries: Sequence[Entry], rows: Mapping[str, Transcript], output: str) -> list[Entry]:
    """The entries that `review` is of. If none has its path, as after a move, the one with its file name and text."""
    try:
        offset = float(review.offset or 0)
    except (TypeError, ValueError):
        offset = -1.0
    name = posixpath.basename(review.recording)
    alike = [entry for entry in entries if (posixpath.basename(_name(entry)), entry.offset) == (name, offset)]
    named = [entry for entry in alike if _name(entry) == review.recording]
    fitting = [e for e in named or alike if e.key in rows and rows[e.key].digest == review.digest]
    if fitting and (named or len({entry.key for entry in fitting}) == 1):
        return fitting
    if not named:
        raise JobError(f"{output} has no recording {review.recording}; give the output whose page was reviewed")
    raise InputError(
        f"the review of {review.recording} was made on other text than the job now holds; "
        "review its present page instead"
    )


def _name(entry: Entry) -> str:
    return as_read(entry.fields)["audio_filepath"]
