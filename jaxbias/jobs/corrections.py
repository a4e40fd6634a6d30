"""A person's corrections in a stored job: applying reviews, and carrying them over to rows that are redone."""

import json
import logging
import posixpath
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.errors import InputError, JobError
from jaxbias.io import storage
from jaxbias.jobs.claims import claim
from jaxbias.jobs.manifest import Row, as_read
from jaxbias.jobs.output import Output
from jaxbias.jobs.results import Result, understood_row
from jaxbias.jobs.store import Done, Entry, Filed, Store, time_of
from jaxbias.review import Review, apply_review, carry_over
from jaxbias.review.applying import corrections
from jaxbias.transcript import Transcript

logger = logging.getLogger(__name__)


def correct(output: Output, reviews: Sequence[Review]) -> list[dict[str, Any]]:
    """Applies `reviews` to a job and rewrites its files, with no model or audio. Returns the corrected rows.

    If any review does not fit, it raises InputError and nothing is written.
    """
    store = output.store
    with claim(store.folder, uuid.uuid4().hex, output.path):
        header = store.header() or {}
        names = {posixpath.basename(review.recording) for review in reviews}
        entries = [entry for entry in store.entries() if posixpath.basename(_name(entry)) in names]
        done = store.done(header["settings"])
        wanted = {entry.key: done[entry.key] for entry in entries if entry.key in done}
        results = {key: Transcript.from_row(json.loads(fields)) for key, fields in store.transcripts(wanted)}
        corrected: dict[str, Entry] = {}
        for review in reviews:
            for entry in _reviewed(review, entries, results, output.path):
                results[entry.key] = apply_review(results[entry.key], review)
                corrected.setdefault(entry.key, entry)

        output.adopt(header)
        stored = {key: Result(writers.dumps(results[key].to_row())) for key in corrected}
        store.keep_corrections(
            [(_names(key, each.path, as_read(each.fields)), stored[key]) for key, each in corrected.items()]
        )
        store.commit(header["settings"], stored)
        for key, entry in corrected.items() if output.is_folder else ():
            output.mirror(header).write(entry, results[key].to_row())
        output.merge()
    return [understood_row(entry.fields, results[key].to_row()) for key, entry in corrected.items()]


def _reviewed(review: Review, entries: Sequence[Entry], results: Mapping[str, Transcript], output: str) -> list[Entry]:
    """The entries that `review` is of. If none has its path, as after a move, the one with its file name and text."""
    try:
        offset = float(review.offset or 0)
    except (TypeError, ValueError):
        offset = -1.0
    name = posixpath.basename(review.recording)
    alike = [e for e in entries if (posixpath.basename(_name(e)), as_read(e.fields)["offset"]) == (name, offset)]
    named = [entry for entry in alike if _name(entry) == review.recording]
    fitting = [e for e in named or alike if e.key in results and results[e.key].digest == review.digest]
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


def _names(key: str, path: str, given: Mapping[str, Any]) -> list[str]:
    """Those by which a row is still found if it moves, or if its own terms or its length change, surest first."""
    return [key, *(f"{name} from {given['offset']}" for name in (storage.bare(path), given["audio_filepath"]))]


class Corrections:
    """The latest corrections of each row.

    Rows of two manifests may have one name, so a stored correction belongs only to the rows that fit it most surely.
    """

    def __init__(self, store: Store, keys: Sequence[str], rows: Sequence[Row]) -> None:
        """`rows` are those of all hosts, and `keys` has the stored key of each."""
        self._store, self._filed = store, store.corrections()
        self._surest: dict[Filed, int] = {}
        for key, row in zip(keys, rows, strict=True) if self._filed else ():
            for rank, filed in self._fitting(key, row):
                self._surest[filed] = min(rank, self._surest.get(filed, rank))

    def lacking(self, rows: Mapping[str, Row], done: Mapping[str, Done]) -> dict[str, Done]:
        """The results of those `rows` that are older than their corrections."""
        filed = ((key, self._find(key, row)) for key, row in rows.items() if key in done) if self._filed else ()
        return {key: done[key] for key, each in filed if each and time_of(each.name) > time_of(done[key].part)}

    def carry(self, key: str, row: Row, result: Result) -> Result:
        """`result` with the words that a person decided on in an earlier one. If there are none, it is the same."""
        if not (self._filed and (filed := self._find(key, row)) and result.error is None):
            return result
        reviewed, new = map(Transcript.from_row, (self._store.corrected(filed), json.loads(result.fields)))
        if not corrections(reviewed):
            return result
        if review := carry_over(reviewed, new):
            return result._replace(fields=writers.dumps(apply_review(new, review).to_row()))
        logger.warning(
            "the corrections of %s are not applied, as the model now hears other words; review its page again. "
            "The corrected text stays in %s/%s",
            storage.bare(row.path),
            self._store.folder,
            filed.name,
        )
        return result

    def _find(self, key: str, row: Row) -> Filed | None:
        return max((filed for rank, filed in self._fitting(key, row) if rank == self._surest[filed]), default=None)

    def _fitting(self, key: str, row: Row) -> list[tuple[int, Filed]]:
        """The corrections that are stored under the row's names, each after the place of that name among them."""
        names = _names(key, row.path, as_read(row.fields))
        return [(rank, self._filed[name]) for rank, name in enumerate(names) if name in self._filed]
