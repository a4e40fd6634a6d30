"""What becomes of a row, and the line of output that the two make."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from jaxbias import writers

# An output file can be the next job's manifest, so these give way to the new result.
_RESULT_FIELDS = ("pred_text", "plain_text", "words", "edits", "gaps", "punctuation_error", "error")


class Result(NamedTuple):
    """The fields that a row gains, as a JSON object. They are long, so they are made once and never parsed again."""

    fields: str

    @classmethod
    def failure(cls, message: str) -> "Result":
        return cls(writers.dumps({"error": message}))

    @property
    def error(self) -> str | None:
        return json.loads(self.fields)["error"] if self.fields.startswith('{"error"') else None

    def line(self, given: Mapping[str, Any]) -> str:
        """The output row for the input fields `given`."""
        return f"{writers.dumps(kept(given))[:-1]}, {self.fields[1:]}"


def kept(given: Mapping[str, Any]) -> dict[str, Any]:
    """The input fields that an output row keeps."""
    return {name: value for name, value in given.items() if name not in _RESULT_FIELDS}


class InOrder:
    """Holds results back until all those before them have come."""

    def __init__(self) -> None:
        self._held: dict[int, Result] = {}
        self._next = 0

    def add(self, results: Iterable[tuple[int, Result]]) -> Iterator[tuple[int, Result]]:
        self._held.update(results)
        while self._next in self._held:
            yield self._next, self._held.pop(self._next)
            self._next += 1
