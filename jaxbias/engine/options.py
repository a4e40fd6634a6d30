"""All that a transcript depends on, besides the model and the audio.

An option is a field of `DecodeOptions` and a line of `Keywords`. Flags and a job's settings follow from those.
"""

import dataclasses
import numbers
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from jaxbias.errors import InputError
from jaxbias.vocabulary.language import parse_language

if TYPE_CHECKING:
    from jaxbias.tables import VocabTables

MAX_BEAM = 64
LIST_BEAM = 4  # the default where there are terms


def checked_beam(size: Any) -> int:
    if isinstance(size, bool) or not isinstance(size, numbers.Integral) or not 1 <= int(size) <= MAX_BEAM:
        raise InputError(f"the beam size is {size!r}; give a whole number from 1 to {MAX_BEAM}")
    return int(size)


def checked_strength(strength: Any) -> float:
    if not 0 <= (value := _number(strength)) < float("inf"):
        raise InputError(
            f"the strength is {strength!r}; give a finite number, 0 or more (a negative weight suppresses a term)"
        )
    return value


def checked_threshold(threshold: Any) -> float:
    if not 0 < (value := _number(threshold)) <= 1:
        raise InputError(f"the threshold is {threshold!r}; give a probability above 0, such as 0.7")
    return value


def _number(value: Any) -> float:
    """A Python, NumPy or JAX scalar as a float, and anything else as NaN."""
    value = value.item() if getattr(value, "shape", None) == () else value
    return float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else float("nan")


def _option(flag: str, check: Any, about: str, default: Any = None, **argument: Any) -> Any:
    """`check` returns a given value in its usual form, or raises. `argument` holds further keywords for argparse."""
    return dataclasses.field(default=default, metadata={"flag": flag, "check": check, "help": about, **argument})


@dataclasses.dataclass(frozen=True, kw_only=True)
class DecodeOptions:
    """How a recording is decoded. Making one checks it, and nothing further on does.

    Attributes:
        beam_size: 1 is greedy. None is LIST_BEAM where there are terms, and otherwise 1.
        strength: how hard the list pulls. None suits the rule, search and size of list; 0 turns the list off.
        guard: whether only listed terms may differ from the plain text.
        threshold: the least confidence with which the guard makes an edit. None is from 0.5 to 0.75, the more the
            likelier the plain words are right.
        language: the one that is spoken. None is the one that the model was loaded with, or else what it hears.
    """

    beam_size: int | None = _option(
        "--beam", checked_beam, "hypotheses kept (default: 4 with a list, else 1)", type=int, metavar="K"
    )
    strength: float | None = _option(
        "--strength", checked_strength, "how hard the list pulls (default: by rule and size)", type=float, metavar="S"
    )
    guard: bool = _option("--no-guard", bool, "let the list change other words too", True, action="store_false")
    threshold: float | None = _option(
        "--threshold",
        checked_threshold,
        "the least confidence of an edit (default: 0.5 to 0.75)",
        type=float,
        metavar="P",
    )
    language: str | None = _option(
        "--language", parse_language, "the language spoken, such as de (default: detect)", type=str, metavar="CODE"
    )

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                object.__setattr__(self, field.name, field.metadata["check"](value))

    def by_flag(self) -> dict[str, Any]:
        """The options as a job stores them. A flag without a value is stored as whether it was given."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {
            field.metadata["flag"]: value != field.default if "action" in field.metadata else value
            for field, value in values
        }


class Keywords(TypedDict, total=False):
    """The fields of `DecodeOptions`, for functions that take them as keywords."""

    beam_size: int | None
    strength: float | None
    guard: bool
    threshold: float | None
    language: str | None


class Request(NamedTuple):
    """What is asked of the engine for one window."""

    tables: "VocabTables | None" = None
    options: DecodeOptions = DecodeOptions()

    @property
    def beam_size(self) -> int:
        has_terms = self.tables and (self.tables.terms or (self.tables.base and self.tables.base.terms))
        return self.options.beam_size or (LIST_BEAM if has_terms else 1)
