"""The cells of an .xlsx file, as they are shown."""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

from jaxbias.errors import InputError, VocabularyError
from jaxbias.vocabulary.lists.entries import MAX_COLUMNS, Row, as_typed
from jaxbias.vocabulary.office import unpack, visible_sheets

_MOST_MEGABYTES = 200  # of XML


def read_workbook(data: bytes, most_rows: int) -> dict[str, list[Row]]:
    """The filled rows of each visible sheet that has any."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no terms
            visible = visible_sheets(unpack(data, _MOST_MEGABYTES))
            sheets = {sheet.title: list(itertools.islice(_sheet_rows(sheet), most_rows)) for sheet in visible}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise VocabularyError(f"it cannot be read as a workbook ({error}); save it again as .xlsx or .csv") from None
    return {name: rows for name, rows in sheets.items() if rows}


def _sheet_rows(sheet: Any) -> Iterator[Row]:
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
