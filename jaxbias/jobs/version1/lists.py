"""Whether a list is the one that a job of version 1 was made with.

Such a job holds only a fingerprint of the terms that it used. It skipped some terms that can be written today, and
took bullets, glosses and unknown headings for parts of terms. So the list is read again as it was read then, and the
fingerprint decides. A wrong guess can only refuse the right list; it cannot let another pass.
"""

import contextlib
import csv
import dataclasses
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jaxbias.errors import InputError
from jaxbias.io.text_files import decode_text
from jaxbias.tables import Progressive, VocabTables, compile_vocabulary
from jaxbias.vocabulary.term import Term

_SETTING = re.compile(r"([\d,]+) terms \((\w+)\)")
_TYPOGRAPHY = str.maketrans("’‘´\u2010\u2011", "'''--", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff")
_FOLDED = str.maketrans("-‐‑’‘ʼøłđħı", "   '''oldhi") | {code + 0x60: code for code in range(ord("ぁ"), ord("ゖ") + 1)}
_SAYABLE = set('0123456789&.,:;!?/_()[]"“”«»®™–—')  # an automatic reading might do without these
_FIELDS = {"written": "written", "writtenform": "written", "reading": "readings", "weight": "weight"}
_CASELESS_TERMS = 20
_MOST_GUESSES = 500


def is_same_list(setting: str, tables: VocabTables, rule: str | Progressive, sources: Iterable[Sequence[Term]]) -> bool:
    """`setting` is the job's --vocab, and `sources` are the ways to read the list that `tables` were compiled from."""
    if not (stored := _SETTING.fullmatch(setting)):
        return False
    if _fingerprint(tables, tables.terms).startswith(stored[2]):
        return True
    count = int(stored[1].replace(",", ""))
    chars = set(_fold(b"".join(text + b" " for text in tables.tokenizer.texts).decode(errors="surrogateescape")))
    for source in sources:
        for terms in itertools.islice(_usable(source, count, chars), _MOST_GUESSES):
            with contextlib.suppress(InputError):
                if tables.rule != "spelling":  # the fingerprint covers these rules' tokens too
                    tables = compile_vocabulary(terms, tables.tokenizer, rule=rule, language=tables.language)
                if _fingerprint(tables, terms).startswith(stored[2]):
                    return True
    return False


def read_literally(paths: Iterable[str], encoding: str, *, keep_capitals: bool) -> list[Term]:
    """Text lists and CSV files as version 1 read them: every line is a term, and three headings are known."""
    merged: dict[str, Term] = {}
    for path in map(Path, paths):
        try:
            text = re.sub(r"(?m)^```\w*", "", decode_text(path.read_bytes(), encoding)).translate(_TYPOGRAPHY)
            terms = list(_terms(text, path.suffix.lower()))
        except (OSError, InputError, csv.Error):
            return []
        cased = {term.written for term in terms if term.written.lower() != term.written.upper()}
        caseless = not keep_capitals and len(cased) >= _CASELESS_TERMS and all(map(str.isupper, cased))
        for term in terms:
            written = term.written.replace("İ", "i").lower() if caseless else term.written
            first = merged.get(_fold(written), Term(written))
            merged[_fold(written)] = Term(
                first.written if written == first.written.lower() else written,
                [*first.readings, *term.readings],
                first.weight if term.weight is None else term.weight,
            )
    return list(merged.values())


def _terms(text: str, suffix: str) -> Iterator[Term]:
    lines = list(io.StringIO(text, newline=None))
    fields, rows = ["written"], [[line.strip()] for line in lines]
    if suffix in (".csv", ".tsv"):
        grids = [
            [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=mark, skipinitialspace=True)]
            for mark in "\x1f,;\t"
        ]
        headers = [(grid, at) for grid in grids for at, row in enumerate(grid[:30]) if "written" in _fields(row)]
        rows = [list(filter(None, row)) for row in grids[1 if suffix == ".csv" else 3]]
        if headers:
            grid, at = max(headers, key=lambda header: sum(map(bool, _fields(header[0][header[1]]))))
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


def _usable(terms: Sequence[Term], count: int, chars: set[str]) -> Iterator[list[Term]]:
    """Each choice of `count` terms that version 1 may have kept, if its model could write `chars`."""
    kept, doubtful, typed = list[Term](), [], set[str]()
    for term in terms:
        forms = [_fold(form).strip() for form in (term.written, *term.readings)]
        lacking = [{char for char in form if not _can_write(char, chars)} for form in forms]
        if all(lacking) and not lacking[0] <= _SAYABLE:
            continue
        if all(lacking) or not typed.isdisjoint(forms):
            doubtful.append(len(kept))
        kept.append(term)
        typed.update(forms)
    for dropped in map(set, itertools.combinations(doubtful, len(kept) - count) if len(kept) >= count else ()):
        yield [term for place, term in enumerate(kept) if place not in dropped]


def _can_write(char: str, chars: set[str]) -> bool:
    return char in chars or chars.issuperset(chr(0xDC00 + byte) for byte in char.encode())


def _fold(text: str) -> str:
    unaccented = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text.casefold()))
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", unaccented).translate(_FOLDED))


def _fingerprint(tables: VocabTables, terms: Sequence[Term]) -> str:
    return dataclasses.replace(tables, terms=tuple(Term(t.written, t.readings, t.weight) for t in terms)).fingerprint
