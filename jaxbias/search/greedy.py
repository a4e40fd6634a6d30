"""Greedy search. It has one step function, and two loops around it that give the same tokens.

The guard needs the plain tokens as well as the biased ones, so each row can hold N = 2 hypotheses, its twins. The
plain twin borrows the biased one's network outputs until a bonus first changes a choice. Until then it costs nothing.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.frame_model import FrameModel
from jaxbias.search.records import PAD, Cursor, Predictor, Tokens, Tree, select, varying_like
from jaxbias.search.selection import top_k
from jaxbias.search.sparse import map_where


class _Hypothesis(NamedTuple):
    """In the loop, every array has the leading axes B and N."""

    cursor: Cursor
    predictor: Predictor
    match: jax.Array  # int32[2], the state of the bias
    out: Tokens  # the tokens of this hypothesis alone, so far
    borrows: jax.Array  # bool[], whether this is the plain twin, and all its choices so far were the biased one's


class _Choice(NamedTuple):
    token: jax.Array  # int32[]
    score: jax.Array  # float32[], the model's own log-probability of the token
    duration: jax.Array  # int32[]
    finite: jax.Array  # bool[]


def greedy_search(
    model: FrameModel,
    states: jax.Array,
    lengths: jax.Array,
    bias: Bias,
    *,
    with_plain: bool = False,
    lockstep: bool | None = None,
) -> list[Tokens]:
    """Takes the best token after the bonus, step by step.

    Args:
        model: the decoder.
        states: float[B, T, D].
        lengths: int32[B].
        bias: the lists and their strengths.
        with_plain: whether the result also holds the tokens of a search without bias, after the biased ones.
        lockstep: whether all rows move through the frames together. Otherwise each moves at its own pace, which takes
            fewer steps where frames can be skipped or hold several tokens. None chooses by the model.
    """
    frames, finite = jax.vmap(model.frames)(states, lengths)
    start = functools.partial(_start, model, states.shape[1] * model.max_symbols, 1 + with_plain)
    first = jax.vmap(start, (Bias.axes(), 0, 0))(bias, lengths, finite)
    step = functools.partial(_step, model, bias, frames, lengths)

    def run(rows: _Hypothesis, stops: jax.Array) -> _Hypothesis:
        # The batch shares one loop, because a vmapped loop would copy every row's whole state at each step.
        return jax.lax.while_loop(lambda rows: (rows.cursor.frame < stops).any(), functools.partial(step, stops), rows)

    def one_frame(rows: _Hypothesis, frame: jax.Array) -> tuple[_Hypothesis, None]:
        stops = jnp.minimum(lengths, frame + 1)[:, None]
        return step(stops, rows) if model.max_symbols == 1 else run(rows, stops), None

    if model.max_symbols == 1 if lockstep is None else lockstep:
        last, _ = jax.lax.scan(one_frame, first, jnp.arange(states.shape[1]))
    else:
        last = run(first, lengths[:, None])
    return [Tokens(*(field[:, twin] for field in last.out)) for twin in range(1 + with_plain)]


def _start(model: FrameModel, places: int, twins: int, bias: Bias, length: jax.Array, finite: jax.Array) -> _Hypothesis:
    zeros = jnp.zeros(places, jnp.int32)
    out = Tokens(zeros + PAD, zeros, zeros, zeros.astype(jnp.float32), jnp.int32(0), finite)
    copies = jax.vmap(lambda twin: _Hypothesis(*model.start(), bias.start(), out, twin > 0))(jnp.arange(twins))
    return varying_like(length, copies)


def _step(
    model: FrameModel, bias: Bias, frames: jax.Array, lengths: jax.Array, stops: jax.Array, rows: _Hypothesis
) -> _Hypothesis:
    """Chooses a token for each hypothesis that has not yet reached its row's frame in `stops` int32[B, 1]."""

    def choose(row: jax.Array, cursor: Cursor, output: Any, match: jax.Array) -> list[_Choice]:
        """Gives the choice with the bonus and the choice without it, from one call of the network."""
        logits, total, duration, finite = model.look(frames[row, cursor.frame], output)
        tokens = (top_k(scores, 1)[1][0] for scores in (model.biased(logits, cursor, bias.row(row), match), logits))
        return [_Choice(token, logits[token] - total, duration, finite) for token in tokens]

    active = rows.cursor.frame < stops
    row, twin = jnp.indices(active.shape)
    predictors = _borrowed(rows.borrows, model.caught_up(rows.predictor, active & ~rows.borrows))
    found = map_where(choose, active & ~rows.borrows, row, rows.cursor, predictors.output, rows.match)
    choices = select(twin == 0, *_borrowed(rows.borrows, found))
    borrows = rows.borrows & (~active | (choices.token == choices.token[:, :1]))

    take = jax.vmap(jax.vmap(functools.partial(_take, model), (None, None, 0, 0, 0)), (Bias.axes(), 0, 0, 0, 0))
    return take(bias, lengths, active, rows._replace(predictor=predictors, borrows=borrows), choices)


def _borrowed(borrows: jax.Array, tree: Tree) -> Tree:
    """Gives each hypothesis that borrows the values of its biased twin."""
    return jax.tree.map(lambda field: select(~borrows, field, field[:, :1]), tree)


def _take(
    model: FrameModel, bias: Bias, length: jax.Array, active: jax.Array, hyp: _Hypothesis, choice: _Choice
) -> _Hypothesis:
    """Applies a choice to one hypothesis."""
    cursor, out = hyp.cursor, hyp.out
    moved, emitted = model.move(cursor, choice.token, choice.duration)
    emitted &= active
    place = jnp.where(emitted, out.lengths, len(out.tokens))  # A write past the end is dropped.
    sounding = jnp.where(active & model.repeats(cursor, choice.token), out.lengths - 1, place)
    out = Tokens(
        out.tokens.at[place].set(choice.token, mode="drop"),
        out.frames.at[place].set(cursor.frame, mode="drop"),
        out.ends.at[sounding].set(jnp.clip(moved.frame, cursor.frame + 1, length), mode="drop"),
        out.scores.at[place].set(choice.score, mode="drop"),
        out.lengths + emitted,
        out.finite & (choice.finite | ~active),
    )
    match = jnp.where(emitted, bias.advance(hyp.match, choice.token), hyp.match)
    predictor = hyp.predictor._replace(unread=jnp.where(emitted, choice.token, hyp.predictor.unread))
    return hyp._replace(cursor=select(active, moved, cursor), predictor=predictor, match=match, out=out)
