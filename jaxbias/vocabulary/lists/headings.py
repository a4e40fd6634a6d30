"""Which field of a term a column heading or a JSON key names."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias.errors import VocabularyError

Columns = Mapping[str, str | Sequence[str]]  # by field, the headings or numbers that the user gave it

FIELDS = ("written", "readings", "weight", "never")
_SEVERAL = ("readings", "never")  # these may have several columns

# Each field's own heading comes first. Where a sheet has two for `written` or `weight`, the earlier here is read.
_USUAL = {
    "written": "written, written form, written as, write as, correct spelling, replace with, replacement, term, "
    "key term, keyword, hotword, word, phrase, word or phrase, word phrase, term or phrase, vocabulary, vocab, "
    "jargon, spelling, acronym, abbreviation, name, full name, product name, brand name, company name, product, "
    "brand, company",
    "readings": "reading, sounds like, sound alike, pronunciation, pronounced, pronounced as, phonetic, "
    "phonetic spelling, spoken, spoken as, spoken form, say as, how to say it, heard as, misheard, misheard as, "
    "mishearing, misspelling, variant, alias, aliases",
    "weight": "weight, boost, boost value, boost score, intensifier",
    "never": "never, never replace",
    "remark": "note, comment, remark, description, definition, meaning, example, context, category, type, kind, "
    "source, count, id, no, number",
}


class Headings:
    """The headings of one kind of sheet. Called with a heading, it gives the field, or None.

    Case, plurals, digits and a remark in brackets make no difference, except to the headings in `named`. A number
    there stands for a column of a sheet that has no header, counted from 1.
    """

    def __init__(self, usual: Mapping[str, str], named: Mapping[str, str] | None = None) -> None:
        self.named = {heading: field for heading, field in (named or {}).items() if not heading.isdecimal()}
        self.numbered = {int(heading): field for heading, field in (named or {}).items() if heading.isdecimal()}
        self._known = {
            _key(heading): (field, rank)
            for field, headings in usual.items()
            for rank, heading in enumerate(headings.split(", "))
        }
        self._look_up = functools.lru_cache(1000)(self._find)  # every object of a JSON list has the same keys

    def __call__(self, heading: str) -> str | None:
        field, _ = self._look_up(heading[:200])
        return None if field == "remark" else field

    def fields(self, header: Sequence[Any]) -> list[str | None]:
        """The field that is read from each column."""
        found = [self._look_up(str(heading)[:200]) for heading in header]
        best = dict(sorted(found, key=lambda pair: -pair[1]))
        return [
            field if field != "remark" and (field in _SEVERAL or rank == best[field]) else None for field, rank in found
        ]

    def is_sure(self, header: Sequence[Any]) -> bool:
        """Whether `header` has the written form's own heading, and not just a word that a list could hold."""
        return any(field == "written" and rank <= 0 for field, rank in (self._look_up(str(h)[:200]) for h in header))

    def unread(self, header: Sequence[Any]) -> list[str]:
        """The headings that are not read, but for those of notes and the like, which nobody expects to be."""
        others = (str(heading) for heading, field in zip(header, self.fields(header), strict=True) if not field)
        return [other[:40] for other in others if other not in ("", "#") and self._look_up(other[:200])[0] != "remark"]

    def check(self, header: Sequence[Any], place: str) -> None:
        fields = self.fields(header)
        for field in fields:
            if field and field not in _SEVERAL and fields.count(field) > 1:
                raise VocabularyError(f"{place} has two columns for {field!r}; rename or remove one")

    def _find(self, heading: str) -> tuple[str | None, int]:
        if field := self.named.get(exact_key(heading)):
            return field, -1
        return self._known.get(_key(heading), (None, 0))


def exact_key(heading: str) -> str:
    return " ".join(heading.casefold().split())


def _key(heading: str) -> str:
    return re.sub(r"\(.*|[\W\d_]", "", heading[:40].lower()).removesuffix("s")


def headings_for(columns: Columns) -> Headings:
    """The headings that the user names. Those fields keep only their own heading, for other lists of the same run."""
    usual, named = dict(_USUAL), {}
    for field, headings in columns.items():
        if field not in FIELDS:
            raise VocabularyError(f"a column is named for {field!r}; name those for {', '.join(FIELDS)}")
        usual[field] = usual[field].partition(",")[0]
        for heading in headings if isinstance(headings, list | tuple) else [headings]:
            named[exact_key(str(heading))] = field
    named.pop("", None)
    if any(map(str.isdecimal, named)) and not (all(map(str.isdecimal, named)) and "written" in named.values()):
        raise VocabularyError("some columns are numbered; number all that are to be read, with that for 'written'")
    return Headings(usual, named)


USUAL = Headings(_USUAL)
