"""Reads list files in any format, and merges their terms."""

import dataclasses
import itertools
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists import other_tools, sheets
from jaxbias.vocabulary.lists.entries import Entries, Source, items, lines, term_from_json
from jaxbias.vocabulary.term import MAX_TERMS, Term

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MAX_BYTES = 50_000_000
_CASELESS_TERMS = 20  # a file of this many terms, all in capitals, says nothing about case
_UNREADABLE_SUFFIXES = (".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf")

logger = logging.getLogger(__name__)


def _json_entries(source: Source) -> Entries:
    content = source.json()
    return items(content.get("terms") if isinstance(content, dict) else content, "an array of terms")


# How each format is cut into entries, and how an entry becomes a term (None if it holds none).
_READERS: dict[str, tuple[Callable[[Source], Entries], Callable[[Any], Term | None]]] = {
    "text": (other_tools.plain_lines, Term),
    "csv": (sheets.csv_entries, sheets.row_term),
    "tsv": (sheets.csv_entries, sheets.row_term),
    "xlsx": (sheets.xlsx_entries, sheets.row_term),
    "json": (_json_entries, term_from_json),
    "nemo": (lines, Term),
    "nemo-ctc": (lines, other_tools.nemo_ctc_term),
    "sherpa-onnx": (lines, other_tools.sherpa_term),
    "wenet": (lines, Term),
    "funasr": (lines, other_tools.funasr_term),
    "aws": (other_tools.aws_entries, other_tools.aws_term),
    "google": (other_tools.google_entries, other_tools.google_term),
    "speechmatics": (other_tools.speechmatics_entries, other_tools.speechmatics_term),
    "deepgram": (other_tools.deepgram_entries, other_tools.deepgram_term),
    "assemblyai": (other_tools.assemblyai_entries, other_tools.assemblyai_term),
    "fluidaudio": (other_tools.fluidaudio_entries, other_tools.fluidaudio_term),
}
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx", ".json": "json"}
FORMATS = tuple(_READERS)


@dataclasses.dataclass(frozen=True)
class Problem:
    """Something wrong with a list. An error makes an entry or a file unusable; anything else is a warning."""

    place: str
    message: str
    is_error: bool = False

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclasses.dataclass(frozen=True)
class Listing:
    """What some list files hold. `places[i]` is the file and line where `terms[i]` first stands."""

    terms: list[Term]
    places: list[str]
    problems: list[Problem]


def load_vocabulary(
    path: Paths, *, format: str | None = None, encoding: str = "utf-8", keep_capitals: bool = False
) -> list[Term]:
    """Reads a list of terms, or several. Repeated terms are merged, and doubtful ones are logged as warnings.

    Args:
        path: a file, or a sequence of files.
        format: one of `FORMATS`. By default .csv, .tsv, .xlsx and .json files are read as such, and others as text.
        encoding: of text files.
        keep_capitals: write terms as typed even if a file has 20 or more, all in capitals. By default such a file
            loads in lower case, which keeps the model's case.
    """
    listing = read_lists(path, format=format, encoding=encoding, keep_capitals=keep_capitals)
    errors = [problem for problem in listing.problems if problem.is_error]
    for problem in [problem for problem in listing.problems if not problem.is_error][:20]:
        logger.warning("%s", problem)
    if errors:
        more = f" (`jaxbias check` lists all {len(errors)} errors)" if len(errors) > 1 else ""
        raise VocabularyError(f"{errors[0]}{more}")
    return listing.terms


def read_lists(
    path: Paths, *, format: str | None = None, encoding: str = "utf-8", keep_capitals: bool = False
) -> Listing:
    """Like `load_vocabulary`, but goes on past every problem, and returns them."""
    if format is not None and format not in FORMATS:
        raise VocabularyError(f"the list format is {format!r}; give one of {', '.join(FORMATS)}")
    problems: list[Problem] = []
    merged: dict[str, tuple[str, Term]] = {}
    for file in [path] if isinstance(path, str | os.PathLike) else path:
        try:
            found = _read_file(Path(file), format, encoding, problems)
            for place, term in found if keep_capitals else _drop_capitals(found, str(file), problems):
                key = term.written.casefold()
                merged[key] = _merge(*merged[key], place, term, problems) if key in merged else (place, term)
            if len(merged) > MAX_TERMS:
                raise VocabularyError(f"with it the lists pass the limit of {MAX_TERMS:,} terms; shorten them")
        except VocabularyError as error:
            problems.append(Problem(str(file), str(error), is_error=True))
    return Listing([term for _, term in merged.values()], [place for place, _ in merged.values()], problems)


def _read_file(path: Path, format: str | None, encoding: str, problems: list[Problem]) -> list[tuple[str, Term]]:
    """The terms of one file with their places. A bad entry is added to `problems`; a bad file raises."""
    if format is None and path.suffix.lower() in _UNREADABLE_SUFFIXES:
        raise VocabularyError(f"{path.suffix} files cannot be read; save it as .txt, .csv or .xlsx")
    cut, parse = _READERS[format or _SUFFIXES.get(path.suffix.lower(), "text")]
    source = Source(_read_bytes(path), encoding, warn=lambda message: problems.append(Problem(str(path), message)))
    entries = list(itertools.islice(cut(source), MAX_TERMS + 1))
    if len(entries) > MAX_TERMS:
        raise VocabularyError(f"it passes the limit of {MAX_TERMS:,} terms; shorten it")
    if not entries:
        source.warn("it holds no terms")
    found = []
    for place, entry in entries:
        try:
            if term := parse(entry):
                found.append((f"{path}, {place}", term))
        except VocabularyError as error:
            problems.append(Problem(f"{path}, {place}", str(error), is_error=True))
    return found


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise VocabularyError(f"cannot read the list ({error.strerror}); check the path") from None
    if len(data) > _MAX_BYTES:
        raise VocabularyError(f"it passes the limit of {_MAX_BYTES // 10**6} MB for a list; check that it is one")
    return data


def _drop_capitals(found: list[tuple[str, Term]], file: str, problems: list[Problem]) -> list[tuple[str, Term]]:
    """`found`, in lower case if its capitals say nothing."""
    if len(found) < _CASELESS_TERMS or not "".join(term.written for _, term in found).isupper():
        return found
    problems.append(Problem(file, "it is all in capitals, so the model's case stays; --keep-capitals writes them"))
    return [(place, dataclasses.replace(term, written=term.written.lower())) for place, term in found]


def _merge(place: str, term: Term, later_place: str, later: Term, problems: list[Problem]) -> tuple[str, Term]:
    """One term from two that are the same to the search. Readings add up; where they disagree, the later wins."""
    if later == term:
        return place, term
    written = term.written if later.written == term.written.lower() else later.written
    weight = term.weight if later.weight is None else later.weight
    if term.written not in (written, written.lower()):
        problems.append(Problem(later_place, f"{written!r} replaces {term.written!r} ({place}); keep one of them"))
    if term.weight not in (None, weight):
        problems.append(Problem(later_place, f"the weight of {written!r} replaces {term.weight:g} ({place})"))
    return place, Term(written, [*term.readings, *later.readings], weight)
