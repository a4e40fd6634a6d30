"""The file that a review page saves. docs/review.md describes it."""

import dataclasses
import itertools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jaxbias.errors import InputError
from jaxbias.io import storage
from jaxbias.io.text_files import decode_text
from jaxbias.transcript.passages import Choice
from jaxbias.transcript.records import REVIEW_VERSION, WORD_KINDS, Decision

MAX_BYTES = 50_000_000

_SAVED = re.compile(r"(.*\.review)(?: ?\(\d+\)|[ -]\d+)?\.json")  # browsers number a name that is taken


@dataclasses.dataclass(frozen=True)
class Review:
    """The decisions on one row.

    Attributes:
        recording: the row's `audio_filepath`.
        offset: the row's, if it has one.
        digest: that of its transcript. Without one, the decisions count the characters of the plain text.
        choices: the edits and suggestions that the reviewer saw, by which decisions find their words after a rerun.
    """

    recording: str
    offset: float | None
    digest: str | None
    decisions: tuple[Decision, ...]
    choices: tuple[Choice, ...] | None = None

    @classmethod
    def parse(cls, fields: Any) -> "Review":
        """An error's message reads well after the file's name."""
        try:
            if (version := fields["version"]) > REVIEW_VERSION and "decisions" in fields:
                raise InputError(f"has version {version!r}, and this reads {REVIEW_VERSION}; upgrade jaxbias")
            decisions = tuple(itertools.starmap(_decision, enumerate(fields["decisions"], 1)))
            choices = None if fields.get("choices") is None else tuple(map(_choice, fields["choices"]))
            return cls(str(fields["recording"]), fields.get("offset"), fields.get("digest"), decisions, choices)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError):
            raise InputError(_NOT_A_REVIEW) from None

    def fields(self) -> dict[str, Any]:
        """What `parse` reads."""
        return {"version": REVIEW_VERSION, **dataclasses.asdict(self)}


def _decision(number: int, fields: Any) -> Decision:
    try:
        return Decision(**fields)
    except TypeError:
        cause = "its fields must be time, start, end, kind and perhaps text"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"has a mistake in decision {number}: {cause}")


def _choice(fields: Any) -> Choice:
    if [*map(type, fields)] != [int, int, str, str, str]:
        raise ValueError(fields)
    return Choice(*fields)


_NOT_A_REVIEW = 'is not a review, or is damaged; give a file from the button "Save review" on a recording\'s page'


def read_review(path: str | os.PathLike[str]) -> Review:
    try:
        if (size := storage.size(name := storage.absolute(os.fspath(path)))) is None or size > MAX_BYTES:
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


def saved_with(name: str) -> list[str]:
    """The reviews in a local folder. For a review, those that a browser has saved beside it under the same name."""
    path = Path(name)
    if path.is_dir():
        return sorted(str(file) for file in path.iterdir() if _SAVED.fullmatch(file.name))
    if not (own := _SAVED.fullmatch(path.name)) or not path.is_file():
        return []
    beside = {file: _SAVED.fullmatch(file.name) for file in path.parent.iterdir() if file.name != path.name}
    return sorted(str(file) for file, found in beside.items() if found and found[1] == own[1])


def standing(decisions: Iterable[Decision]) -> list[Decision]:
    """Those on the words that no later one overlaps and that undo nothing, in the order of the text.

    So reviews of one text can be joined in any order and any number of times. The page follows the same rule.
    """
    taken: set[int] = set()
    found = []
    for decision in sorted((each for each in decisions if each.kind in WORD_KINDS), reverse=True):
        span = range(decision.start, decision.end)
        if decision.kind != "undo" and taken.isdisjoint(span):
            found.append(decision)
        taken.update(span)
    return sorted(found, key=lambda decision: decision.start)
