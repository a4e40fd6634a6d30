"""Lists with columns: CSV, TSV and xlsx."""

import csv
import dataclasses
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists import pasted
from jaxbias.vocabulary.lists.entries import MAX_COLUMNS, TOO_MANY, Entries, ListFile, Row, as_typed, make_term
from jaxbias.vocabulary.lists.headings import USUAL, Headings, exact_key
from jaxbias.vocabulary.lists.totals import is_totals
from jaxbias.vocabulary.lists.workbooks import read_workbook
from jaxbias.vocabulary.term import MAX_TERMS, Term

Rows = Iterator[Row]

_HEADER_ROWS = 30  # the header is among this many rows that are not empty
_TITLE_ROWS = 3
_NO_HEADER = "no row has a heading such as 'written' or 'term'"


class Header(NamedTuple):
    """Its index among the filled rows, each column's field, how many headings are known, and if one is `written`."""

    row: int
    fields: list[str | None]
    known: int
    sure: bool

    @property
    def merit(self) -> tuple[int, bool, int]:
        return self.known, self.sure, len(self.fields)


@dataclasses.dataclass(frozen=True)
class SheetRow:
    """The cells of one row, and the field that each column holds (None for other columns)."""

    fields: list[str | None]
    cells: list[Any]

    def values(self, field: str) -> list[str]:
        """The filled cells under the headings for `field`."""
        if any(self.cells[len(self.fields) :]):
            raise VocabularyError(
                f"the row has more cells than the header's {len(self.fields)}; "
                "give each column a heading, and put quotes around a cell that holds the separator"
            )
        cells = [cell for name, cell in zip(self.fields, self.cells, strict=False) if name == field and cell]
        if others := [cell for cell in cells if not isinstance(cell, str)]:
            raise VocabularyError(f"the cell {others[0]} is a date or an error; format it as text and type it again")
        return cells

    def value(self, field: str) -> str:
        return "".join(self.values(field))

    def cell(self, field: str) -> str:
        """The text in the first column for `field`, unchecked, or an empty string."""
        found = (cell for name, cell in zip(self.fields, self.cells, strict=False) if name == field)
        return cell if isinstance(cell := next(found, ""), str) else ""


def row_term(row: SheetRow) -> Term | None:
    values = row.value("written"), "|".join(row.values("readings")), row.value("weight"), "|".join(row.values("never"))
    return make_term(*values) if any(values) else None


def csv_entries(source: ListFile, separators: str = ",;\t") -> Entries:
    """The header tells the separator. With no header, a row that any of `separators` parts is refused."""
    text = source.text()
    if separator := find_separator(text, source.headings):
        entries = _as_meant(under_header(csv_rows(text, separator), source.headings, source), source)
        return _watch_commas(entries, text, source) if separator == "," else entries
    separator = max(separators, key=lambda candidate: _width(_top(csv_rows(text, candidate, strict=False))))
    return _as_meant(_without_header(csv_rows(text, separator), source), source)


def tsv_entries(source: ListFile) -> Entries:
    return csv_entries(source, "\t")


def xlsx_entries(source: ListFile) -> Entries:
    """The rows of every visible sheet with a header, or else of the first."""
    sheets, headings = read_workbook(source.data, MAX_TERMS + _HEADER_ROWS + 1), source.headings
    headed = list(headed_sheets(sheets, headings))
    used = headed or list(sheets)[:1]
    if skipped := [name for name in sheets if name not in used]:
        source.warn(f"the sheets {skipped} are left out, since no row of theirs has the heading 'written'")
    for name in used:
        rows = iter(sheets[name])
        yield from _as_meant(under_header(rows, headings, source) if headed else _without_header(rows, source), source)


def headed_sheets(sheets: dict[str, list[Row]], headings: Headings) -> dict[str, Header]:
    """The header of each sheet that holds terms. A sheet headed `written` outranks "Name"."""
    headers = {name: header for name, rows in sheets.items() if (header := find_header(_top(rows), headings))}
    return {name: header for name, header in headers.items() if header.sure} or headers


def find_separator(text: str, headings: Headings = USUAL) -> str | None:
    """The separator under which `text` has a header. The first, which no one types, keeps a lone column whole."""
    headers = {mark: find_header(_top(csv_rows(text, mark, strict=False)), headings) for mark in "\x1f,;\t"}
    merits = {mark: header.merit for mark, header in headers.items() if header}
    return max(merits, key=merits.__getitem__, default=None)


def find_header(top: Sequence[Row], headings: Headings = USUAL) -> Header | None:
    """The likeliest header among a sheet's first filled rows.

    "Name" or "Word" may be a term. So a row with just one known heading counts only if all above it can be a title.
    """
    found = []
    for index, (_, cells) in enumerate(top):
        fields = headings.fields(cells[:MAX_COLUMNS])
        if "written" not in fields:
            continue
        sure, width = headings.is_sure(cells[:MAX_COLUMNS]), _filled(cells[:MAX_COLUMNS])
        known = width - len(headings.unread(cells[:MAX_COLUMNS]))
        narrower = all(_filled(above) < width for _, above in top[:index] if not _is_preamble(above))
        if known > 1 or narrower or _is_set_apart(top, index) or (sure and (index == 1 or width > 1)):
            found.append(Header(index, fields, known, sure))
    return max(found, key=lambda header: header.merit, default=None)


def csv_rows(text: str, separator: str, *, strict: bool = True) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if len(cells) > MAX_TERMS:
                raise VocabularyError(TOO_MANY)
            if any(cells := [as_typed(cell) for cell in cells]):
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise VocabularyError(f"line {line} is not valid CSV ({error}); check its quotation marks") from None


def under_header(rows: Rows, headings: Headings, source: ListFile) -> Entries:
    """The chosen rows below the header. A title above it is skipped, and so is the header of a second table."""
    top = _top(rows)
    if not (found := find_header(top, headings)):
        raise VocabularyError(f"{_NO_HEADER}; check its quotation marks")
    place, header = top[found.row]
    above = [row for row in top[: found.row] if not _is_preamble(row[1])]
    headings.check(header[:MAX_COLUMNS], place)
    typed = {exact_key(str(heading)) for heading in header}
    if headings is USUAL and {"phrase", "displayas"} <= typed:
        raise VocabularyError(f"{place} has the headings of Amazon Transcribe; give --vocab-format aws")
    if missing := [heading for heading in headings.named if heading not in typed]:
        source.warn(f"{place} lacks the headings {missing}, which --vocab-columns names")
    if missing := source.selection.missing(header):
        source.warn(f"{place} lacks the headings {missing}, so --where does not choose by them here")
    choosing = {str(header[column])[:40] for column in source.selection.columns(header)}
    if others := [other for other in headings.unread(header[:MAX_COLUMNS]) if other not in choosing]:
        source.warn(f"the columns {others} ({place}) are not read; --vocab-columns says which to read", is_remark=True)
    is_plain = found.known > 1 or (found.sure and _filled(header) > 1)
    if above and not (is_plain and (found.row == 1 or _is_set_apart(top, found.row))):
        skipped = above[0][0] if len(above) == 1 else f"{above[0][0]} to {above[-1][0]}"
        source.warn(f"{place} is the header, and what is above it ({skipped}) is skipped; put any terms below it")
    below = (row for row in itertools.chain(top[found.row + 1 :], rows) if row[1] != header or len(header) == 1)
    return ((place, SheetRow(found.fields, cells)) for place, cells in below if source.selection.chooses(header, cells))


def _without_header(rows: Rows, source: ListFile) -> Entries:
    """Rows of a single term, unless the user has numbered the columns."""
    numbered = [source.headings.numbered.get(number) for number in range(1, MAX_COLUMNS + 1)]
    for index, (place, cells) in enumerate(rows):
        filled = [cell for cell in cells if cell]
        if len(filled) == 2 and pasted.MARKER.fullmatch(f"{filled[0]}\t") and isinstance(filled[1], str):
            filled = ["\t".join(filled)]  # a bullet or a number in a column of its own
        if len(filled) > 1 and "written" not in numbered:
            raise VocabularyError(
                f"{_NO_HEADER}, and {place} has several cells, {filled[:4]}; say which is which, as in "
                "--vocab-columns written=HEADING,readings=HEADING (or their numbers), or name another tool's "
                "--vocab-format"
            )
        row = SheetRow(numbered, cells) if "written" in numbered else SheetRow(["written"], filled)
        if index == 0:
            source.warn(f"{_NO_HEADER}, so every row is a term, starting with {row.cell('written')!r}")
        yield place, row


def _as_meant(entries: Entries, source: ListFile) -> Entries:
    """The rows, without a last one of totals, and without the bullets or running numbers of their written forms."""
    rows: list[tuple[str, SheetRow]] = list(itertools.islice(entries, MAX_TERMS + 2))
    if len(rows) > 1 and is_totals(rows[-1][1].cells):
        source.warn(f"{rows.pop()[0]} seems to hold totals, so it is skipped; if it is a term, move it up")
    typed = [row.cell("written") for _, row in rows]
    forms = pasted.without_markers(typed)
    for (_, row), before, after in zip(rows, typed, forms, strict=True):
        if after != before:
            row.cells[row.fields.index("written")] = after
    plain = [(place, form) for (place, row), form in zip(rows, forms, strict=True) if not row.cell("readings")]
    for warning in pasted.doubts(plain[: pasted.EXAMINED_LINES], lone=len(rows) == 1 and len(rows[0][1].fields) == 1):
        source.warn(warning)
    return iter(rows)


def _watch_commas(entries: Entries, text: str, source: ListFile) -> Entries:
    """Warns where a term such as "Smith, John" seems to have lost its quotes. Its comma has a space after it."""
    lines = io.StringIO(text, newline=None)
    spaced = {f"line {number}": line for number, line in enumerate(lines, 1) if ", " in line}
    is_habit = any(
        "written" in source.headings.fields(line.split(",")[:MAX_COLUMNS])
        for line in itertools.islice(spaced.values(), 2)
    )
    for place, row in entries:
        written, after = [*row.cells[row.fields.index("written") :], "", ""][:2]
        signs = not is_habit, after[:1].isupper(), len(row.cells) != len(row.fields)
        if written and after[:1].isalpha() and f"{written}, {after}" in spaced.get(place, "") and sum(signs) >= 2:
            role = "a reading of" if after == row.cell("readings") else "no part of"
            source.warn(
                f"in {place}, {after[:60]!r} is {role} {written[:60]!r}; if they are one term, put it in quotes"
            )
        yield place, row


def _is_set_apart(top: Sequence[Row], index: int) -> bool:
    """Whether a row comes after a short title and an empty row."""
    numbers = [int(place.rpartition(" ")[2]) for place, _ in top[index - 1 : index + 1]] if index else []
    return 0 < index <= _TITLE_ROWS and numbers[1] - numbers[0] > 1


def _is_preamble(cells: Sequence[Any]) -> bool:
    """Whether a row is one that a program writes above the header."""
    return str(cells[0]).startswith(("# ", "sep="))


def _filled(cells: Sequence[Any]) -> int:
    return sum(map(bool, cells))


def _top(rows: Iterable[Row]) -> list[Row]:
    return list(itertools.islice(rows, _HEADER_ROWS))


def _width(rows: Iterable[Row]) -> int:
    return max((len(cells) for _, cells in rows), default=0)
