"""What becomes of a row, and the line of output that the two make."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from jaxbias import writers
from jaxbias.jobs.inputs.manifest import as_read, language_of
from jaxbias.jobs.inputs.stamps import Stamp

# An output file can be the next job's manifest, so these give way to the new result.
_RESULT_FIELDS = frozenset(("pred_text", "plain_text", "words", "edits", "gaps", "punctuation_error", "error"))
# Only some results have these, and a manifest may have fields of its own with their names.
_OCCASIONAL_FIELDS = frozenset(("suggestions", "review"))


class Result(NamedTuple):
    """What became of a row.

    Attributes:
        fields: those that it gains, as a JSON object. They are long, so they are made once and seldom parsed again.
        audio: what its recording was when it was read.
    """

    fields: str
    audio: Stamp | None = None

    @classmethod
    def failure(cls, message: str) -> "Result":
        return cls(writers.dumps({"error": message}))

    @property
    def error(self) -> str | None:
        return json.loads(self.fields)["error"] if self.fields.startswith('{"error"') else None

    def line(self, given: Mapping[str, Any]) -> str:
        """The output row for the input fields `given`."""
        if "language" in given or not _OCCASIONAL_FIELDS.isdisjoint(given):
            return writers.dumps(output_row(given, json.loads(self.fields)))
        return f"{writers.dumps(_kept(given))[:-1]}, {self.fields[1:]}"


def output_row(given: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The input fields `given` with a result's. A language that was given stays as it was typed."""
    return {**_kept(given), **fields, **({"language": given["language"]} if given.get("language") else {})}


def understood_row(given: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The output row with its name, offset and language as they were understood, however they were typed."""
    typed = dict(given)
    return output_row(given, fields) | as_read(typed) | {"language": fields.get("language") or language_of(typed)}


def _kept(given: Mapping[str, Any]) -> dict[str, Any]:
    replaced = _RESULT_FIELDS | _OCCASIONAL_FIELDS if "pred_text" in given else _RESULT_FIELDS
    return {name: value for name, value in given.items() if name not in replaced}
