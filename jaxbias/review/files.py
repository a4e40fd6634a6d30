"""The file that a review page saves. docs/review.md describes it."""

import dataclasses
import json
import os
from collections.abc import Iterable
from typing import Any

from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.io.text_files import decode_text
from jaxbias.transcript.records import REVIEW_VERSION, Decision

_MAX_BYTES = 50_000_000


@dataclasses.dataclass(frozen=True)
class Review:
    """The decisions on one row.

    Attributes:
        recording: the row's `audio_filepath`.
        offset: the row's, if it has one.
        digest: that of its transcript.
    """

    recording: str
    offset: float | None
    digest: str
    decisions: tuple[Decision, ...]

    @classmethod
    def parse(cls, fields: Any) -> "Review":
        """An error's message reads well after the file's name."""
        try:
            if (version := fields["version"]) > REVIEW_VERSION and "decisions" in fields:
                raise InputError(f"has version {version!r}, and this reads {REVIEW_VERSION}; upgrade jaxbias")
            decisions = tuple(Decision(**decision) for decision in fields["decisions"])
            return cls(str(fields["recording"]), fields["offset"], str(fields["digest"]), decisions)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError):
            raise InputError(_NOT_A_REVIEW) from None

    def fields(self) -> dict[str, Any]:
        """What `parse` reads."""
        return {"version": REVIEW_VERSION, **dataclasses.asdict(self)}


_NOT_A_REVIEW = 'is not a review, or is damaged; give a file from the button "Save review" on a recording\'s page'


def read_review(path: str | os.PathLike[str]) -> Review:
    try:
        if (size := storage.size(name := storage.absolute(os.fspath(path)))) is None or size > _MAX_BYTES:
            raise ValueError(size)
        fields = json.loads(decode_text(storage.read(name)))
    except OSError as error:
        raise InputError(f"cannot read the review {path} ({storage.reason(error)}); check the path") from None
    except (ValueError, RecursionError):
        fields = None
    try:
        return Review.parse(fields)
    except InputError as error:
        raise InputError(f"{path} {error}") from None


def standing(decisions: Iterable[Decision]) -> list[Decision]:
    """Those that no later one overlaps and that undo nothing, in the order of the text.

    So reviews of one text can be joined in any order and any number of times. The page follows the same rule.
    """
    taken: set[int] = set()
    found = []
    for decision in sorted(decisions, reverse=True):
        span = range(decision.start, decision.end)
        if decision.kind != "undo" and taken.isdisjoint(span):
            found.append(decision)
        taken.update(span)
    return sorted(found, key=lambda decision: decision.start)
