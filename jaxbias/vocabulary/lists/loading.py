"""Hands each list file to the reader for its format."""

import dataclasses
import itertools
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jaxbias.errors import InputError, VocabularyError
from jaxbias.vocabulary.lists import other_tools, pasted, plain, services, sheets
from jaxbias.vocabulary.lists.entries import TOO_MANY, Entries, ListFile, json_entries, lines, term_from_json
from jaxbias.vocabulary.lists.headings import USUAL, Columns, headings_for
from jaxbias.vocabulary.lists.listing import Finding, Listing
from jaxbias.vocabulary.lists.selection import Selection, Where
from jaxbias.vocabulary.term import MAX_TERMS, Term

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Placed = list[tuple[str, Term]]  # each term after its file and line

_MAX_BYTES = 50_000_000
_CASELESS_TERMS = 20  # a file of this many terms, all in capitals, says nothing about case
_PROSE_SAMPLE = 100_000  # characters
_REFUSALS = {  # by the suffix
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "{suffix} files cannot be read; save it as .csv or .xlsx"),
    **dict.fromkeys(
        (".doc", ".odt", ".pages", ".rtf", ".ppt", ".odp", ".key"),
        "{suffix} files cannot be read; save a list as .txt, or a document as .pdf, in which "
        "`jaxbias terms DOC -o terms.csv` finds the terms",
    ),
    **dict.fromkeys(
        (".pdf", ".docx", ".docm", ".pptx", ".pptm", ".html", ".htm", ".xhtml"),
        "it is a document; `jaxbias terms {path} -o terms.csv` finds the terms in it. If it is a list, save it as .txt",
    ),
}

# How each format is cut into entries, and how an entry becomes a term (None if it holds none).
_READERS: dict[str, tuple[Callable[[ListFile], Entries], Callable[[Any], Term | None]]] = {
    "text": (plain.plain_lines, Term),
    "csv": (sheets.csv_entries, sheets.row_term),
    "tsv": (sheets.tsv_entries, sheets.row_term),
    "xlsx": (sheets.xlsx_entries, sheets.row_term),
    "json": (json_entries, term_from_json),
    "nemo": (lines, Term),
    "nemo-ctc": (lines, other_tools.nemo_ctc_term),
    "sherpa-onnx": (lines, other_tools.sherpa_term),
    "wenet": (lines, Term),
    "funasr": (other_tools.funasr_entries, other_tools.funasr_term),
    "aws": (services.aws_entries, services.aws_term),
    "google": (services.google_entries, services.google_term),
    "speechmatics": (services.speechmatics_entries, services.speechmatics_term),
    "deepgram": (services.deepgram_entries, services.deepgram_term),
    "assemblyai": (services.assemblyai_entries, services.assemblyai_term),
    "fluidaudio": (other_tools.fluidaudio_entries, other_tools.fluidaudio_term),
}
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx", ".json": "json"}
FORMATS = tuple(_READERS)


def load_vocabulary(
    path: Paths,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    keep_capitals: bool = False,
    columns: Columns | None = None,
    where: Where | None = None,
) -> list[Term]:
    """Reads a list of terms, or several. Repeated terms are merged, and doubtful ones are logged as warnings.

    Args:
        path: a file, or a sequence of files.
        format: one of `FORMATS`. By default .csv, .tsv, .xlsx and .json files are read as such, and others as text.
        encoding: of text files.
        keep_capitals: write terms as typed even if a file has 20 or more, all in capitals. By default such a file
            loads in lower case, which keeps the model's case.
        columns: the headings of a sheet that has unusual ones, such as {"written": "Begriff", "readings":
            ["Klang", "Aussprache"]}. For a sheet with no header, the columns' numbers, from 1.
        where: takes only the rows of a sheet that have these cells, such as {"Client": ["Acme", "all"]}.
    """
    listing = read_lists(
        path, format=format, encoding=encoding, keep_capitals=keep_capitals, columns=columns, where=where
    )
    listing.report(strict=True)
    return listing.terms


def read_lists(
    path: Paths,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    keep_capitals: bool = False,
    columns: Columns | None = None,
    where: Where | None = None,
    may_choose_none: bool = False,
) -> Listing:
    """Like `load_vocabulary`, but goes on past a bad entry. Only a file that cannot be read at all raises.

    So does a `where` that no row meets, unless it `may_choose_none`.
    """
    if format is not None and format not in FORMATS:
        raise VocabularyError(f"the list format is {format!r}; give one of {', '.join(FORMATS)}")
    headings, selection = headings_for(columns) if columns else USUAL, Selection(where)
    placed: Placed = []
    findings: list[Finding] = []
    for file in map(Path, [path] if isinstance(path, str | os.PathLike) else path):
        try:
            source = ListFile(str(file), _read_bytes(file, format), encoding, headings, selection, findings)
            found = _read_file(source, format)
        except InputError as error:
            raise VocabularyError(f"{file}: {error}") from None
        placed += found if keep_capitals else _drop_capitals(found, file, findings)
    if not may_choose_none:
        selection.check()
    listing = Listing.merge(placed, findings)
    if len(listing.terms) > MAX_TERMS:
        raise VocabularyError(f"together the lists pass the limit of {MAX_TERMS:,} terms; shorten them")
    return listing


def _read_file(source: ListFile, format: str | None) -> Placed:
    path, suffix, findings = source.name, Path(source.name).suffix.lower(), source.findings
    if format is None and suffix not in _SUFFIXES and pasted.is_prose(source.text()[:_PROSE_SAMPLE]):
        raise VocabularyError(
            f"it holds prose, not a term on each line; `jaxbias terms {shlex.quote(path)} -o terms.csv` finds "
            "the terms in it. To use each line as a term, give --vocab-format text"
        )
    cut, parse = _READERS[format or _SUFFIXES.get(suffix, "text")]
    entries = list(itertools.islice(cut(source), MAX_TERMS + 1))
    if len(entries) > MAX_TERMS:
        raise VocabularyError(TOO_MANY)
    if not entries:
        source.warn("it holds no terms")
    found = []
    for place, entry in entries:
        try:
            if term := parse(entry):
                found.append((f"{path}, {place}", term))
        except VocabularyError as error:
            findings.append(Finding(f"{path}, {place}", str(error), is_error=True))
    findings += [*_joined_readings(found), *_marked_up(found)]
    return found


def _joined_readings(found: Placed) -> Iterator[Finding]:
    """Readings that look like several, typed with the wrong separator."""
    for place, term in found:
        for reading in term.readings:
            if any(mark in reading and mark not in term.written for mark in ",;"):
                yield Finding(place, f"{reading!r} is read as one reading; in a cell, put | between several")


def _marked_up(found: Placed) -> Iterator[Finding]:
    """Terms that were copied from a page or a chat together with their formatting."""
    for place, term in found:
        if mark := pasted.MARKUP.search(term.written):
            yield Finding(place, f"{term.written!r} would be written with its {mark[0]!r}; remove the formatting")


def _read_bytes(path: Path, format: str | None) -> bytes:
    if format is None and (suffix := path.suffix.lower()) in _REFUSALS:
        raise VocabularyError(_REFUSALS[suffix].format(suffix=suffix, path=shlex.quote(str(path))))
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise VocabularyError(f"cannot read the list ({error.strerror}); check the path") from None
    if len(data) > _MAX_BYTES:
        raise VocabularyError(f"it passes the limit of {_MAX_BYTES // 10**6} MB for a list; check that it is one")
    return data


def _drop_capitals(found: Placed, path: Path, findings: list[Finding]) -> Placed:
    """`found`, in lower case if its capitals say nothing."""
    cased = {term.written for _, term in found if term.written.lower() != term.written.upper()}
    if len(cased) < _CASELESS_TERMS or not all(map(str.isupper, cased)):
        return found
    findings.append(Finding(str(path), "it is all in capitals, so the model's case stays; --keep-capitals writes them"))
    return [(place, dataclasses.replace(term, written=_lower(term.written))) for place, term in found]


def _lower(written: str) -> str:
    return written.replace("İ", "i").lower()  # `lower` alone makes two characters of it
