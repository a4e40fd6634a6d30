"""Beam search for TDT, RNN-T and CTC, in which hypotheses that say the same words are merged."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.records import PAD, Cursor, Tokens, Wording, select, varying_like

if TYPE_CHECKING:
    from jaxbias.search.transducer import Transducer

DEAD = -1e30  # the score of an empty place in the beam; finite, so that sums never give NaN
SPARE_TOKENS = 2  # each hypothesis offers K + this many tokens, since some will merge
SHORTLIST = 4  # this many × K of all offers are compared for merging


class _Key(NamedTuple):
    """Hypotheses that agree on all of this, but for the symbols of the frame, are one."""

    cursor: Cursor
    match: jax.Array  # int32[2], the state of the bias
    digest: jax.Array  # uint32[]


class _Beam(NamedTuple):
    """One row's hypotheses, best first. All but `finite` have a leading axis K."""

    key: _Key
    predictor: Any
    score: jax.Array  # float32[K], bonuses included
    finite: jax.Array  # bool[]


class Link(NamedTuple):
    """How a hypothesis came from the step before. Following these back gives its tokens, so no step copies any."""

    parent: jax.Array  # int32
    token: jax.Array  # int32, PAD if nothing was emitted
    frame: jax.Array  # int32
    end: jax.Array  # int32
    score: jax.Array  # float32


def beam_search(
    model: Transducer, states: jax.Array, lengths: jax.Array, bias: Bias, wording: Wording, beam_size: int
) -> Tokens:
    """The best of `beam_size` hypotheses for each row of `states` float[B, T, D], with `lengths` int32[B]."""
    frames, finite = jax.vmap(model.frames)(states, lengths)
    beams = jax.vmap(functools.partial(_start, model, beam_size), (Bias.axes(), 0, 0))(bias, lengths, finite)
    step = jax.vmap(functools.partial(_step, model, wording), (Bias.axes(), 0, 0, 0))
    zeros = jnp.zeros_like(beams.score, jnp.int32, shape=(states.shape[1] * model.max_symbols, *beams.score.shape))
    trail = Link(zeros, zeros, zeros, zeros, zeros.astype(jnp.float32))  # [U, B, K]

    def unfinished(carry: tuple[jax.Array, _Beam, Link]) -> jax.Array:
        return (carry[1].key.cursor.frame < lengths[:, None]).any()

    def advance(carry: tuple[jax.Array, _Beam, Link]) -> tuple[jax.Array, _Beam, Link]:
        steps, beams, trail = carry
        beams, links = step(bias, frames, lengths, beams)
        return steps + 1, beams, jax.tree.map(lambda past, new: past.at[steps].set(new), trail, links)

    steps, beams, trail = jax.lax.while_loop(unfinished, advance, (jnp.zeros_like(lengths[0]), beams, trail))
    return trace_back(trail, steps, beams.finite)


def _start(model: Transducer, beam_size: int, bias: Bias, length: jax.Array, finite: jax.Array) -> _Beam:
    cursor, predictor = model.start()
    copies = jax.vmap(lambda _: (_Key(cursor, bias.start(), jnp.uint32(0)), predictor))(jnp.arange(beam_size))
    return varying_like(length, _Beam(*copies, jnp.full(beam_size, DEAD, jnp.float32).at[0].set(0), finite))


def _step(
    model: Transducer, wording: Wording, bias: Bias, frames: jax.Array, length: jax.Array, beam: _Beam
) -> tuple[_Beam, Link]:
    """Extends the hypotheses of one row that are furthest behind in the audio. The others wait."""
    beam_size = len(beam.score)
    now = beam.key.cursor.frame.min()
    active = (beam.key.cursor.frame == now) & (now < length)

    def offer(key: _Key, predictor: Any, active: jax.Array) -> tuple[jax.Array, ...]:
        logits, duration_logits = model.logits(frames[now], predictor)
        own = jax.nn.log_softmax(logits)
        repeats = model.repeats(key.cursor, jnp.arange(len(own)))
        biased = jnp.where(repeats, own, bias.add(key.match, own))
        gains, tokens = jax.lax.top_k(biased, min(beam_size + SPARE_TOKENS, len(own)))
        gains = jnp.where(active, gains, jnp.full_like(gains, DEAD).at[0].set(0))
        finite = ~active | (jnp.isfinite(logits).all() & jnp.isfinite(duration_logits).all())
        return gains, tokens, own[tokens], model.duration(duration_logits), finite

    gains, tokens, own, durations, finite = jax.vmap(offer)(beam.key, beam.predictor, active)
    offers = jnp.nan_to_num(beam.score[:, None] + gains, nan=DEAD)
    scores, places = jax.lax.top_k(offers.ravel(), min(SHORTLIST * beam_size, offers.size))

    def take(score: jax.Array, place: jax.Array) -> tuple[jax.Array, _Key, Link]:
        parent, token = place // offers.shape[1], tokens.ravel()[place]
        key = jax.tree.map(lambda field: field[parent], beam.key)
        cursor, emitted = model.move(key.cursor, token, durations[parent])
        emitted &= active[parent]
        spoken = (bias.advance(key.match, token), wording.extend(key.digest, token))
        key = _Key(select(active[parent], cursor, key.cursor), *select(emitted, spoken, (key.match, key.digest)))
        end = jnp.clip(cursor.frame, now + 1, length)
        link = Link(parent, jnp.where(emitted, token, PAD), now, end, own.ravel()[place])
        done = key.cursor.frame >= length
        return jnp.where(done, score + bias.settle(key.match), score), select(done, finished(key), key), link

    def finished(key: _Key) -> _Key:
        return _Key(Cursor(length, jnp.int32(0), jnp.int32(model.blank_id)), bias.start(), key.digest)

    scores, keys, links = jax.vmap(take)(scores, places)
    identity = jnp.column_stack([keys.cursor.frame, keys.cursor.held, keys.match, keys.digest.astype(jnp.int32)])
    scores, best = jax.lax.top_k(merge_equal(scores, identity), beam_size)
    keys, links = jax.tree.map(lambda field: field[best], (keys, links))
    keys = jax.vmap(lambda key, score: select(score > DEAD / 2, key, finished(key)))(keys, scores)
    predictors = jax.tree.map(lambda field: field[links.parent], beam.predictor)
    predictors = jax.vmap(model.observe)(predictors, jnp.maximum(links.token, 0), links.token != PAD)
    return _Beam(keys, predictors, scores, beam.finite & finite.all()), links


def merge_equal(scores: jax.Array, identity: jax.Array) -> jax.Array:
    """Gives the best of each group its summed probability, and the rest DEAD. float32[N], int32[N, F] to float32[N]."""
    group = jnp.where((identity[:, None] == identity).all(axis=-1), scores, 2 * DEAD)
    leads = jnp.argmax(group, axis=1) == jnp.arange(len(scores))
    return jnp.where(leads, jnp.maximum(jax.nn.logsumexp(group, axis=1), DEAD), DEAD)


def trace_back(trail: Link, steps: jax.Array, finite: jax.Array) -> Tokens:
    """The tokens of each row's first hypothesis, from the first `steps` of `trail` [U, B, K]."""
    places, batch, _ = trail.parent.shape
    rows = jnp.arange(batch)

    def back(count: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        slot, path = carry
        step = steps - 1 - count
        return trail.parent[step, rows, slot], path.at[step].set(slot)

    path = jnp.zeros_like(trail.parent[..., 0])
    _, path = jax.lax.fori_loop(jnp.zeros_like(steps), steps, back, (path[0], path))
    best = jax.tree.map(lambda field: jnp.take_along_axis(field, path[..., None], axis=2)[..., 0].T, trail)  # [B, U]
    emitted = (best.token != PAD) & (jnp.arange(places) < steps)
    place = jnp.where(emitted, jnp.cumsum(emitted, axis=1) - 1, places)

    def compact(field: jax.Array, fill: int = 0) -> jax.Array:
        return jnp.full_like(field, fill).at[rows[:, None], place].set(field, mode="drop")

    lengths = emitted.sum(axis=1, dtype=jnp.int32)
    return Tokens(
        compact(best.token, PAD), compact(best.frame), compact(best.end), compact(best.score), lengths, finite
    )
