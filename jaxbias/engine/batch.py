"""The steps of one batch of encoder states, and `decode_batch`, which takes a caller's own batch through them."""

import dataclasses
import functools
import itertools
import math
import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import jax
import numpy as np

from jaxbias.engine.checking import checked_input
from jaxbias.engine.drafting import Decoded, DecoderInfo, Found, RowInfo, draft_rows
from jaxbias.engine.lists import batch_bias, relative_strength, tables_by_row, tokenizer_of
from jaxbias.engine.options import DecodeOptions, Keywords, Request
from jaxbias.engine.queries import Queries
from jaxbias.engine.scoring import score
from jaxbias.engine.searching import search
from jaxbias.engine.workers import Worker, run_all
from jaxbias.errors import InputError, ScoresError
from jaxbias.punctuation.choosing import PunctuationChoice, punctuator_for
from jaxbias.search import Bias, Decoder, EncoderOutput, Texts, Tokens
from jaxbias.tables import VocabTables
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript import Transcript
from jaxbias.transcript.guard.judge import Judge
from jaxbias.vocabulary.language import is_in_other_script

_ROWS_A_WORKER = 32  # fewer are not worth a call of their own


def decode_batch(
    encoder_out: Any,
    vocab_tables: VocabTables | Sequence[VocabTables | None] | None = None,
    *,
    lengths: Any = None,
    frame_seconds: float | None = None,
    punctuate: PunctuationChoice = None,
    **options: Unpack[Keywords],
) -> list[Transcript]:
    """A transcript for each row of a batch.

    Args:
        encoder_out: what `model.encode` returns, or any model's CTC logits float[B, T, V].
        vocab_tables: one compiled list for all rows, one for each row, or None.
        lengths: int[B], the frames of each row, for bare logits. None is all of them.
        frame_seconds: the length of a frame, for bare logits. Without it, times are counted in frames.
        punctuate: adds marks and capitals: True for the bundled model, a hub name, a folder or a `Punctuator`.
        options: the fields of `DecodeOptions`. Here `beam_size` is 1 unless it is given.
    """
    chosen = DecodeOptions(**{"beam_size": 1, **options})  # type: ignore[arg-type]
    if frame_seconds is not None and not (isinstance(frame_seconds, numbers.Real) and 0 < frame_seconds < math.inf):
        raise InputError(f"frame_seconds is {frame_seconds!r}; give a finite number above 0")
    batch = checked_input(encoder_out, lengths, tokenizer_of(vocab_tables))
    if batch.decoder.tokenizer is None:
        raise InputError("the decoder has no tokenizer to make text with; give it one, or give tables")
    requests = [Request(tables, chosen) for tables in tables_by_row(vocab_tables, len(batch.lengths))]
    punctuator = punctuator_for(punctuate)
    results = run_batch(batch, requests, [0.0] * len(requests), frame_seconds=frame_seconds)
    if failed := tuple(row for row, result in enumerate(results) if isinstance(result, ScoresError)):
        raise ScoresError(f"the scores of row {failed[0]} are not finite; check the audio and the encoder", failed)
    return [result.draft.finish(punctuate=punctuator) for result in results if isinstance(result, Decoded)]


def run_batch(
    batch: EncoderOutput,
    requests: Sequence[Request],
    seconds: Sequence[float],
    workers: Sequence[Worker] = (),
    *,
    frame_seconds: float | None = None,
) -> list[Decoded | ScoresError]:
    """The result of each request. The batch may have further rows, which are empty.

    Args:
        batch: checked states, with a decoder that has a tokenizer.
        requests: one for each of the first rows.
        seconds: the length of each of those rows' audio.
        workers: the processes that take the host's steps. Without any, this thread does.
        frame_seconds: in place of the decoder's.
    """
    batch = dataclasses.replace(batch, lengths=np.asarray(batch.lengths), has_speech=np.asarray(batch.has_speech))
    results: list[Decoded | ScoresError] = [ScoresError("the model's scores are not finite")] * len(requests)

    def run(decoder: Decoder, rows: list[int]) -> list[int]:
        """Returns the rows that strayed from their language's script."""
        states = dataclasses.replace(batch, decoder=decoder)
        searched = search_rows(states, {row: requests[row] for row in rows}, seconds)
        decoded, strayed = propose_and_score(states, searched, workers, frame_seconds=frame_seconds)
        for row, result in decoded.items():
            results[row] = result
        return strayed

    for rows in _groups(batch.decoder, requests):
        strayed = run(batch.decoder.speaking(requests[rows[0]].options.language), rows)
        for language in {requests[row].options.language for row in strayed}:
            allowed = _tokens_in_script(batch.decoder.tokenizer, language)
            if allowed is not None and (kept := batch.decoder.within(allowed)):
                run(kept, [row for row in strayed if requests[row].options.language == language])
    return results


class Searched(NamedTuple):
    """The tokens of both searches, and the rows whose scores were finite."""

    plain: Found
    biased: Found
    rows: dict[int, RowInfo]


def search_rows(batch: EncoderOutput, asked: dict[int, Request], seconds: Sequence[float]) -> Searched:
    """Searches the rows `asked` for, which share their beam size, without their lists and with them."""
    beam_size = next(iter(asked.values())).beam_size
    is_asked = np.isin(np.arange(len(batch.lengths)), list(asked))
    in_force, bias = batch_bias([asked.get(row) for row in range(len(is_asked))], batch.has_speech)
    searches = [(Bias(None, None, np.zeros_like(bias.strengths)), 1), (bias, beam_size)]  # type: ignore[arg-type]
    batch = dataclasses.replace(batch, lengths=batch.lengths * is_asked)
    found = jax.device_get(search(batch, searches if beam_size > 1 or any(in_force) else searches[:1]))
    finite, frames = (found[0].finite & found[-1].finite).tolist(), batch.lengths.tolist()
    rows = {
        row: RowInfo(in_force[row], request.options, relative_strength(request), seconds[row], frames[row])
        for row, request in asked.items()
        if finite[row]
    }
    return Searched(_on_host(found[0]), _on_host(found[-1]), rows)


def propose_and_score(
    batch: EncoderOutput,
    searched: Searched,
    workers: Sequence[Worker] = (),
    *,
    frame_seconds: float | None = None,
    judge: Judge | None = None,
) -> tuple[dict[int, Decoded], list[int]]:
    """Each row's draft with its candidates' scores, and the rows that strayed from their language's script."""
    (plain, biased, rows), decoder = searched, batch.decoder
    info = DecoderInfo(decoder.tokenizer, frame_seconds or decoder.frame_seconds, decoder.context)
    count = min(max(len(workers), 1), -(-len(rows) // _ROWS_A_WORKER))
    shares = [list(rows)[first::count] for first in range(count)]
    calls = [(info, plain.rows(share), biased.rows(share), [rows[row] for row in share], judge) for share in shares]
    drafted = run_all(workers, draft_rows, calls)
    answers = _answers(batch, shares, [drafts.queries for drafts in drafted])
    decoded, strayed = {}, []
    for share, drafts, own in zip(shares, drafted, answers, strict=True):
        for row, each, scores in zip(share, drafts.decoded, drafts.queries.scores(own), strict=True):
            decoded[row] = Decoded(each.sealed, rows[row].tables, each.pauses, scores if len(scores) else None)
        strayed += [share[place] for place in drafts.strayed]
    return decoded, strayed


def _answers(batch: EncoderOutput, shares: list[list[int]], asked: list[Queries]) -> list[np.ndarray]:
    """The scores float32[Q] of each share's texts, which the device takes all at once."""
    if not any(len(each.rows) for each in asked):
        return [np.zeros(0, np.float32)] * len(asked)
    width = max(each.tokens.shape[1] for each in asked)
    parts = [
        each._replace(
            rows=np.array(share, np.int32)[each.rows],
            tokens=np.pad(each.tokens, ((0, 0), (0, width - each.tokens.shape[1]))),
        )
        for share, each in zip(shares, asked, strict=True)
    ]
    texts = Texts._make(np.concatenate([getattr(each, field) for each in parts]) for field in Texts._fields)
    return np.split(score(batch, texts), np.cumsum([len(each.rows) for each in asked])[:-1])


@functools.lru_cache(16)
def _tokens_in_script(tokenizer: Tokenizer, language: str) -> np.ndarray | None:
    """bool[V], false for the letters of other scripts. None if the model has no others."""
    texts = [text.decode(errors="ignore") for text in tokenizer.texts]
    allowed = np.array([not is_in_other_script(text, language) for text in texts])
    return allowed if any(map(str.isalpha, itertools.compress(texts, allowed))) else None


def _groups(decoder: Decoder, requests: Sequence[Request]) -> list[list[int]]:
    """The rows that one search can take together. Nearly always, that is all of them."""
    groups: dict[tuple, list[int]] = {}
    bases = [request.tables.base for request in requests if request.tables and request.tables.base]
    for row, request in enumerate(requests):
        base = (request.tables and request.tables.base) or next(iter(bases), None)
        language = request.options.language if decoder.takes_language else None
        groups.setdefault((request.beam_size, base, language), []).append(row)
    return list(groups.values())


def _on_host(found: Tokens) -> Found:
    used = np.s_[:, : int(found.lengths.max())]
    marks = np.stack([found.frames[used], found.ends[used], found.scores[used]], axis=1, dtype=np.float32)
    return Found(np.asarray(found.tokens[used]), marks, np.asarray(found.lengths))
