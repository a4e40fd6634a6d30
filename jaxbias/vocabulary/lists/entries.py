"""The two steps of every list format: cut a file into entries, and make a term of each."""

import contextlib
import dataclasses
import functools
import io
import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from jaxbias.errors import VocabularyError
from jaxbias.io.text_files import decode_text
from jaxbias.vocabulary.lists.headings import USUAL, Headings
from jaxbias.vocabulary.lists.listing import Finding, Listing
from jaxbias.vocabulary.lists.selection import Selection
from jaxbias.vocabulary.term import MAX_TERMS, Term

NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)"

Entries = Iterator[tuple[str, Any]]  # each entry's place, such as "line 3", and its content
Row = tuple[str, list[Any]]  # a sheet's row: its place, which ends in its number, and its cells

MAX_COLUMNS = 256
TOO_MANY = f"it passes the limit of {MAX_TERMS:,} terms; shorten it"
_MAX_VALUES = 25 * MAX_TERMS  # in a JSON document, each of which takes many times its length in memory

# Word processors and keyboards leave these in: apostrophes of other shapes, unbreakable hyphens and invisible marks.
_TYPOGRAPHY = str.maketrans("’‘´\u2010\u2011", "'''--", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff")
_CODE_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # around a list that was copied from a chat or a README
_PROTECTED = re.compile(r"^'(?='*\s*[=+@-])")  # by which a spreadsheet knows that a cell is no formula

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class ListFile:
    """The content of one list file, how to read it, and a place to leave warnings about it."""

    name: str
    data: bytes
    encoding: str
    headings: Headings
    selection: Selection
    findings: list[Finding]

    def warn(self, message: str, *, is_remark: bool = False) -> None:
        self.findings.append(Finding(self.name, message, is_remark=is_remark))

    def text(self) -> str:
        return _CODE_FENCE.sub("", decode_text(self.data, self.encoding))

    def json(self) -> Any:
        text = self.text()
        if sum(map(text.count, ",[{")) > _MAX_VALUES:
            raise VocabularyError(f"it passes the limit of {_MAX_VALUES:,} JSON values; shorten it")
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise VocabularyError(f"it is not valid JSON ({error}); mend it there") from None


def lines(source: ListFile) -> Entries:
    for number, line in enumerate(io.StringIO(source.text(), newline=None), 1):
        if line := tidy(line):
            yield f"line {number}", line


def json_entries(source: ListFile) -> Entries:
    """The items of an array, which may stand in an object under the key "terms"."""
    content = source.json()
    if isinstance(content, dict):
        content = next((value for key, value in content.items() if tidy(key).lower() == "terms"), None)
    entries = items(content, "an array of terms")
    keys = {key: None for item in content if isinstance(item, dict) for key in item}
    if others := USUAL.unread(list(keys)):
        source.warn(f"the keys {others[:9]} are not read; another tool's file needs --vocab-format", is_remark=True)
    return entries


def items(array: Any, wanted: str) -> Entries:
    """The items of a JSON array. `wanted` describes the array to a user whose file lacks it."""
    if not isinstance(array, list):
        raise VocabularyError(f"it does not hold {wanted}; check the file and --vocab-format")
    return ((f"item {number}", item) for number, item in enumerate(array, 1))


def objects(content: Any) -> Iterator[dict[str, Any]]:
    """Every object in a JSON document, outermost first."""
    queue = [content]
    for value in queue:
        if isinstance(value, dict):
            yield value
            queue.extend(value.values())
        elif isinstance(value, list):
            queue.extend(value)


def find(content: Any, key: str, default: Any = None) -> Any:
    """The value of `key` wherever a request holds it. Some APIs take an array or an object as a string of JSON."""
    value = next((value for found in objects(content) if (value := option(found, key)) is not None), default)
    if isinstance(value, str) and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def option(item: Any, key: str) -> Any:
    """`item[key]`, which may be spelled in camel case, or None."""
    return item.get(key, item.get(_camel_case(key))) if isinstance(item, dict) else None


def required(item: Any, key: str) -> Any:
    """`item[key]`; a bare string stands for an object with that key alone."""
    if isinstance(item, dict) and key not in item:
        raise VocabularyError(f"an entry has the keys {list(item)[:9]} but not {key!r}; check it and --vocab-format")
    return item[key] if isinstance(item, dict) else item


def tidy(text: str) -> str:
    return (text if text.isascii() else text.translate(_TYPOGRAPHY)).strip()


def as_typed(cell: str) -> str:
    """A cell of a sheet, tidied, and without the apostrophe that kept it from being a formula."""
    cell = tidy(cell)
    return _PROTECTED.sub("", cell) if cell[:1] == "'" else cell


def parse_number(value: Any) -> Any:
    """`value` as a float if it is text that spells one, with a decimal point or comma. Anything else is unchanged."""
    if isinstance(value, str):
        try:
            return float(unicodedata.normalize("NFKC", tidy(value)).replace(",", ".").replace("−", "-"))
        except ValueError:
            return value if tidy(value) else None
    return value


def make_term(written: Any, readings: Any = None, weight: Any = None, never: Any = None, *, unit: float = 1.0) -> Term:
    """A term from a file's values, which `Term` checks. `unit` is the weight that the file's tool counts as 1."""
    term = Term(_tidy_text(written), _phrases(readings), parse_number(weight), _phrases(never))
    return term if term.weight is None or unit == 1 else dataclasses.replace(term, weight=term.weight / unit)


def term_from_json(item: Any) -> Term:
    """A term from a string, or from an object with `written` and perhaps `readings`, `weight` and `never`."""
    if not isinstance(item, dict):
        return make_term(item)
    fields = {field: value for field, value in zip(USUAL.fields(list(item)), item.values(), strict=True) if field}
    if "written" not in fields:
        raise VocabularyError(f"a term has the keys {list(item)[:9]} but not 'written'; add that key")
    return make_term(**fields)


def terms_from_json(items: Iterable[Any], place: str | None = None, *, strict: bool = False) -> list[Term]:
    """A recording's own terms. As in a list file, a repeated one is merged, and a bad one is left out unless `strict`.

    Only the caller that gives their `place` warns of those, so that it is done once.
    """
    placed, findings = [], []
    for number, item in enumerate(items, 1):
        if item is not None and str(item).strip():
            try:
                placed.append((f"term {number}", term_from_json(item)))
            except VocabularyError as error:
                findings.append(Finding(f"term {number}", str(error), is_error=True))
    listing = Listing.merge(placed, findings)
    for finding in listing.findings if place else ():
        if strict and finding.is_error:
            raise VocabularyError(str(finding))
        logger.warning("%s%s, %s", "skipping " * finding.is_error, place, finding)
    return listing.terms


@functools.cache
def _camel_case(key: str) -> str:
    return re.sub("_(.)", lambda letter: letter[1].upper(), key)


def _phrases(value: Any) -> Any:
    """The phrases of a cell, in which | or a line break parts them, or of an array."""
    if isinstance(value, str):
        value = re.split(r"[|\n]", value)
    if isinstance(value, list):
        return [phrase for phrase in map(_tidy_text, value) if phrase != ""]
    return () if value is None else value


def _tidy_text(value: Any) -> Any:
    return tidy(value) if isinstance(value, str) else value
