"""From the searches' tokens to drafts with their candidates. It needs no JAX, and so suits a worker."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbias.engine.options import DecodeOptions
from jaxbias.engine.queries import PlainTokens, Query
from jaxbias.engine.workers import Sealed
from jaxbias.tables import VocabTables
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript import Draft, Mark, TimedText
from jaxbias.transcript.diarizing import Embedded
from jaxbias.transcript.guard.candidates import Candidate, Scores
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


class Brief(NamedTuple):
    """What drafting must know of a row."""

    tables: VocabTables | None  # None if the list is turned off
    options: DecodeOptions
    zeal: float
    seconds: float
    frames: int


class Notation(NamedTuple):
    """What drafting must know of the decoder."""

    tokenizer: Tokenizer
    frame_seconds: float | None
    context: int


class Asked(NamedTuple):
    """Which of a window's scores are those of one candidate's wordings."""

    plain: int
    term: list[int]
    recased: int | None


class Decoded(NamedTuple):
    """The engine's result for one window. It is cheap to hold and to pass on, until its `draft` is asked for.

    Attributes:
        sealed: the draft without its tables, and what was asked about each of its candidates.
        tables: the list that was in force.
        pauses: the long stretches without words, timed from the window's start.
        scores: the device's answers, in float32.
        saved: the window's encoder states, if they were asked for.
        voices: likewise, the speaker embeddings of its speech.
    """

    sealed: Sealed[tuple[Draft, Sequence[Asked | None]]]
    tables: VocabTables | None
    pauses: list[Span]
    scores: bytes = b""
    saved: SavedStates | None = None
    voices: Embedded | None = None

    @classmethod
    def of(cls, draft: Draft, seconds: float, asked: Sequence[Asked | None] = ()) -> "Decoded":
        pauses = wordless(draft.plain.words(), (0.0, seconds))
        return cls(Sealed((dataclasses.replace(draft, tables=None), asked)), draft.tables, pauses)

    @property
    def draft(self) -> Draft:
        draft, asked = self.sealed.open()
        scores = np.frombuffer(self.scores, np.float32).tolist()
        for candidate, places in zip(draft.candidates or (), asked, strict=False):
            if places:
                term = float(np.logaddexp.reduce([scores[place] for place in places.term])) if places.term else None
                recased = None if places.recased is None else scores[places.recased]
                candidate.scores = Scores(scores[places.plain], term, recased)
        return dataclasses.replace(draft, tables=self.tables)


class Drafts(NamedTuple):
    """Some rows' results, which still lack their tables and scores, and the texts to score, in the order of the rows.

    Attributes:
        strayed: the rows that are wholly in another script than that of the language asked for.
        texts: int32[Q, 5 + U]: each text's row, start, stop, given tokens and length, and then its tokens.
    """

    decoded: list[Decoded]
    strayed: list[int]
    texts: np.ndarray


def draft_rows(notation: Notation, plain: Found, biased: Found, briefs: Sequence[Brief]) -> Drafts:
    """Makes text of each row's tokens, and proposes its candidates."""
    tokenizer, frame_seconds = notation.tokenizer, notation.frame_seconds or 1.0
    decoded, strayed, texts = [], [], []
    for row, (tables, options, zeal, seconds, frames) in enumerate(briefs):
        tokens, chosen = (found.tokens[row, : found.lengths[row]].tolist() for found in (plain, biased))
        text = _timed(tokens, plain.marks[row], tokenizer, frame_seconds)
        other = text if chosen == tokens else _timed(chosen, biased.marks[row], tokenizer, frame_seconds)
        if options.language and is_in_other_script(text.text, options.language):
            strayed.append(row)
        candidates: list[Candidate] = []
        asked: list[Asked | None] = []
        if tables and options.guard and tokens:
            language = options.language or detect_language(text.text) or tables.language
            if candidates := propose(text, other, tables, language, zeal):
                step = notation.frame_seconds or _USUAL_FRAME_SECONDS
                source = PlainTokens(tokenizer, tokens, plain.marks[row], frames, step, notation.context)
                queries: dict[Query, int] = {}
                asked = [_ask(source, each, *wordings(each, text, language), queries) for each in candidates]
                texts += [[row, *query[:3], len(query.tokens), *query.tokens] for query in queries]
        draft = Draft(text, other, chosen, None, options.guard, zeal, options.language, options.threshold, candidates)
        decoded.append(Decoded.of(draft, seconds, asked))
    width = max(map(len, texts), default=5)
    return Drafts(
        decoded, strayed, np.array([each + [0] * (width - len(each)) for each in texts], np.int32).reshape(-1, width)
    )


def _ask(
    source: PlainTokens, candidate: Candidate, forms: list[str], recased: str | None, queries: dict[Query, int]
) -> Asked | None:
    """Adds to the row's `queries`, which holds each once with its place."""
    plain, other_case, *terms = source.queries(candidate.start, candidate.end, [recased or candidate.before, *forms])
    if plain is None or not (other_case or any(terms)):
        return None

    def place(query: Query) -> int:
        return queries.setdefault(query, len(queries))

    return Asked(
        place(plain), sorted({place(term) for term in terms if term}), place(other_case) if other_case else None
    )


def _timed(tokens: list[int], marks: np.ndarray, tokenizer: Tokenizer, frame_seconds: float) -> TimedText:
    marks = marks[:, : len(tokens)].astype(float)
    each = map(Mark, *(marks[:2] * frame_seconds).round(3).tolist(), marks[2].tolist())
    return TimedText.from_tokens(map(tokenizer.texts.__getitem__, tokens), each)
