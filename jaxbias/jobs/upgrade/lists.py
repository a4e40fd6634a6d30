"""Computes the digest that version 1 would have stored for a list, which is all that its jobs know of theirs.

It took bullets, glosses and unusual headings for terms or parts of them, and skipped terms such as C#.
"""

import contextlib
import csv
import dataclasses
import io
import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxbias.io.text_files import decode_text
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.state.settings import Settings
from jaxbias.tables import compile_vocabulary
from jaxbias.tables.alphabet import alphabet_of
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.lists import read_lists
from jaxbias.vocabulary.readings import word_readings
from jaxbias.vocabulary.term import Term

Grid = list[list[str]]

_TYPOGRAPHY = str.maketrans("’‘´\u2010\u2011", "'''--", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff")
_FIELDS = {"written": "written", "writtenform": "written", "reading": "readings", "weight": "weight"}
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx", ".json": "json"}
_CASELESS_TERMS = 20
_UNSAID_NUMBER = re.compile(r"^[Aa][ -]?[0-9][0-9.,]*$|[0-9]s\b")  # it had no words for A10 or 1990s


def earlier_wording(
    header: Mapping[str, Any], options: JobOptions, paths: Sequence[str], format: str | None, **reading: Any
) -> Settings:
    """The setting --vocab as version 1 had it for the lists at `paths`, if the plan with this `header` still needs it.

    The run then stores today's wording, so this is computed once. `reading` goes on to `read_as_then`.
    """
    if not (header.get("list_version") == 1 and (tables := options.tables)):
        return {}
    try:
        terms = usable_then(read_as_then(paths, format, **reading), tables.tokenizer)
        if tables.rule != "spelling":  # the digest covers these rules' tokens too
            tables = compile_vocabulary(terms, tables.tokenizer, rule=options.rule, language=tables.language)
    except Exception:  # version 1 refused such a list, so no job was made with it
        return {}
    then = dataclasses.replace(options, tables=dataclasses.replace(tables, terms=tuple(terms)))
    return {"--vocab": then.settings()["--vocab"]}


def read_as_then(paths: Sequence[str], format: str | None, *, encoding: str, keep_capitals: bool) -> list[Term]:
    """Every line is a term, bullet and all, and a sheet has three headings."""
    merged: dict[str, Term] = {}
    for path in map(Path, paths):
        terms = list(_terms(path, format or _SUFFIXES.get(path.suffix.lower(), "text"), encoding))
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


def usable_then(terms: Sequence[Term], tokenizer: Tokenizer) -> list[Term]:
    """Those that the model can write with no symbol named, and that share no typed form with an earlier one."""
    usable, typed, can_write = [], set[str](), alphabet_of(tokenizer).can_write
    for term in terms:
        forms = [term.written, *term.readings]
        claims = {fold(form).strip() for form in forms if form == _spoken(form)}
        forms += [] if _UNSAID_NUMBER.search(term.written) else word_readings(term.written)
        keys = (fold(_spoken(form)).strip() for form in forms)
        if typed.isdisjoint(claims) and any(key and can_write(key) for key in keys):
            usable.append(term)
            typed |= claims - {""}
    return usable


def _spoken(form: str) -> str:
    return form.rstrip(".!?,;: ") or form


def _terms(path: Path, format: str, encoding: str) -> Iterator[Term]:
    if format == "xlsx":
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
        widest = max(grids[1:], key=lambda grid: max(map(len, grid[:30]), default=0))
        return _sheet(grids, widest if format == "csv" else grids[3])
    if format in ("json", "assemblyai", "google"):
        return iter(_of_json(text, format))
    if format in ("text", "nemo", "wenet"):
        return _sheet([], [[line.strip()] for line in lines])
    return iter(read_lists(path, format=format, encoding=encoding, keep_capitals=True).terms)


def _of_json(text: str, format: str) -> list[Term]:
    """It knew few keys, missed the names of Google's classes, and took AssemblyAI's other keys for terms."""

    def as_seen(found: dict[str, Any]) -> dict[str, Any]:
        if format == "json":
            return {key: found[key] for key in found if any(_fields([key])) or key.strip().lower() == "terms"}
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
    elif any(len(row) > 1 for row in rows):
        raise ValueError("several columns need a header")
    for row in rows:
        cells = {name: [cell for field, cell in zip(fields, row, strict=False) if field == name] for name in fields}
        readings = filter(None, map(str.strip, re.split(r"[|\n]", "|".join(cells.get("readings", ())))))
        weight = "".join(cells.get("weight", ())).replace(",", ".").replace("−", "-")
        with contextlib.suppress(ValueError):  # a bad row was skipped
            if not any(row[len(fields) :]):
                yield Term("".join(cells["written"]), list(readings), float(weight) if weight else None)


def _fields(row: list[str]) -> list[str]:
    return [_FIELDS.get(re.sub(r"\(.*|[\W\d_]", "", cell[:40].lower()).removesuffix("s"), "") for cell in row]
