"""From the tables that a caller gives to the `Bias` of a batch."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxbias.engine.options import Request
from jaxbias.errors import InputError
from jaxbias.search import Bias
from jaxbias.tables import VocabTables, device
from jaxbias.tables.strength import size_factor
from jaxbias.tokenizers import Tokenizer


def tokenizer_of(given: Any) -> Tokenizer | None:
    """The tokenizer of one list or of several, once they are known to be tables that share one."""
    rows = given if isinstance(given, list | tuple) else [given]
    for tables in rows:
        if not isinstance(tables, VocabTables | None):
            raise InputError(f"the tables are a {type(tables).__name__}; make them with compile_vocabulary")
    distinct = list(dict.fromkeys(filter(None, rows)))
    for tables in distinct[1:]:
        tables.check_tokenizer(distinct[0].tokenizer)
    return distinct[0].tokenizer if distinct else None


def tables_by_row(given: Any, rows: int) -> list[VocabTables | None]:
    if not isinstance(given, list | tuple):
        return [given] * rows
    if len(given) != rows:
        raise InputError(f"there are {len(given)} tables for {rows} rows; give one, or one for each row")
    return list(given)


def batch_bias(requests: Sequence[Request | None], has_speech: np.ndarray) -> tuple[list[VocabTables | None], Bias]:
    """The tables that are in force in each row, and the bias for a search. The rows' tables have at most one base."""
    rows = [request.tables if request else None for request in requests]
    distinct = list(dict.fromkeys(filter(None, rows)))
    shared = next((tables.base for tables in distinct if tables.base), distinct[0] if len(distinct) == 1 else None)

    @functools.cache
    def parts(tables: VocabTables | None) -> tuple[VocabTables | None, VocabTables | None]:
        """A row's common list and its own. An empty list is given as None."""
        common, own = (tables, None) if tables is shared else (tables and tables.base, tables)
        return common if common and common.terms else None, own if own and own.terms else None

    pulls = functools.cache(_strengths)
    pairs = [pulls(*parts(each.tables), each.beam_size, each.options.strength) if each else (0, 0) for each in requests]
    strengths = np.array(pairs, np.float32) * has_speech[:, None]
    own = [parts(tables)[1] for tables in rows]
    bias = Bias(
        shared.arrays if shared and shared.terms else None,
        device.stack(own) if any(own) else None,
        strengths,
    )
    return [tables if pulled else None for tables, pulled in zip(rows, strengths.any(axis=1), strict=True)], bias


def relative_strength(request: Request) -> float:
    """A given strength, within its cap, as a multiple of the default."""
    tables, strength = request.tables, request.options.strength
    if tables is None or strength is None:
        return 1.0
    common = tables.base if tables.base and tables.base.terms else tables
    return min(strength, common.strengths.most) / common.default_strength(request.beam_size)


def _strengths(
    common: VocabTables | None, own: VocabTables | None, beam_size: int, strength: float | None
) -> tuple[float, float]:
    """The strengths of both lists. A given one is the common list's, and is scaled for the size of the row's own."""

    def of(tables: VocabTables | None) -> float:
        if tables is None:
            return 0.0
        if strength is None:
            return tables.default_strength(beam_size)
        lead = size_factor(tables.rule, len(tables.terms)) / size_factor(tables.rule, len((common or tables).terms))
        return min(float(strength) * lead, tables.strengths.most)

    return of(common), of(own)
