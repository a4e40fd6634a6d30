"""How results are shown. Any of it can change without decoding again."""

import dataclasses
import datetime
import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxbias import writers
from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.jobs.inputs.manifest import Row, terms_of
from jaxbias.jobs.output.results import output_row, understood_row
from jaxbias.vocabulary.term import Term

Turns = Sequence[Sequence[Any]]  # each has its start, its end and its speaker

_NEAR_SECONDS = 10.0  # a span of a recording keeps the turns that come this close to it

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Presentation:
    """All that a row's files depend on, besides the row and its result.

    Attributes:
        terms: the common list.
        skipped: the written forms of its terms that could not be used.
        speakers: what a diarizer found. A plan stores each row's `turns` instead.
    """

    layout: writers.Layout = dataclasses.field(default_factory=writers.Layout)
    terms: Sequence[Term] = ()
    skipped: Sequence[str] = ()
    speakers: writers.Speakers | None = None

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "Presentation":
        layout = writers.Layout(**header.get("layout", {}))
        return cls(layout, [Term(*term) for term in header.get("terms", ())], header.get("skipped", ()))

    def header(self) -> dict[str, Any]:
        terms = [[term.written, list(term.readings), term.weight, list(term.never)] for term in self.terms]
        return {"layout": dataclasses.asdict(self.layout), "terms": terms, "skipped": list(self.skipped)}

    def turns(self, row: Row) -> Turns:
        if self.speakers is None:
            return ()
        turns = self.speakers.turns(storage.bare(row.path))
        start, end = row.offset - _NEAR_SECONDS, row.offset + (row.duration or math.inf) + _NEAR_SECONDS
        return [list(turn) for turn in turns if turn.end >= start and turn.start <= end] or ()

    def check_speakers(self, rows: Sequence[Row]) -> None:
        """Raises InputError unless turns and recordings pair off, and warns of recordings that have no turns."""
        if self.speakers is None:
            return
        owners: dict[int, str] = {}
        lacking = []
        for path in sorted({storage.bare(row.path) for row in rows}):
            if not (turns := self.speakers.turns(path)):
                lacking.append(path)
            elif (owner := owners.setdefault(id(turns), path)) != path:
                raise InputError(
                    f"--speakers is ambiguous, as one name fits both {owner} and {path}; write more of the path, "
                    f"such as {'/'.join(path.split('/')[-2:])}, in the RTTM's second column and in that file's name"
                )
        if lacking:
            logger.warning(
                "--speakers has no turns for %d of the recordings, such as %s; name the RTTM file, or the recording "
                "in its second column, as the audio file is named",
                len(lacking),
                lacking[0],
            )

    def render(
        self, format: str, given: dict[str, Any], fields: Mapping[str, Any], turns: Turns, **about: str | None
    ) -> str | bytes:
        """A row's file, from the input fields `given` and its result's. `about` goes on to `writers.render`."""
        row = (output_row if format == "json" else understood_row)(given, fields)
        return writers.render(
            format,
            writers.label_speakers(row, turns),
            layout=self.layout,
            terms=self.terms,
            own_terms=terms_of(given),
            skipped=self.skipped,
            **about,
        )


def file_date(path: str) -> str | None:
    """The day on which a local recording was last changed."""
    try:
        return None if storage.is_url(path) else datetime.date.fromtimestamp(Path(path).stat().st_mtime).isoformat()
    except (OSError, ValueError):
        return None
