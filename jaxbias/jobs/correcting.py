"""Applies reviews to a stored job."""

import contextlib
import json
import posixpath
import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxbias.errors import InputError, JobError
from jaxbias.jobs.inputs.manifest import as_read
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.results import understood_row
from jaxbias.jobs.state.claims import claim
from jaxbias.jobs.state.store import Entry, digest
from jaxbias.jobs.stored import StoredJob
from jaxbias.review import Review, apply_review
from jaxbias.transcript import Transcript


class Corrected(NamedTuple):
    """A row's `audio_filepath` and its transcript. `identity` lasts through renames and reruns."""

    name: str
    identity: str
    transcript: Transcript


class Applied(NamedTuple):
    """The rows that reviews corrected, and why others were `refused`, by their places among the reviews."""

    rows: list[Corrected]
    refused: dict[int, InputError]


class NoSuchRecordingError(JobError):
    """The review is of another job."""


def correct(output: Output, reviews: Sequence[Review]) -> Applied:
    """Applies `reviews` to a job and rewrites its files."""
    with locked(output) as job:
        applied = apply_reviews(job, reviews)
        job.merge()
    return applied


@contextlib.contextmanager
def locked(output: Output) -> Iterator[StoredJob]:
    """The job at `output`, which no other process or thread can open meanwhile. Raises JobError if one has."""
    with claim(output.store.folder, uuid.uuid4().hex, output.path):
        yield StoredJob.open(output)


def apply_reviews(job: StoredJob, reviews: Sequence[Review]) -> Applied:
    """Stores the corrections and rewrites those recordings' own files, but leaves the file of rows to a merge."""
    names = {posixpath.basename(review.recording) for review in reviews}
    entries = [entry for entry in job.output.store.entries() if posixpath.basename(_name(entry)) in names]
    done = job.catalogue.done
    # Copies of a recording share their corrections, so reviews of both add up.
    shared = {
        entry.key: (done[entry.key].audio.content, done[entry.key].result) for entry in entries if entry.key in done
    }
    rows = {shared[entry.key]: Transcript.from_row(json.loads(fields)) for entry, fields in job.transcripts(entries)}
    changed: dict[str, Entry] = {}
    refused = {}
    for place, review in enumerate(reviews):
        try:
            fits = _fits(review, [(entry, rows[shared[entry.key]]) for entry in entries if entry.key in done], job)
        except InputError as error:
            refused[place] = error
            continue
        for entry, transcript in fits:
            rows[shared[entry.key]], changed[entry.key] = transcript, entry
    for key, entry in changed.items():
        job.corrections.keep(done[key].audio, entry.offset, done[key].result, rows[shared[key]].to_row())
    job.write_files(changed.values())
    return Applied([_corrected(job, entry, rows[shared[key]]) for key, entry in changed.items()], refused)


def corrected_rows(job: StoredJob) -> list[Corrected]:
    """All those that a person has decided anything on."""
    done = job.catalogue.done
    entries = [
        e for e in job.output.store.entries() if e.key in done and job.corrections.of(done[e.key].audio, e.offset)
    ]
    rows = ((entry, Transcript.from_row(json.loads(fields))) for entry, fields in job.transcripts(entries))
    return [_corrected(job, entry, transcript) for entry, transcript in rows if transcript.decisions]


def _fits(review: Review, rows: Sequence[tuple[Entry, Transcript]], job: StoredJob) -> list[tuple[Entry, Transcript]]:
    """The rows that `review` is of, corrected. If none has its path, as after a move, the one of its name and text."""
    try:
        offset = float(review.offset or 0)
    except (TypeError, ValueError):
        offset = -1.0
    name = posixpath.basename(review.recording)
    alike = [row for row in rows if (posixpath.basename(_name(row[0])), row[0].offset) == (name, offset)]
    named = [row for row in alike if _name(row[0]) == review.recording]
    fitting, errors = [], []
    for entry, transcript in named or alike:
        try:
            fitting.append((entry, apply_review(transcript, review)))
        except InputError as error:
            errors.append(error)
    if fitting and ((named and review.digest) or len({entry.key for entry, _ in fitting}) == 1):
        return fitting
    if fitting:
        raise InputError(f"several recordings are named {review.recording}; give its path and digest")
    if errors and (named or not review.digest):
        raise errors[0]
    raise NoSuchRecordingError(
        f"{job.output.path} has no recording {review.recording}; give the output whose page was reviewed"
    )


def _corrected(job: StoredJob, entry: Entry, transcript: Transcript) -> Corrected:
    identity = f"{job.catalogue.done[entry.key].audio.content} {entry.offset} {digest(transcript.plain_text)}"
    return Corrected(_name(entry), identity, Transcript.from_row(understood_row(entry.fields, transcript.to_row())))


def _name(entry: Entry) -> str:
    return as_read(entry.fields)["audio_filepath"]
