"""Pads a list's arrays to one of a few size classes, so that a new list finds its search already compiled."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
import numpy.typing as npt

from jaxbias.search import Automaton, DenseRows, PackedRows
from jaxbias.tables.packed import Packed
from jaxbias.tables.strength import Strengths
from jaxbias.tokenizers import Tokenizer

DENSE_CELLS = 1 << 20  # a list whose padded S × V is no larger is kept dense


class Compiled(Protocol):
    """What the device needs of `VocabTables`."""

    @property
    def packed(self) -> Packed: ...
    @property
    def strengths(self) -> Strengths: ...
    @property
    def tokenizer(self) -> Tokenizer: ...
    @property
    def is_empty(self) -> bool: ...


class _Size(NamedTuple):
    states: int
    entries: int
    width: int


def to_device(tables: Compiled, *, dense: bool | None = None) -> Automaton:
    """`tables` as the search takes them. Their size picks the form, unless `dense` does."""
    size = _size_class([tables.packed])
    if dense is None:
        dense = size.states * len(tables.tokenizer) <= DENSE_CELLS
    with jax.ensure_compile_time_eval():  # the result is cached, so it may not belong to a caller's trace
        return jax.device_put(_pad(tables, size, dense))


def stack(rows: Sequence[Compiled | None]) -> Automaton:
    """One packed automaton for each row of a batch, on a leading axis B, on the host.

    A row without tables borrows another's, and must be given a strength of 0.
    """
    distinct = list(dict.fromkeys(filter(None, rows)))
    size = _size_class([tables.packed for tables in distinct])
    padded = {tables: _pad(tables, size, dense=False) for tables in distinct}
    return jax.tree.map(lambda *fields: np.stack(fields), *(padded[tables or distinct[0]] for tables in rows))


def _size_class(lists: Sequence[Packed]) -> _Size:
    """One number fixes all three sizes, or lists would differ in one of them far more often."""
    needed = np.max([(len(p.choice), len(p.tokens), np.diff(p.offsets).max()) for p in lists], axis=0)
    size = _Size(states=1 << 11, entries=1 << 14, width=128)
    while (needed > size).any():
        size = _Size(size.states * 4, size.entries * 4, size.width * 2)
    return size._replace(width=min(size.width, len(lists[0].closes)))


def _pad(tables: Compiled, size: _Size, dense: bool) -> Automaton:
    """The arrays are still NumPy's, which `jit` takes as well."""
    packed = tables.packed

    def fill(values: npt.NDArray, length: int = 0) -> Any:
        return np.pad(values, [(0, max(length - len(values), 0)), *[(0, 0)] * (values.ndim - 1)])

    rows: DenseRows | PackedRows
    if dense:
        full = packed.dense(packed.shared_targets, packed.targets), packed.dense(packed.shared_gains, packed.gains)
        rows = DenseRows(*(fill(table, size.states) for table in full))
    else:
        shared = DenseRows(fill(packed.shared_targets), fill(packed.shared_gains))
        choice, offsets = fill(packed.choice, size.states), fill(packed.offsets, size.states + 1)
        entries = packed.tokens, packed.targets, packed.gains
        tokens, targets, gains = (fill(values, size.entries + size.width) for values in entries)
        rows = PackedRows(shared, choice, offsets, tokens, targets, gains, size.width)
    credit = fill(packed.potential, size.states), fill(packed.completion, size.states)
    greedy, beam, most = np.array(tables.strengths, np.float32) * (not tables.is_empty)
    return Automaton(rows, *credit, fill(packed.closes), fill(packed.inert), greedy, beam, most, tables.tokenizer)
