"""A term: what is written, how it may be heard, and how much it matters."""

import dataclasses
import numbers
import sys
import unicodedata
from collections.abc import Sequence

from jaxbias.errors import VocabularyError

MAX_TERMS = 200_000
MAX_FORM_LENGTH = 200
MAX_READINGS = 50


@dataclasses.dataclass(frozen=True)
class Term:
    """One entry of a list.

    Attributes:
        written: the form that goes into the transcript. The model is steered towards it too.
        readings: other things the model may write when the term is spoken, such as "cube control" for kubectl.
        weight: scales the term's bonus, and suppresses the term if negative. None gives 1 to a rare word and
            less to an ordinary one.
        never: plain words that the term must never replace, such as "James Goodman" for James Goodwin.
    """

    written: str
    readings: Sequence[str] = ()
    weight: float | None = None
    never: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "written", _tidy(self.written, "a written form"))
        object.__setattr__(self, "readings", _tidy_all(self.readings, "reading", self.written))
        object.__setattr__(self, "never", _tidy_all(self.never, "'never' phrase", self.written))
        if self.weight is not None:
            weight = self.weight
            if (
                isinstance(weight, bool)
                or not isinstance(weight, numbers.Real)
                or not abs(weight) <= sys.float_info.max
            ):
                raise VocabularyError(f"the weight of {self.written!r} is {weight!r}; give a finite number")
            object.__setattr__(self, "weight", float(weight))

    @property
    def suppressed(self) -> bool:
        return self.weight is not None and self.weight < 0


def _tidy_all(forms: Sequence[str], kind: str, written: str) -> tuple[str, ...]:
    if not isinstance(forms, list | tuple):
        raise VocabularyError(f"the {kind}s of {written!r} are {forms!r}; give a list of strings")
    tidied = tuple(dict.fromkeys(_tidy(form, f"a {kind} of {written!r}") for form in forms)) if forms else ()
    if len(tidied) > MAX_READINGS:
        raise VocabularyError(f"{written!r} has {len(tidied)} {kind}s, above the limit of {MAX_READINGS}; keep fewer")
    return tidied


def _tidy(form: str, what: str) -> str:
    """`form` with accents composed and single spaces between its words."""
    if not isinstance(form, str):
        raise VocabularyError(f"{what} is {form!r}; give a string")
    form = unicodedata.normalize("NFC", form) if len(form) <= 4 * MAX_FORM_LENGTH else form
    if len(form) > MAX_FORM_LENGTH:
        raise VocabularyError(
            f"{what}, {form[:30]!r}..., has {len(form)} characters, above the limit of {MAX_FORM_LENGTH}; shorten it"
        )
    if not form.isprintable():
        for char in form:
            if unicodedata.category(char) in ("Cc", "Cs"):
                raise VocabularyError(f"{what}, {form!r}, holds the control character U+{ord(char):04X}; remove it")
    tidied = " ".join(form.split())
    if all(char == " " or unicodedata.category(char) == "Cf" for char in tidied):  # Cf is invisible
        raise VocabularyError(f"{what} is empty; fill it in or remove it")
    return tidied
