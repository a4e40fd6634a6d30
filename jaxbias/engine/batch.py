"""`decode_batch`: the plain and the biased search, and then the host's steps."""

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jaxbias.engine.checking import check_options, checked_input
from jaxbias.engine.lists import BatchLists, zeal
from jaxbias.engine.searching import search
from jaxbias.errors import InputError, ScoresError
from jaxbias.search import Bias, Tokens
from jaxbias.tables import VocabTables
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript import Draft, Mark, TimedText, Transcript


def decode_batch(
    encoder_out: Any,
    vocab_tables: VocabTables | Sequence[VocabTables | None] | None = None,
    *,
    lengths: Any = None,
    beam_size: int = 1,
    strength: float | None = None,
    guard: bool = True,
    frame_seconds: float | None = None,
    punctuate: Callable[[str], str] | None = None,
) -> list[Transcript]:
    """A transcript for each row of a batch.

    Args:
        encoder_out: what `model.encode` returns, or any model's CTC logits float[B, T, V].
        vocab_tables: one compiled list for all rows, one for each row, or None.
        lengths: int[B], the frames of each row, for bare logits. None is all of them.
        beam_size: 1 is greedy. 4 mends about twice as many errors on listed words.
        strength: how hard the list pulls. None suits the rule, search and size of list; 0 turns the list off.
        guard: let nothing but listed terms differ from the plain text.
        frame_seconds: the length of a frame, for bare logits. Without it, times are counted in frames.
        punctuate: adds marks and capitals to a text, as a `Punctuator` does.
    """
    drafts = search_batch(
        encoder_out,
        vocab_tables,
        lengths=lengths,
        beam_size=beam_size,
        strength=strength,
        guard=guard,
        frame_seconds=frame_seconds,
    )
    return [draft.finish(punctuate=punctuate) for draft in drafts]


def search_batch(
    encoder_out: Any,
    vocab_tables: VocabTables | Sequence[VocabTables | None] | None = None,
    *,
    lengths: Any = None,
    beam_size: int = 1,
    strength: float | None = None,
    guard: bool = True,
    frame_seconds: float | None = None,
) -> list[Draft]:
    """`decode_batch` up to the guard, so that the windows of a recording can be joined first."""
    check_options(beam_size, strength)
    if frame_seconds is not None and not (isinstance(frame_seconds, numbers.Real) and 0 < frame_seconds < math.inf):
        raise InputError(f"frame_seconds is {frame_seconds!r}; give a finite number above 0")
    lists = BatchLists(vocab_tables)
    batch = checked_input(encoder_out, lengths, lists.tokenizer)
    if (tokenizer := batch.decoder.tokenizer) is None:
        raise InputError("the decoder has no tokenizer to make text with; give it one, or give tables")
    rows, bias = lists.bias(np.asarray(batch.has_speech), beam_size, strength)
    if not rows:
        return []

    searches = [(Bias(None, None, np.zeros_like(bias.strengths)), 1), (bias, beam_size)]  # type: ignore[arg-type]
    found = jax.device_get(search(batch, searches if beam_size > 1 or any(rows) else searches[:1]))
    plain, biased = found[0], found[-1]
    if failed := tuple(np.flatnonzero(~(plain.finite & biased.finite)).tolist()):
        raise ScoresError(f"the scores of row {failed[0]} are not finite; check the audio and the encoder", failed)

    seconds = frame_seconds or batch.decoder.frame_seconds or 1.0
    drafts = []
    for row, tables in enumerate(rows):
        (first, tokens), (second, chosen) = _row(plain, row), _row(biased, row)
        text = _timed(tokens, first, tokenizer, seconds)
        other = text if chosen == tokens else _timed(chosen, second, tokenizer, seconds)
        drafts.append(Draft(text, other, chosen, tables, guard, zeal(tables, beam_size, strength)))
    return drafts


def _row(found: Tokens, row: int) -> tuple[np.ndarray, list[int]]:
    """float[3, U] of frames, ends and scores, and the ids."""
    used = row, slice(found.lengths[row])
    return np.array([found.frames[used], found.ends[used], found.scores[used]], float), found.tokens[used].tolist()


def _timed(tokens: list[int], fields: np.ndarray, tokenizer: Tokenizer, seconds: float) -> TimedText:
    marks = map(Mark, *(fields[:2] * seconds).round(3).tolist(), fields[2].tolist())
    return TimedText.from_tokens(map(tokenizer.texts.__getitem__, tokens), marks)
