"""A list that can grow, while its other rows and columns stay as they are."""

import codecs
import csv
import functools
import io
import itertools
import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxbias.errors import VocabularyError
from jaxbias.io import storage
from jaxbias.io.text_files import decode_text
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.lists.entries import as_typed, tidy
from jaxbias.vocabulary.lists.headings import USUAL, Columns, Headings, headings_for
from jaxbias.vocabulary.lists.loading import read_lists
from jaxbias.vocabulary.lists.pasted import without_markers
from jaxbias.vocabulary.lists.selection import Selection, Where
from jaxbias.vocabulary.lists.sheets import csv_rows, find_header, find_separator, headed_sheets
from jaxbias.vocabulary.lists.totals import is_totals
from jaxbias.vocabulary.lists.workbooks import read_workbook
from jaxbias.vocabulary.term import MAX_TERMS, Term
from jaxbias.writers.escaping import csv_cell

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_WORKBOOKS = ".xlsx", ".xlsm"
_NUMBER = re.compile(r"-[\d.]+")  # is no formula
_TOP_ROWS = 30  # the header is among these

logger = logging.getLogger(__name__)


class Fact(NamedTuple):
    """One thing that a list says of a term. `field` is a field of `Term`, and `value` is in it as a cell has it."""

    term: str
    field: str
    value: str

    @property
    def key(self) -> "Fact":
        return Fact(fold(self.term), self.field, fold(self.value))


def facts_of(term: Term) -> list[Fact]:
    weights = [] if term.weight is None else [str(term.weight)]
    fields = {"written": [term.written], "readings": term.readings, "weight": weights, "never": term.never}
    return [Fact(term.written, field, value) for field, values in fields.items() for value in values]


def terms_of(facts: Iterable[Fact]) -> list[Term]:
    """The terms that have just these facts, and their written forms."""
    found: dict[str, dict[str, list[str]]] = {}
    for term, field, value in facts:
        found.setdefault(term, {"written": [], "readings": [], "weight": [], "never": []})[field].append(value)
    return [
        Term(term, fields["readings"], next(map(float, fields["weight"]), None), fields["never"])
        for term, fields in found.items()
    ]


class ListSheet:
    """A .csv or .tsv list, which need not exist yet. Any other list is copied into a .csv file beside it.

    A text file has no place for readings, and a workbook would lose its charts and the values of its formulas.
    Only the rows that `where` chooses count, and new rows get the first of its values.

    Attributes:
        path: where it is saved.
        terms: as they were read.
    """

    def __init__(
        self, path: Path, encoding: str = "utf-8", columns: Columns | None = None, where: Where | None = None
    ) -> None:
        if path.is_dir():
            raise VocabularyError(f"{path} is a folder, and only a list can learn; give a file, such as terms.csv")
        self.path = path if path.suffix.lower() in _SEPARATORS else path.with_suffix(".csv")
        if self.path != path and (self.path.exists() or not path.exists()):
            raise VocabularyError(f"only a .csv or .tsv list can learn, and {path} is neither; give {self.path}")
        source = [path] if path.exists() and path.stat().st_size else []
        read = functools.partial(
            read_lists, source, encoding=encoding, columns=columns, where=where, may_choose_none=True
        )
        listing = read(keep_capitals=True)
        if errors := [finding for finding in listing.findings if finding.is_error]:
            raise VocabularyError(str(errors[0]))
        self.terms, self._headings = listing.terms, headings_for(columns) if columns else USUAL
        self._copied = [] if self.path == path else self.terms
        self._is_in_capitals = read().terms != self.terms
        data = self.path.read_bytes() if self.path.exists() else b""
        text, self._encoding = decode_text(data, encoding), encoding
        if codecs.lookup(encoding).name == "utf-8" and (not data or data.startswith(codecs.BOM_UTF8)):
            self._encoding = "utf-8-sig"  # by which Excel knows UTF-8
        self._line_end = "\n" if "\n" in text and "\r\n" not in text else "\r\n"
        self._separator = _SEPARATORS[self.path.suffix.lower()]
        self._rows, self._top = self._parse(text)
        if self.path != path and path.suffix.lower() in _WORKBOOKS:
            self._rows = _joined_sheets(path, self._headings) or self._rows
        self._selection = Selection(where)
        if missing := self._selection.missing(self._rows[self._top]):
            raise VocabularyError(f"{self.path} lacks the headings {missing}, which --where names; add those columns")

    def _parse(self, text: str) -> tuple[list[list[str]], int]:
        """All the rows, and the header's place among them. A lone column that has none is given one."""
        separator = find_separator(text, self._headings)
        self._separator = separator if separator in (",", ";", "\t") else self._separator
        lines = io.StringIO(text, newline=None)
        rows = list(csv.reader(lines, delimiter=separator or self._separator, skipinitialspace=True))
        top = list(itertools.islice(csv_rows(text, separator), _TOP_ROWS)) if separator else []
        if header := find_header(top, self._headings):
            return rows, [list(map(as_typed, row)) for row in rows].index(top[header.row][1])
        rows = [[cell for cell in row if as_typed(cell)] for row in rows]
        if any(len(row) > 1 for row in rows):
            raise VocabularyError(f"{self.path} needs a header to learn; head its column of terms 'written'")
        return [["written"], *rows], 0

    def save(self, gains: Sequence[Term], losses: Sequence[Fact] = ()) -> None:
        """Takes `losses` out, and adds what each gain has to its row or to a new one. With neither, nothing is written.

        A row that loses its written form goes only if it holds nothing else.
        """
        if not (gains or losses):
            return
        column, header, end = self._column("written"), self._rows[self._top], self._end()
        body = self._rows[self._top + 1 : end]
        headers = [row for row in body if row == header]  # a second, pasted table repeats it
        body = [row for row in body if len(row) > column and row not in headers]
        forms = without_markers([as_typed(row[column]) for row in body])
        for row, form in zip(body, forms, strict=True):
            if form != as_typed(row[column]):  # among new rows that have no bullets, these would be read as typed
                row[column] = csv_cell(form)
        rows = {_key(row[column]): row for row in reversed(body) if self._is_chosen(row)}
        for fact in sorted(losses, key=lambda fact: fact.field == "written"):
            if (lost := rows.get(fact.key.term)) and self._remove(lost, fact):
                self._rows = [row for row in self._rows if row is not lost]
                del rows[fact.key.term]
                end -= 1
        if self._is_in_capitals:  # one small letter would make all its other terms be written in capitals
            logger.warning("%s is all in capitals, so new terms are too, and get the model's case", self.path)
        for term in (*self._copied, *gains):
            if not (row := rows.setdefault(_key(term.written), [])):
                self._rows.insert(end, row)
                end += 1
                chosen = {place: csv_cell(values[0]) for place, values in self._selection.columns(header).items()}
                row += [chosen.get(place, "") for place in range(len(header))]
                self._add(row, "written", [term.written.upper() if self._is_in_capitals else term.written])
            self._add(row, "readings", term.readings)
            self._add(row, "weight", [] if term.weight is None else [str(term.weight)])
            self._add(row, "never", term.never)
        for row in headers:
            row[:] = self._rows[self._top]
        for row in filter(None, self._rows[self._top :]):
            row += [""] * (len(self._rows[self._top]) - len(row))
        self._write()

    def _end(self) -> int:
        """Where new rows go: at the end, but above a row of totals."""
        filled = [place for place, row in enumerate(self._rows) if place > self._top and any(row)]
        return filled[-1] if len(filled) > 1 and is_totals(self._rows[filled[-1]]) else len(self._rows)

    def _is_chosen(self, row: list[str]) -> bool:
        return self._selection.chooses(*([*map(as_typed, cells)] for cells in (self._rows[self._top], row)))

    def _column(self, field: str) -> int:
        """The first for `field`, which is added if there is none."""
        header = self._rows[self._top]
        if field not in self._headings.fields(header):
            header.append(field)
        return self._headings.fields(header).index(field)

    def _add(self, row: list[str], field: str, values: Sequence[str]) -> None:
        cells = [row[place] for place in self._places(row, field)]
        held = {_key(value) for cell in cells for value in cell.split("|")}
        if not (values := [value for value in values if _key(value) not in held]) or (field == "weight" and any(cells)):
            return
        column = self._column(field)
        row += [""] * (column + 1 - len(row))
        cell = "|".join(filter(None, [row[column].strip(), *values]))
        row[column] = csv_cell(cell)

    def _remove(self, row: list[str], fact: Fact) -> bool:
        """Takes `fact` out of its `row`, and says whether the whole row is to go."""
        if fact.field == "written":
            own = {self._column("written"), *self._selection.columns(self._rows[self._top])}
            return not any(cell.strip() for place, cell in enumerate(row) if place not in own)
        for place in self._places(row, fact.field):
            values = row[place].split("|")
            rest = [value for value in values if _key(value.replace(",", ".")) != _key(fact.value.replace(",", "."))]
            row[place] = row[place] if rest == values else csv_cell("|".join(rest))
        return False

    def _places(self, row: list[str], field: str) -> list[int]:
        fields = self._headings.fields(self._rows[self._top])[: len(row)]
        return [place for place, own in enumerate(fields) if own == field]

    def _write(self) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator=self._line_end).writerows(self._rows)
        _replace(self.path, text.getvalue(), self._encoding)


class ListLines:
    """A text list, which need not exist yet. It can gain terms, but not their readings."""

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.path, self._encoding = path, encoding
        source = [path] if path.exists() and path.stat().st_size else []
        self.terms = read_lists(source, encoding=encoding, keep_capitals=True).terms
        self._is_in_capitals = read_lists(source, encoding=encoding).terms != self.terms

    def save(self, gains: Sequence[Term]) -> None:
        if not gains:
            return
        text = self.path.read_bytes().decode(self._encoding) if self.path.exists() else ""
        line_end, lines = "\r\n" if "\r\n" in text else "\n", text.splitlines()
        typed = [tidy(line) for line in lines if tidy(line)]
        if without_markers(typed) != typed:  # among new lines that have no bullets, these would be read as typed
            lines = without_markers(typed)
        lines += [term.written.upper() if self._is_in_capitals else term.written for term in gains]
        _replace(self.path, "".join(line + line_end for line in lines), self._encoding)


def _joined_sheets(path: Path, headings: Headings) -> list[list[str]]:
    """The sheets that a workbook's terms are read from, as one table. Columns with the same heading become one."""
    sheets = read_workbook(path.read_bytes(), MAX_TERMS + _TOP_ROWS)
    columns: dict[tuple[str, int], str] = {}
    rows = []
    for name, header in headed_sheets(sheets, headings).items():
        top, *body = ([str(cell) for cell in cells] for _, cells in sheets[name][header.row :])
        names = [field or heading for field, heading in zip(header.fields, top, strict=True)]
        keys = [(own, names[:place].count(own)) for place, own in enumerate(names)]
        columns |= {key: heading for key, heading in zip(keys, top, strict=True) if key not in columns}
        rows += [dict(zip(keys, cells, strict=False)) for cells in body]
    table = [list(columns.values()), *([row.get(key, "") for key in columns] for row in rows)]
    return [[cell if _NUMBER.fullmatch(cell) else csv_cell(cell) for cell in row] for row in table] if columns else []


def _replace(path: Path, text: str, encoding: str) -> None:
    try:
        data = text.encode(encoding)
    except UnicodeError:
        raise VocabularyError(f"{encoding} cannot hold what {path} has learned; save it as UTF-8") from None
    mode = path.stat().st_mode if path.exists() else None
    storage.write(str(path), [data])
    if mode is not None:
        path.chmod(mode)


def _key(cell: str) -> str:
    return fold(as_typed(cell))
