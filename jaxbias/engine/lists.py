"""From the tables that a caller gives to the `Bias` of a batch."""

from collections.abc import Sequence

import numpy as np

from jaxbias.errors import InputError
from jaxbias.search import Bias
from jaxbias.tables import VocabTables, device
from jaxbias.tables.strength import size_factor


class BatchLists:
    """One list for all rows or one for each, told apart into a common list and the rows' own."""

    def __init__(self, given: VocabTables | Sequence[VocabTables | None] | None) -> None:
        self._per_row = isinstance(given, list | tuple)
        self._rows: list = list(given) if isinstance(given, list | tuple) else [given]
        for tables in self._rows:
            if not isinstance(tables, VocabTables | None):
                raise InputError(f"the tables are a {type(tables).__name__}; make them with compile_vocabulary")
        distinct = list(dict.fromkeys(filter(None, self._rows)))
        self.tokenizer = distinct[0].tokenizer if distinct else None
        for tables in distinct[1:]:
            tables.check_tokenizer(distinct[0].tokenizer)
        bases = {tables.base for tables in distinct if tables.base}
        if len(bases) > 1:
            raise InputError(f"the rows' tables have {len(bases)} different bases; give the rows of a batch one base")
        self._common = bases.pop() if bases else distinct[0] if len(distinct) == 1 else None

    def bias(
        self, has_speech: np.ndarray, beam_size: int, strength: float | None
    ) -> tuple[list[VocabTables | None], Bias]:
        """The tables that are in force in each row, and the bias for a search."""
        rows = self._rows if self._per_row else self._rows * len(has_speech)
        if len(rows) != len(has_speech):
            raise InputError(f"there are {len(rows)} tables for {len(has_speech)} rows; give one, or one for each row")
        parts = [self._parts(tables) for tables in rows]
        strengths = np.array([_strengths(*pair, beam_size, strength) for pair in parts], np.float32).reshape(-1, 2)
        strengths[~has_speech] = 0
        own = [tables for _, tables in parts]
        bias = Bias(
            self._common.arrays if self._common and self._common.terms else None,
            device.stack(own) if any(own) else None,
            strengths,  # type: ignore[arg-type]
        )
        return [tables if pair.any() else None for tables, pair in zip(rows, strengths, strict=True)], bias

    def _parts(self, tables: VocabTables | None) -> tuple[VocabTables | None, VocabTables | None]:
        """The row's common list and its own. One without terms is none."""
        common, own = (tables, None) if tables is self._common else (tables and tables.base, tables)
        return common if common and common.terms else None, own if own and own.terms else None


def zeal(tables: VocabTables | None, beam_size: int, strength: float | None) -> float:
    """A given strength, within its cap, as a multiple of the default."""
    if tables is None or strength is None:
        return 1.0
    common = tables.base if tables.base and tables.base.terms else tables
    return min(float(strength), common.strengths.most) / common.default_strength(beam_size)


def _strengths(
    common: VocabTables | None, own: VocabTables | None, beam_size: int, strength: float | None
) -> tuple[float, float]:
    """A given strength is the common list's. A row's own terms keep the lead that a shorter list has by default."""

    def of(tables: VocabTables | None) -> float:
        if tables is None:
            return 0.0
        if strength is None:
            return tables.default_strength(beam_size)
        lead = size_factor(tables.rule, len(tables.terms)) / size_factor(tables.rule, len((common or tables).terms))
        return min(float(strength) * lead, tables.strengths.most)

    return of(common), of(own)
