"""The cells of an .xlsx file, as they are shown."""

import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists.entries import MAX_COLUMNS, Row, as_typed

_MAX_UNPACKED_BYTES = 200_000_000


def read_workbook(data: bytes, most_rows: int) -> dict[str, list[Row]]:
    """The filled rows of each visible sheet that has any."""
    import openpyxl  # slow to import

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no terms
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {
                sheet.title: list(itertools.islice(_sheet_rows(sheet), most_rows))
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible"
            }
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise VocabularyError(f"it cannot be read as a workbook ({error}); save it again as .xlsx or .csv") from None
    return {name: rows for name, rows in sheets.items() if rows}


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record too small a size, which would hide rows
    for number, row in enumerate(itertools.islice(sheet.iter_rows(), 2**20), 1):  # Excel's own limit
        if any(cells := [_shown(cell) for cell in row[:MAX_COLUMNS]]):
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
    return as_typed(str(cell.value))
