"""What a job asks of all its rows."""

import dataclasses
from typing import Any

from jaxbias.engine.options import LIST_BEAM
from jaxbias.engine.sources import SourceOptions
from jaxbias.errors import InputError
from jaxbias.punctuation.choosing import PunctuationChoice, check_choice


@dataclasses.dataclass(frozen=True, kw_only=True)
class JobOptions(SourceOptions):
    """All that a job's transcripts depend on, besides the model and the rows.

    Attributes:
        punctuate: what restores marks and capitals, if anything.
        speaker_model: the CAM++ with which speakers are found. With None they are not.
        speaker_count: how many each recording has, if that is known.
        stamps: whether each result says what its recording was, which only a stored job needs.
    """

    punctuate: PunctuationChoice = None
    speaker_model: str | None = None
    speaker_count: int | None = None
    stamps: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.punctuate)
        if self.speaker_count is not None and not (type(self.speaker_count) is int and self.speaker_count > 0):
            raise InputError(f"the speaker count is {self.speaker_count!r}; give a whole number, 1 or more")
        if self.speaker_model and self.channels == "split":
            raise InputError("speakers are found in one channel; give --channels mix or a channel's number")

    def settings(self) -> dict[str, Any]:
        """What must be the same for results to belong together, by flag. Channels are part of a row instead."""
        has_terms = self.tables and self.tables.terms
        return self.decoding.by_flag() | {
            "--vocab": self.tables and f"{len(self.tables.terms):,} terms ({self.tables.fingerprint[:12]})",
            "--rule": str(self.rule),
            "--track": self.track,
            "--speakers auto": bool(self.speaker_model),
            "--speaker-count": self.speaker_count,
            "--beam": self.decoding.beam_size or (LIST_BEAM if has_terms else None),
        }
