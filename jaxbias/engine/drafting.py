"""From the searches' tokens to drafts with their candidates. It needs no JAX, and so suits a worker."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbias.engine.options import DecodeOptions
from jaxbias.engine.queries import PlainTokens, Queries
from jaxbias.engine.workers import Sealed
from jaxbias.tables import VocabTables
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript import Draft, Mark, TimedText
from jaxbias.transcript.diarizing import Embedded
from jaxbias.transcript.guard.candidates import Scores
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.guard.judge import Judge, load_judge
from jaxbias.transcript.guard.proposing import propose, wordings
from jaxbias.transcript.recording import Span, wordless
from jaxbias.vocabulary.language import detect_language, is_in_other_script

_USUAL_FRAME_SECONDS = 0.02  # of bare logits, for the width of a span


class SavedStates(NamedTuple):
    """What the encoder made of one window."""

    states: np.ndarray  # float[T, D], as many frames as the decoder reads
    length: int  # the frames that the audio fills


class Found(NamedTuple):
    """What one search wrote for some rows, on the host."""

    tokens: np.ndarray  # int32[B, U]
    marks: np.ndarray  # float32[B, 3, U]: each token's first frame, the frame after its last, and its score
    lengths: np.ndarray  # int32[B]

    def rows(self, rows: Sequence[int]) -> "Found":
        used = self.lengths[rows].max()
        return Found(self.tokens[rows, :used], self.marks[rows, :, :used], self.lengths[rows])

    def timed(self, row: int, decoder: "DecoderInfo") -> TimedText:
        tokens, marks = (
            self.tokens[row, : self.lengths[row]].tolist(),
            self.marks[row, :, : self.lengths[row]].astype(float),
        )
        each = map(Mark, *(marks[:2] * (decoder.frame_seconds or 1.0)).round(3).tolist(), marks[2].tolist())
        return TimedText.from_tokens(map(decoder.tokenizer.texts.__getitem__, tokens), each)


class RowInfo(NamedTuple):
    """What drafting must know of a row."""

    tables: VocabTables | None  # None if the list is turned off
    options: DecodeOptions
    relative_strength: float
    seconds: float
    frames: int


class DecoderInfo(NamedTuple):
    """What drafting must know of the decoder."""

    tokenizer: Tokenizer
    frame_seconds: float | None
    context: int


class Decoded(NamedTuple):
    """The engine's result for one window. It is cheap to hold and to pass on, until its `draft` is asked for.

    Attributes:
        sealed: the draft without its tables and scores.
        tables: the list that was in force.
        pauses: the long stretches without words, timed from the window's start.
        scores: float32[C, 3], the `Scores` of each of its C candidates, with NaN for what was not scored.
        saved: the window's encoder states, if they were asked for.
        voices: likewise, the speaker embeddings of its speech.
    """

    sealed: Sealed[Draft]
    tables: VocabTables | None
    pauses: list[Span]
    scores: np.ndarray | None = None
    saved: SavedStates | None = None
    voices: Embedded | None = None

    @classmethod
    def of(cls, draft: Draft, seconds: float) -> "Decoded":
        pauses = wordless(draft.plain.words(), (0.0, seconds))
        return cls(Sealed(dataclasses.replace(draft, tables=None)), draft.tables, pauses)

    @property
    def draft(self) -> Draft:
        draft = dataclasses.replace(self.sealed.open(), tables=self.tables)
        if self.scores is None or not draft.candidates:
            return draft
        candidates = [
            each if math.isnan(plain) else dataclasses.replace(each, scores=Scores(plain, *map(_known, others)))
            for each, (plain, *others) in zip(draft.candidates, self.scores.tolist(), strict=True)
        ]
        return dataclasses.replace(draft, candidates=candidates)


class Drafts(NamedTuple):
    """Some rows' results, which still lack their tables and scores.

    Attributes:
        strayed: the rows that are wholly in another script than that of the language asked for.
        queries: the texts that the device is to score for their candidates.
    """

    decoded: list[Decoded]
    strayed: list[int]
    queries: Queries


def draft_rows(
    decoder: DecoderInfo, plain: Found, biased: Found, rows: Sequence[RowInfo], judge: Judge | None = None
) -> Drafts:
    """Makes text of each row's tokens, and proposes the candidates to which `judge` gives a chance."""
    decoded, strayed, asked = [], [], []
    for row, (tables, options, strength, seconds, frames) in enumerate(rows):
        tokens, chosen = (found.tokens[row, : found.lengths[row]].tolist() for found in (plain, biased))
        text = plain.timed(row, decoder)
        other = text if chosen == tokens else biased.timed(row, decoder)
        if options.language and is_in_other_script(text.text, options.language):
            strayed.append(row)
        candidates, queries = [], []
        if tables and options.guard and tokens:
            context = Context(text, tables, options.language or detect_language(text.text) or tables.language, strength)
            if candidates := propose(context, other, judge or load_judge()):
                step = decoder.frame_seconds or _USUAL_FRAME_SECONDS
                source = PlainTokens(decoder.tokenizer, tokens, plain.marks[row], frames, step, decoder.context)
                queries = [source.queries(each.start, each.end, *wordings(each, context)) for each in candidates]
        draft = Draft(
            text, other, chosen, None, options.guard, strength, options.language, options.threshold, candidates
        )
        decoded.append(Decoded.of(draft, seconds))
        asked.append(queries)
    return Drafts(decoded, strayed, Queries.of(asked))


def _known(score: float) -> float | None:
    return None if math.isnan(score) else score
