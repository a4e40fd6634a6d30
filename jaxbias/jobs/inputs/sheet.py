"""Manifests with columns, as spreadsheets, pandas and Common Voice write them. Each row becomes a line of JSON."""

import csv
import io
import itertools
import json
import logging
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from jaxbias.errors import ManifestError
from jaxbias.io import storage
from jaxbias.vocabulary.lists.totals import is_totals

SUFFIXES = (".csv", ".tsv")

# The headings that may stand for each field, best first, without their case, spaces and marks.
_HEADINGS = {
    "audio_filepath": "audiofilepath audiopath audiofile audiourl filepath path wavfilename filename file url audio "
    "wav recording",
    "text": "text sentence transcript transcription reference",
    "offset": "offset",
    "duration": "duration",
    "terms": "terms",
    "language": "language",
}
_COMMON_VOICE = {"client_id", "path", "sentence"}
_THOUSANDS = re.compile(r",\d{3}")  # "1,200" may be either, unless semicolons part the cells
_TITLE_LINES = 30  # the header is among this many
_UNKNOWN = ("na", "n/a", "#n/a", "nan", "null")

logger = logging.getLogger(__name__)


class _Header(NamedTuple):
    """`number` is its line's, and `columns` has the place of each field that some heading stands for."""

    number: int
    line: str
    separator: str
    cells: list[str]
    columns: dict[str, int]


def lines(text: str, name: str, folder: str) -> list[tuple[int, str]]:
    """Each row's line number and object. `folder` is the manifest's, with a slash at its end."""
    header = _find_header(text)
    is_common_voice = header.separator == "\t" and _COMMON_VOICE.issubset(header.cells)
    clips = "clips/" if is_common_voice and (storage.is_web(folder) or storage.exists(f"{folder}clips")) else ""
    # Common Voice's sentences have lone quotation marks, unless a spreadsheet has quoted every cell since.
    quoted, found = not is_common_voice or '"' in header.line, []
    rows = list(_rows(text, header, quoted=quoted))
    if rows and is_totals(rows[-1][1]):
        logger.warning("%s: line %d holds totals and no recording, so it is skipped", name, rows.pop()[0])
    for number, cells in rows:
        if any(cells[len(header.cells) :]):
            raise ManifestError(
                f"line {number} has more cells than the header's {len(header.cells)}; "
                "give each column a heading, and put quotes around a cell that holds the separator"
            )
        fields = _fields(header, cells + [""] * (len(header.cells) - len(cells)))
        if clips and "/" not in fields["audio_filepath"]:
            fields["audio_filepath"] = clips + fields["audio_filepath"]
        found.append((number, json.dumps(fields)))
    return found


def _find_header(text: str) -> _Header:
    headers = []
    for number, line in enumerate(itertools.islice(io.StringIO(text, newline=None), _TITLE_LINES), 1):
        for separator in ",;\t":
            cells = [cell.strip().strip('"') for cell in _cells(line, separator)]
            keys = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
            columns = {
                field: keys.index(key)
                for field, headings in _HEADINGS.items()
                if (key := next((heading for heading in headings.split() if heading in keys), None))
            }
            if "audio_filepath" in columns:
                headers.append(_Header(number, line, separator, cells, columns))
    if not headers:
        raise ManifestError(
            "no column names the recordings; head it 'audio_filepath' or 'path', or give a list of terms to --vocab"
        )
    return max(headers, key=lambda header: (len(header.columns), len(header.cells)))


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def _rows(text: str, header: _Header, *, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    """The filled rows below the header. The header of a second, pasted table is left out."""
    body = itertools.islice(io.StringIO(text, newline=None), header.number, None)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(body, delimiter=header.separator, quoting=quoting, skipinitialspace=True, strict=True)
    number = header.number + 1
    try:
        for row in reader:
            if any(cells := [cell.lstrip("\ufeff").strip() for cell in row]) and cells != header.cells:
                yield number, cells
            number = header.number + reader.line_num + 1
    except csv.Error as error:
        raise ManifestError(f"line {number} is not valid CSV ({error}); check its quotation marks") from None


def _fields(header: _Header, cells: list[str]) -> dict[str, Any]:
    """The fields that jaxbias reads, under its own names, and then the other columns as text."""
    fields: dict[str, Any] = {field: cells[column] for field, column in header.columns.items()}
    for field in fields.keys() & {"offset", "duration"}:
        is_decimal = header.separator == ";" or not _THOUSANDS.search(fields[field])
        fields[field] = _number(fields[field], decimal_comma=is_decimal)
    if not fields.get("offset") and str(fields.get("duration")).lower() in _UNKNOWN:
        fields["duration"] = None  # a whole file needs no length, but a span must say where it starts and ends
    if "terms" in fields:
        fields["terms"] = [term.strip() for term in re.split(r"[|\n]", fields["terms"]) if term.strip()]
    others = zip(header.cells, cells, strict=False)
    return fields | {heading: cell for heading, cell in others if heading and heading.lower() not in fields}


def _number(cell: str, *, decimal_comma: bool) -> float | str | None:
    """A cell that is no number stays text, which the manifest's reader refuses by its line."""
    try:
        number = float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        return cell or None
    return cell if math.isnan(number) else number
