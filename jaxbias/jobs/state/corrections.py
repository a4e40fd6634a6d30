"""What people have corrected in a job. It is stored apart from the model's results, and laid over them.

A correction belongs to a recording's content and an offset in it, so no rerun, rename or `--overwrite` touches it.
"""

import collections
import fnmatch
import json
import time
from typing import Any, NamedTuple

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.inputs.stamps import Stamp
from jaxbias.jobs.state.store import Store, digest
from jaxbias.review import corrected_like
from jaxbias.transcript import Transcript

_FOLDER = "corrections"


class CorrectedRow(NamedTuple):
    """The header of the file that holds one corrected row.

    Attributes:
        content, path: of the recording, as in `Stamp`.
        plain: the digest of the row's plain text. Corrections fit only a result that has the same.
        result: the digest of the result that was corrected.
        time: of the last change, in nanoseconds.
    """

    content: str
    path: str
    offset: float
    plain: str
    result: str
    time: int

    @property
    def name(self) -> str:
        return f"{_FOLDER}/{digest(f'{self.content} {self.offset} {self.plain}')}.jsonl"


class Corrections:
    """All those of a job. Only their headers stay in memory."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._filed: dict[str, dict[str, CorrectedRow]] = collections.defaultdict(dict)  # by content and by path
        names = fnmatch.filter(storage.versions(f"{store.folder}/{_FOLDER}"), "[!.]*.jsonl")
        for _, header in store.headers([f"{_FOLDER}/{name}" for name in names]):
            self._file(CorrectedRow(*(header[field] for field in CorrectedRow._fields)))

    def __bool__(self) -> bool:
        return bool(self._filed)

    def of(self, audio: Stamp, offset: float) -> list[CorrectedRow]:
        """Those of this content, and then those made at its path, where a file may only have been tagged anew."""
        names = (audio.digest, audio.outline, audio.path) if self._filed else ()
        found = {each: None for name in names for each in self._filed.get(name, {}).values() if each.offset == offset}
        return sorted(found, key=lambda each: (each.content != audio.content, -each.time))

    def fitting(self, audio: Stamp, offset: float, fields: str) -> CorrectedRow | None:
        """The one that applies to the result with these `fields`."""
        found = self.of(audio, offset)
        plain = found and digest(json.loads(fields)["plain_text"])
        return next((each for each in found if each.plain == plain), None)

    def apply(self, audio: Stamp, offset: float, fields: str) -> str:
        """A result's `fields`, with the words that a person decided on in it or in an earlier result."""
        if not (correction := self.fitting(audio, offset, fields)):
            return fields
        [corrected] = self._store.body(correction.name)
        if correction.result == digest(fields):
            return corrected
        model = Transcript.from_row(json.loads(fields)).unreviewed()
        return writers.dumps(corrected_like(Transcript.from_row(json.loads(corrected)), model).to_row())

    def keep(self, audio: Stamp, offset: float, result: str, row: dict[str, Any], when: int | None = None) -> None:
        """Stores `row`, which a person has made of `result`. This one write is all that a correction needs to last."""
        when = when or max([time.time_ns(), *(each.time + 1 for each in self.of(audio, offset))])
        self._write(
            CorrectedRow(audio.content, audio.path, offset, digest(row["plain_text"]), result, when), writers.dumps(row)
        )

    def follow(self, correction: CorrectedRow, audio: Stamp) -> None:
        """Notes what a corrected recording is now, and where."""
        moved = correction._replace(content=audio.content, path=audio.path)
        present = self._filed.get(moved.content, {}).get(moved.name)
        if present is None or (present != moved and present.time <= moved.time):
            self._write(moved, *self._store.body(correction.name))

    def _write(self, correction: CorrectedRow, row: str) -> None:
        self._store.write(correction.name, correction._asdict(), [row])
        self._file(correction)

    def _file(self, correction: CorrectedRow) -> None:
        if before := self._filed[correction.content].get(correction.name):
            self._filed[before.path].pop(before.name, None)
        self._filed[correction.content][correction.name] = self._filed[correction.path][correction.name] = correction
