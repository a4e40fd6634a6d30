"""Greedy search: one step function, and two loops that give the same tokens."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.records import PAD, Cursor, Tokens, select, varying_like
from jaxbias.search.sparse import map_where

if TYPE_CHECKING:
    from jaxbias.search.transducer import Transducer


class _Hypothesis(NamedTuple):
    cursor: Cursor
    predictor: Any
    match: jax.Array  # int32[2], the state of the bias
    out: Tokens  # without the axis B


class _Choice(NamedTuple):
    token: jax.Array  # int32[]
    duration: jax.Array  # int32[]
    score: jax.Array  # float32[], the model's own log-probability of the token
    finite: jax.Array  # bool[]
    swayed: jax.Array  # bool[]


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
    step = functools.partial(_step, model, bias, frames, lengths)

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
    out = Tokens(zeros + PAD, zeros, zeros, zeros.astype(jnp.float32), jnp.int32(0), finite, jnp.bool(False))
    return varying_like(length, _Hypothesis(*model.start(), bias.start(), out))


def _step(
    model: Transducer, bias: Bias, frames: jax.Array, lengths: jax.Array, stops: jax.Array, rows: _Hypothesis
) -> _Hypothesis:
    """One choice for each row that has not reached its frame of `stops`."""

    def choose(row: jax.Array, cursor: Cursor, output: Any, match: jax.Array) -> _Choice:
        logits, total, duration, finite = model.look(frames[row, cursor.frame], output)
        token = jnp.argmax(model.biased(logits, cursor, bias.row(row), match)).astype(jnp.int32)
        return _Choice(token, duration, logits[token] - total, finite, token != jnp.argmax(logits))

    active = rows.cursor.frame < stops
    choices = map_where(choose, active, jnp.arange(len(active)), rows.cursor, rows.predictor[0], rows.match)
    take = jax.vmap(functools.partial(_take, model), (Bias.axes(), 0, 0, 0, 0))
    rows, emitted = take(bias, lengths, active, rows, choices)
    return rows._replace(predictor=model.observe(rows.predictor, choices.token, emitted))


def _take(
    model: Transducer, bias: Bias, length: jax.Array, active: jax.Array, hyp: _Hypothesis, choice: _Choice
) -> tuple[_Hypothesis, jax.Array]:
    """One row after its choice, but for its predictor, and whether it emitted a token."""
    cursor, out = hyp.cursor, hyp.out
    moved, emitted = model.move(cursor, choice.token, choice.duration)
    emitted &= active
    place = jnp.where(emitted, out.lengths, len(out.tokens))  # a write past the end is dropped
    sounding = jnp.where(active & model.repeats(cursor, choice.token), out.lengths - 1, place)
    out = Tokens(
        out.tokens.at[place].set(choice.token, mode="drop"),
        out.frames.at[place].set(cursor.frame, mode="drop"),
        out.ends.at[sounding].set(jnp.clip(moved.frame, cursor.frame + 1, length), mode="drop"),
        out.scores.at[place].set(choice.score, mode="drop"),
        out.lengths + emitted,
        out.finite & (choice.finite | ~active),
        out.swayed | (choice.swayed & active),
    )
    match = jnp.where(emitted, bias.advance(hyp.match, choice.token), hyp.match)
    return _Hypothesis(select(active, moved, cursor), hyp.predictor, match, out), emitted
