"""Lists with columns: CSV, TSV and xlsx."""

import csv
import dataclasses
import io
import itertools
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists.entries import TOO_MANY, Entries, ListFile, field_of, make_term, tidy
from jaxbias.vocabulary.term import MAX_TERMS, Term

Rows = Iterator[tuple[str, list[Any]]]  # each row's place and its cells
FieldOf = Callable[[str], str | None]  # the field that a heading names; a header must have "written"

_HEADER_ROWS = 30  # the header is among this many rows that are not empty
_MAX_COLUMNS = 256
_MAX_UNPACKED_BYTES = 200_000_000
_NO_HEADER = "no row has the heading 'written'"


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


def row_term(row: SheetRow) -> Term | None:
    values = row.value("written"), "|".join(row.values("readings")), row.value("weight"), "|".join(row.values("never"))
    return make_term(*values) if any(values) else None


def csv_entries(source: ListFile, separators: str = ",;\t") -> Entries:
    """The header tells the separator. With no header, a row that any of `separators` parts is refused."""
    text = source.text()
    if separator := find_separator(text, field_of):
        return under_header(csv_rows(text, separator), field_of, source)
    separator = max(separators, key=lambda candidate: _width(_top(csv_rows(text, candidate, strict=False))))
    return _without_header(csv_rows(text, separator), source)


def tsv_entries(source: ListFile) -> Entries:
    return csv_entries(source, "\t")


def xlsx_entries(source: ListFile) -> Entries:
    """The rows of every visible sheet that has a header, or else those of the first sheet."""
    sheets = _read_workbook(source.data)
    headed = [name for name, rows in sheets.items() if _header(_top(rows), field_of)]
    used = headed or list(sheets)[:1]
    if skipped := [name for name in sheets if name not in used]:
        source.warn(f"{_NO_HEADER} in the sheets {skipped}, so they are left out")
    for name in used:
        rows = iter(sheets[name])
        yield from under_header(rows, field_of, source) if headed else _without_header(rows, source)


def find_separator(text: str, field_of: FieldOf) -> str | None:
    """The separator under which `text` has a header. The first, which no one types, keeps a lone column whole."""
    headers = {mark: _header(_top(csv_rows(text, mark, strict=False)), field_of) for mark in "\x1f,;\t"}
    separator = max(headers, key=lambda mark: _fullness(headers[mark]))
    return separator if headers[separator] else None


def csv_rows(text: str, separator: str, *, strict: bool = True) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if len(cells) > MAX_TERMS:
                raise VocabularyError(TOO_MANY)
            if any(cells := [tidy(cell) for cell in cells]):
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise VocabularyError(f"line {line} is not valid CSV ({error}); check its quotation marks") from None


def under_header(rows: Rows, field_of: FieldOf, source: ListFile) -> Entries:
    """The rows below the header. A title above it is skipped, and so is the header of a second, pasted table."""
    place, header = next(row for row in rows if _header([row], field_of))
    fields = _header([(place, header)], field_of)
    for field in fields:
        if field not in (None, "readings", "never") and fields.count(field) > 1:
            raise VocabularyError(f"{place} has two columns for {field!r}; rename or remove one")
    if others := [str(heading)[:40] for heading, field in zip(header, fields, strict=False) if heading and not field]:
        source.warn(f"the columns {others} ({place}) are not read")
    return ((place, SheetRow(fields, cells)) for place, cells in rows if cells != header or len(header) == 1)


def _without_header(rows: Rows, source: ListFile) -> Entries:
    for index, (place, cells) in enumerate(rows):
        filled = [cell for cell in cells if cell]
        if len(filled) > 1:
            raise VocabularyError(
                f"{_NO_HEADER}, and {place} has several cells, {filled[:4]}; "
                "head the columns 'written', 'readings' and 'weight', or name another tool's --vocab-format"
            )
        if index == 0:
            source.warn(f"{_NO_HEADER}, so every row is a term, starting with {filled[0]!r}")
        yield place, SheetRow(["written"], filled)


def _header(rows: Iterable[tuple[str, list[Any]]], field_of: FieldOf) -> list[str | None]:
    """The fields of the fullest header among `rows`; empty if there is none."""
    candidates = ([field_of(str(cell)) for cell in cells[:_MAX_COLUMNS]] for _, cells in rows)
    return max((fields for fields in candidates if "written" in fields), key=_fullness, default=[])


def _fullness(fields: list[str | None]) -> tuple[int, int]:
    return sum(map(bool, fields)), len(fields)


def _top(rows: Iterable[tuple[str, list[Any]]]) -> list[tuple[str, list[Any]]]:
    return list(itertools.islice(rows, _HEADER_ROWS))


def _width(rows: Iterable[tuple[str, list[Any]]]) -> int:
    return max((len(cells) for _, cells in rows), default=0)


def _read_workbook(data: bytes) -> dict[str, list[tuple[str, list[Any]]]]:
    """The filled rows of each visible sheet that has any."""
    import openpyxl  # slow to import

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no terms
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {
                sheet.title: list(itertools.islice(_sheet_rows(sheet), MAX_TERMS + _HEADER_ROWS + 1))
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible"
            }
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise VocabularyError(f"it cannot be read as a workbook ({error}); save it again as .xlsx or .csv") from None
    return {name: rows for name, rows in sheets.items() if rows}


def _sheet_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs record too small a size, which would hide rows
    for number, row in enumerate(itertools.islice(sheet.iter_rows(), 2**20), 1):  # Excel's own limit
        if any(cells := [_shown(cell) for cell in row[:_MAX_COLUMNS]]):
            yield f"sheet {sheet.title!r}, row {number}", cells


def _shown(cell: Any) -> Any:
    """The text that a cell shows. Dates and errors have lost what was typed, and stay objects."""
    if cell.value is None:
        return ""
    if cell.is_date:
        return cell.value
    if cell.data_type == "e":
        return ValueError(cell.value)
    if cell.data_type == "b":
        return str(cell.value).upper()
    if cell.data_type == "n" and set(cell.number_format) == {"0"}:  # 7 shown as 007
        return str(cell.value).zfill(len(cell.number_format))
    return tidy(str(cell.value))
