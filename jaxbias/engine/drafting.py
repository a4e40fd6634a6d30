"""From the searches' tokens to drafts. This needs no JAX, so that it can run in other processes."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxbias.engine.options import DecodeOptions
from jaxbias.engine.workers import Sealed
from jaxbias.tables import VocabTables
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript import Draft, Mark, TimedText
from jaxbias.transcript.recording import Span, wordless

if TYPE_CHECKING:
    from jaxbias.engine.engine import SavedStates


class Found(NamedTuple):
    """What one search wrote for some rows, on the host."""

    tokens: np.ndarray  # int32[B, U]
    marks: np.ndarray  # float32[B, 3, U]: each token's first frame, the frame after its last, and its score
    lengths: np.ndarray  # int32[B]

    def rows(self, rows: Sequence[int]) -> "Found":
        used = self.lengths[rows].max()
        return Found(self.tokens[rows, :used], self.marks[rows, :, :used], self.lengths[rows])


class Brief(NamedTuple):
    """What drafting must know of a row."""

    tables: VocabTables | None  # None if the list is turned off
    options: DecodeOptions
    zeal: float
    seconds: float


class Decoded(NamedTuple):
    """The engine's result for one window. It is cheap to hold and to pass on, until its `draft` is asked for.

    Attributes:
        sealed: the draft without its tables.
        tables: the list that was in force.
        pauses: the long stretches without words, timed from the window's start.
        saved: the window's encoder states, if they were asked for.
    """

    sealed: Sealed[Draft]
    tables: VocabTables | None
    pauses: list[Span]
    saved: "SavedStates | None" = None

    @classmethod
    def of(cls, draft: Draft, seconds: float) -> "Decoded":
        pauses = wordless(draft.plain.words(), (0.0, seconds))
        return cls(Sealed(dataclasses.replace(draft, tables=None)), draft.tables, pauses)

    @property
    def draft(self) -> Draft:
        return dataclasses.replace(self.sealed.open(), tables=self.tables)


def draft_rows(
    tokenizer: Tokenizer, frame_seconds: float, plain: Found, biased: Found, briefs: Sequence[Brief]
) -> list[Decoded]:
    decoded = []
    for row, (tables, options, zeal, seconds) in enumerate(briefs):
        tokens, chosen = (found.tokens[row, : found.lengths[row]].tolist() for found in (plain, biased))
        text = _timed(tokens, plain.marks[row], tokenizer, frame_seconds)
        other = text if chosen == tokens else _timed(chosen, biased.marks[row], tokenizer, frame_seconds)
        draft = Draft(text, other, chosen, tables, options.guard, zeal)
        decoded.append(Decoded.of(draft, seconds)._replace(tables=None))  # the caller has them
    return decoded


def _timed(tokens: list[int], marks: np.ndarray, tokenizer: Tokenizer, frame_seconds: float) -> TimedText:
    marks = marks[:, : len(tokens)].astype(float)
    each = map(Mark, *(marks[:2] * frame_seconds).round(3).tolist(), marks[2].tolist())
    return TimedText.from_tokens(map(tokenizer.texts.__getitem__, tokens), each)
