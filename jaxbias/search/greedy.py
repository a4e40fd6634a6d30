"""Greedy search: one step function, and two loops that give the same tokens."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.records import PAD, Cursor, Tokens, select, varying_like

if TYPE_CHECKING:
    from jaxbias.search.transducer import Transducer


class _Hypothesis(NamedTuple):
    cursor: Cursor
    predictor: Any
    match: jax.Array  # int32[2], the state of the bias
    out: Tokens  # without the axis B


def greedy_search(
    model: Transducer, states: jax.Array, lengths: jax.Array, bias: Bias, *, lockstep: bool | None = None
) -> Tokens:
    """Takes the best token after the bonus, step by step.

    Args:
        model: the decoder.
        states: float[B, T, D].
        lengths: int32[B].
        bias: the lists and their strengths.
        lockstep: scan over frames, so that all rows are on the same one. Otherwise each row moves at its own pace,
            which takes fewer steps where frames can be skipped or hold several tokens. None chooses by the model.
    """
    frames, finite = jax.vmap(model.frames)(states, lengths)
    places = states.shape[1] * model.max_symbols
    first = jax.vmap(functools.partial(_start, model, places), (Bias.axes(), 0, 0))(bias, lengths, finite)
    step = functools.partial(
        jax.vmap(functools.partial(_step, model), (Bias.axes(), 0, 0, 0, 0)), bias, frames, lengths
    )

    def run(rows: _Hypothesis, stops: jax.Array) -> _Hypothesis:
        # One test for the batch: a vmapped loop would copy every row's whole state at each step.
        return jax.lax.while_loop(lambda rows: (rows.cursor.frame < stops).any(), functools.partial(step, stops), rows)

    def one_frame(rows: _Hypothesis, frame: jax.Array) -> tuple[_Hypothesis, None]:
        stops = jnp.minimum(lengths, frame + 1)
        return step(stops, rows) if model.max_symbols == 1 else run(rows, stops), None

    if model.max_symbols == 1 if lockstep is None else lockstep:
        return jax.lax.scan(one_frame, first, jnp.arange(states.shape[1]))[0].out
    return run(first, lengths).out


def _start(model: Transducer, places: int, bias: Bias, length: jax.Array, finite: jax.Array) -> _Hypothesis:
    zeros = jnp.zeros(places, jnp.int32)
    out = Tokens(zeros + PAD, zeros, zeros, zeros.astype(jnp.float32), jnp.int32(0), finite)
    return varying_like(length, _Hypothesis(*model.start(), bias.start(), out))


def _step(
    model: Transducer, bias: Bias, frames: jax.Array, length: jax.Array, stop: jax.Array, hyp: _Hypothesis
) -> _Hypothesis:
    """One choice for one row, or nothing if it has reached the frame `stop`."""
    cursor, out = hyp.cursor, hyp.out
    active = cursor.frame < stop
    logits, duration_logits = model.logits(frames[cursor.frame], hyp.predictor)
    duration = model.duration(duration_logits)
    repeats = model.repeats(cursor, jnp.arange(len(logits)))
    token = jnp.argmax(jnp.where(repeats, logits, bias.add(hyp.match, logits))).astype(jnp.int32)
    moved, emitted = model.move(cursor, token, duration)
    emitted &= active

    place = jnp.where(emitted, out.lengths, len(out.tokens))  # a write past the end is dropped
    out = Tokens(
        out.tokens.at[place].set(token, mode="drop"),
        out.frames.at[place].set(cursor.frame, mode="drop"),
        out.ends.at[place].set(jnp.clip(moved.frame, cursor.frame + 1, length), mode="drop"),
        out.scores.at[place].set(logits[token] - jax.nn.logsumexp(logits), mode="drop"),
        out.lengths + emitted,
        out.finite & (~active | (jnp.isfinite(logits).all() & jnp.isfinite(duration_logits).all())),
    )
    match = jnp.where(emitted, bias.advance(hyp.match, token), hyp.match)
    return _Hypothesis(select(active, moved, cursor), model.observe(hyp.predictor, token, emitted), match, out)
