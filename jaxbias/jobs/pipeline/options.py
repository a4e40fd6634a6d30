"""What a job asks of all its rows."""

import dataclasses
from typing import Any

from jaxbias.engine.options import LIST_BEAM
from jaxbias.engine.sources import SourceOptions
from jaxbias.punctuation.choosing import PunctuationChoice, check_choice


@dataclasses.dataclass(frozen=True, kw_only=True)
class JobOptions(SourceOptions):
    """All that a job's transcripts depend on, besides the model and the rows.

    Attributes:
        punctuate: what restores marks and capitals, if anything.
        stamps: whether each result says what its recording was, which only a stored job needs.
    """

    punctuate: PunctuationChoice = None
    stamps: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.punctuate)

    def settings(self) -> dict[str, Any]:
        """What must be the same for results to belong together, by flag. Channels are part of a row instead."""
        has_terms = self.tables and self.tables.terms
        return self.decoding.by_flag() | {
            "--vocab": self.tables and f"{len(self.tables.terms):,} terms ({self.tables.fingerprint[:12]})",
            "--rule": str(self.rule),
            "--track": self.track,
            "--beam": self.decoding.beam_size or (LIST_BEAM if has_terms else None),
        }
