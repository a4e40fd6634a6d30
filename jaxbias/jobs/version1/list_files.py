"""Reads a list as version 1 did, in the formats that are read otherwise today."""

import contextlib
import csv
import io
import json
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxbias.io.text_files import decode_text
from jaxbias.vocabulary.lists import read_lists
from jaxbias.vocabulary.term import Term

Grid = list[list[str]]

_TYPOGRAPHY = str.maketrans("’‘´\u2010\u2011", "'''--", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff")
_FOLDED = str.maketrans("-‐‑’‘ʼøłđħı", "   '''oldhi") | {code + 0x60: code for code in range(ord("ぁ"), ord("ゖ") + 1)}
_FIELDS = {"written": "written", "writtenform": "written", "reading": "readings", "weight": "weight"}
_CASELESS_TERMS = 20


def read_literally(paths: Iterable[str], format: str | None, encoding: str, *, keep_capitals: bool) -> list[Term]:
    """Every line is a term, bullet and all, and a sheet has three headings."""
    merged: dict[str, Term] = {}
    for path in map(Path, paths):
        try:
            terms = list(_terms(path, format or path.suffix.lower()[1:], encoding))
        except Exception:  # version 1 refused such a file, so no job was made with it
            return []
        cased = {term.written for term in terms if term.written.lower() != term.written.upper()}
        caseless = not keep_capitals and len(cased) >= _CASELESS_TERMS and all(map(str.isupper, cased))
        for term in terms:
            written = term.written.replace("İ", "i").lower() if caseless else term.written
            first = merged.get(fold(written), Term(written))
            merged[fold(written)] = Term(
                first.written if written == first.written.lower() else written,
                [*first.readings, *term.readings],
                first.weight if term.weight is None else term.weight,
            )
    return list(merged.values())


def fold(text: str) -> str:
    unaccented = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text.casefold()))
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", unaccented).translate(_FOLDED))


def _terms(path: Path, format: str, encoding: str) -> Iterator[Term]:
    if format in ("xlsx", "xlsm"):
        import openpyxl  # slow to import

        sheets = [
            [[str("" if cell is None else cell).translate(_TYPOGRAPHY).strip() for cell in row] for row in sheet.values]
            for sheet in openpyxl.load_workbook(path, data_only=True)
            if sheet.sheet_state == "visible"
        ]
        headed = [grid for grid in sheets if _header([grid])]
        return (term for grid in headed or sheets[:1] for term in _sheet([grid], grid))
    text = re.sub(r"(?m)^```\w*", "", decode_text(path.read_bytes(), encoding)).translate(_TYPOGRAPHY)
    lines = list(io.StringIO(text, newline=None))
    if format in ("csv", "tsv"):
        grids = [
            [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=mark, skipinitialspace=True)]
            for mark in "\x1f,;\t"
        ]
        return _sheet(grids, grids[1 if format == "csv" else 3])
    if format in ("assemblyai", "google"):
        return iter(_of_vendor(text, format))
    return _sheet([], [[line.strip()] for line in lines])


def _of_vendor(text: str, format: str) -> list[Term]:
    """It did not see the name of Google's classes, and took any other key of AssemblyAI's for a term with readings."""

    def as_seen(found: dict[str, Any]) -> dict[str, Any]:
        unseen = ("name",) if format == "google" else ("keyterms_prompt", "word_boost")
        return {key: value for key, value in found.items() if key not in unseen}

    seen = json.loads(text, object_hook=as_seen)
    if format == "assemblyai" and '"custom_spelling"' not in text:
        seen = [{"to": written, "from": readings} for written, readings in json.loads(text).items()]
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_text(json.dumps(seen))
        return read_lists(file.name, format=format, keep_capitals=True).terms


def _header(grids: list[Grid]) -> tuple[Grid, int] | None:
    """The grid with the fullest header, and that row's place."""
    headers = [(grid, at) for grid in grids for at, row in enumerate(grid[:30]) if "written" in _fields(row)]
    return max(headers, key=lambda header: sum(map(bool, _fields(header[0][header[1]]))), default=None)


def _sheet(grids: list[Grid], unheaded: Grid) -> Iterator[Term]:
    """`grids` are the ways to cut the file into cells. If none has a header, each row of `unheaded` is a term."""
    fields, rows = ["written"], [list(filter(None, row)) for row in unheaded]
    if header := _header(grids):
        grid, at = header
        fields, rows = _fields(grid[at]), [row for row in grid[at + 1 :] if row != grid[at] or len(row) == 1]
    for row in rows:
        cells = {name: [cell for field, cell in zip(fields, row, strict=False) if field == name] for name in fields}
        readings = filter(None, map(str.strip, re.split(r"[|\n]", "|".join(cells.get("readings", ())))))
        weight = "".join(cells.get("weight", ())).replace(",", ".").replace("−", "-")
        with contextlib.suppress(ValueError):  # a bad row was skipped
            if not any(row[len(fields) :]):
                yield Term("".join(cells["written"]), list(readings), float(weight) if weight else None)


def _fields(row: list[str]) -> list[str]:
    return [_FIELDS.get(re.sub(r"\(.*|[\W\d_]", "", cell[:40].lower()).removesuffix("s"), "") for cell in row]
