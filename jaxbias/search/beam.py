"""Beam search for TDT, RNN-T and CTC, in which hypotheses that say the same words are merged.

The guard needs the tokens of plain greedy search too, so a beam can hold one more hypothesis, which ignores the bonuses
and is never dropped. Wherever another has the same tokens and frame, the plain one borrows its network outputs.

Axes: B rows, K hypotheses, N the same with the plain one, T frames, D the width of a state, U steps.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.frame_model import FrameModel
from jaxbias.search.records import HASH_BASE, PAD, Cursor, Predictor, Tokens, Tree, Wording, select, varying_like
from jaxbias.search.selection import top_k
from jaxbias.search.sparse import map_where

DEAD = -1e30  # An empty place in the beam has this score. It is finite, so that sums never give NaN.
SPARE_TOKENS = 2  # Each hypothesis offers this many tokens more than K, since some offers will merge.
SHORTLIST = 4  # Only the best SHORTLIST × K offers are compared for merging.
HOPELESS = 4.0  # A hypothesis is dropped once it is this far behind what another is sure to keep.


class _Key(NamedTuple):
    """Hypotheses are merged if they agree on all of this, except for how many tokens the frame has given so far."""

    cursor: Cursor
    match: jax.Array  # int32[2], the state of the bias
    digest: jax.Array  # uint32[], a hash of the wording so far


class _Beam(NamedTuple):
    """Holds one row's hypotheses, best first, and then the plain one."""

    key: _Key  # [N]
    predictor: Predictor  # [N]
    history: jax.Array  # uint32[N], a hash of the tokens so far
    score: jax.Array  # float32[K], bonuses included
    finite: jax.Array  # bool[]
    margin: jax.Array  # float32[], HOPELESS and the most that a suppressed term can cost


class _Offers(NamedTuple):
    """Holds the K + 2 best tokens with which one hypothesis could go on, and then the best without the bonuses."""

    tokens: jax.Array  # int32[K + 3]
    gains: jax.Array  # float32[K + 2], what each adds to the score
    own: jax.Array  # float32[K + 3], the same without the bonus
    duration: jax.Array  # int32[]
    finite: jax.Array  # bool[]


class Link(NamedTuple):
    """Says how a hypothesis came from the step before.

    Following the links back gives its tokens, so no step has to copy any.
    """

    parent: jax.Array  # int32, its place in the beam of the step before
    token: jax.Array  # int32, PAD if nothing was emitted
    frame: jax.Array  # int32, the frame at which the token was chosen
    end: jax.Array  # int32, the frame at which the last token now ends, or 0 if this step leaves that as it was
    score: jax.Array  # float32, the model's own log-probability of the token


def beam_search(
    model: FrameModel,
    states: jax.Array,
    lengths: jax.Array,
    bias: Bias,
    wording: Wording,
    beam_size: int,
    *,
    with_plain: bool = False,
) -> list[Tokens]:
    """Finds the best of `beam_size` hypotheses for each row of `states` float[B, T, D], with `lengths` int32[B].

    `with_plain` adds the tokens of a greedy search without bias to the result.
    """
    frames, finite = jax.vmap(model.frames)(states, lengths)
    start = functools.partial(_start, model, beam_size, beam_size + with_plain)
    beams = jax.vmap(start, (Bias.axes(), 0, 0))(bias, lengths, finite)
    zeros = jnp.zeros_like(beams.score, jnp.int32, shape=(states.shape[1] * model.max_symbols, *beams.history.shape))
    trail = Link(zeros, zeros, zeros, zeros, zeros.astype(jnp.float32))  # [U, B, N]

    def unfinished(carry: tuple[jax.Array, _Beam, Link]) -> jax.Array:
        return (carry[1].key.cursor.frame < lengths[:, None]).any()

    def advance(carry: tuple[jax.Array, _Beam, Link]) -> tuple[jax.Array, _Beam, Link]:
        steps, beams, trail = carry
        beams, links = _step(model, wording, bias, frames, lengths, beams)
        return steps + 1, beams, jax.tree.map(lambda past, new: past.at[steps].set(new), trail, links)

    steps, beams, trail = jax.lax.while_loop(unfinished, advance, (jnp.zeros_like(lengths[0]), beams, trail))
    found = jax.vmap(functools.partial(trace_back, trail, steps, beams.finite))(beam_size * jnp.arange(1 + with_plain))
    return [Tokens(*fields) for fields in zip(*found, strict=True)]


def _start(model: FrameModel, beam_size: int, places: int, bias: Bias, length: jax.Array, finite: jax.Array) -> _Beam:
    (cursor, predictor), empty = model.start(), jnp.uint32(0)
    copies = jax.vmap(lambda _: (_Key(cursor, bias.start(), empty), predictor, empty))(jnp.arange(places))
    scores = jnp.full(beam_size, DEAD, jnp.float32).at[0].set(0)
    return varying_like(length, _Beam(*copies, scores, finite, HOPELESS + bias.worst_penalty()))


def _step(
    model: FrameModel, wording: Wording, bias: Bias, frames: jax.Array, lengths: jax.Array, beams: _Beam
) -> tuple[_Beam, Link]:
    """Extends the hypotheses of each row that are furthest behind in the audio. The others wait."""
    beam_size, frame = beams.score.shape[1], beams.key.cursor.frame

    def offer(row: jax.Array, key: _Key, output: Any) -> _Offers:
        logits, total, duration, finite = model.look(frames[row, key.cursor.frame], output)
        biased = model.biased(logits, key.cursor, bias.row(row), key.match)
        best, tokens = top_k(biased, min(beam_size + SPARE_TOKENS, len(logits)))
        tokens = jnp.append(tokens, top_k(logits, 1)[1])
        return _Offers(tokens, best - total, logits[tokens] - total, duration, finite)

    row, place = jnp.indices(frame.shape)
    active = (frame <= frame[:, :beam_size].min(axis=1, keepdims=True)) & (frame < lengths[:, None])
    like_last = (frame == frame[:, -1:]) & (beams.history == beams.history[:, -1:])
    lenders = jnp.where(place < beam_size, place, jnp.argmax(like_last, axis=1, keepdims=True))
    looks = active & (lenders == place)
    beams = beams._replace(predictor=model.caught_up(beams.predictor, looks))
    offers = map_where(offer, looks, row, beams.key, beams.predictor.output)
    keep = jax.vmap(functools.partial(_keep_best, model, wording), (Bias.axes(), 0, 0, 0, 0, 0))
    return keep(bias, lengths, active, lenders, beams, offers)


def _keep_best(
    model: FrameModel,
    wording: Wording,
    bias: Bias,
    length: jax.Array,
    active: jax.Array,
    lenders: jax.Array,
    beam: _Beam,
    offers: _Offers,
) -> tuple[_Beam, Link]:
    """Chooses one row's next beam. `lenders` int32[N] says whose offers and predictor each hypothesis uses."""
    offers = _pick(offers, lenders)
    beam_size, per_parent = len(beam.score), offers.gains.shape[1]
    # A hypothesis that is waiting makes a single offer, which is to stay as it is.
    gains = select(active, offers.gains, jnp.full_like(offers.gains, DEAD).at[:, 0].set(0))[:beam_size]
    scores = jnp.nan_to_num(beam.score[:, None] + gains, nan=DEAD)
    scores, places = jax.lax.top_k(scores.ravel(), min(SHORTLIST * beam_size, scores.size))
    count, plain = len(scores), jnp.arange(beam_size, len(active))  # The plain hypothesis takes its last offer.
    parents, ranks = jnp.append(places // per_parent, plain), jnp.append(places % per_parent, 0 * plain + per_parent)

    def finished(key: _Key) -> _Key:
        """Keeps only the wording, so that finished hypotheses with the same words are merged."""
        return _Key(Cursor(length, jnp.int32(0), jnp.int32(model.blank_id)), bias.start(), key.digest)

    def take(parent: jax.Array, rank: jax.Array) -> tuple[jax.Array, _Key, Link]:
        """Makes a hypothesis of one offer, and settles its open match if it has reached the end of the audio."""
        old, token = _pick(beam.key, parent), offers.tokens[parent, rank]
        cursor, emitted = model.move(old.cursor, token, offers.duration[parent])
        emitted &= active[parent]
        spoken = (bias.advance(old.match, token), wording.extend(old.digest, token))
        key = _Key(select(active[parent], cursor, old.cursor), *select(emitted, spoken, (old.match, old.digest)))
        sounding = emitted | (active[parent] & model.repeats(old.cursor, token))
        end = jnp.where(sounding, jnp.clip(cursor.frame, old.cursor.frame + 1, length), 0)
        link = Link(parent, jnp.where(emitted, token, PAD), old.cursor.frame, end, offers.own[parent, rank])
        done = key.cursor.frame >= length
        return jnp.where(done, bias.settle(key.match), 0), select(done, finished(key), key), link

    settled, keys, links = jax.vmap(take)(parents, ranks)
    identity = jnp.column_stack([keys.cursor.frame, keys.cursor.held, keys.match, keys.digest.astype(jnp.int32)])
    scores, best = jax.lax.top_k(merge_equal(scores + settled[:count], identity[:count]), beam_size)
    keys, links = _pick((keys, links), jnp.append(best, 0 * plain + count))
    hopeful = scores >= (scores - jax.vmap(bias.advanced)(keys.match[:beam_size])).max() - beam.margin
    alive = jnp.append(hopeful, plain > 0)
    keys, tokens = select(alive, keys, jax.vmap(finished)(keys)), jnp.where(alive, links.token, PAD)
    predictor, history = _pick(beam.predictor, lenders[links.parent]), beam.history[links.parent]
    after = tokens, history * jnp.uint32(HASH_BASE) + tokens.astype(jnp.uint32) + 1
    unread, history = select(tokens != PAD, after, (predictor.unread, history))
    finite = beam.finite & (offers.finite | ~active).all()
    predictor, scores = predictor._replace(unread=unread), jnp.where(hopeful, scores, DEAD)
    return _Beam(keys, predictor, history, scores, finite, beam.margin), links._replace(token=tokens)


def _pick(tree: Tree, places: jax.Array) -> Tree:
    return jax.tree.map(lambda field: field[places], tree)


def merge_equal(scores: jax.Array, identity: jax.Array) -> jax.Array:
    """Merges the `scores` float32[N] whose rows of `identity` int32[N, F] are equal.

    The best of each group gets the sum of the group's probabilities, and the others become DEAD.
    """
    group = jnp.where((identity[:, None] == identity).all(axis=-1), scores, 2 * DEAD)
    leads = jnp.argmax(group, axis=1) == jnp.arange(len(scores))
    return jnp.where(leads, jnp.maximum(jax.nn.logsumexp(group, axis=1), DEAD), DEAD)


def trace_back(trail: Link, steps: jax.Array, finite: jax.Array, last: jax.Array | int = 0) -> Tokens:
    """Reads the first `steps` links of `trail` [U, B, N] for the tokens of the hypotheses that end in place `last`."""
    places, batch, _ = trail.parent.shape
    rows = jnp.arange(batch)

    def back(count: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        slot, path = carry
        step = steps - 1 - count
        return trail.parent[step, rows, slot], path.at[step].set(slot)

    path = jnp.zeros_like(trail.parent[..., 0])
    _, path = jax.lax.fori_loop(jnp.zeros_like(steps), steps, back, (path[0] + last, path))
    best = jax.tree.map(lambda field: jnp.take_along_axis(field, path[..., None], axis=2)[..., 0].T, trail)  # [B, U]
    emitted = (best.token != PAD) & (jnp.arange(places) < steps)
    latest = jnp.cumsum(emitted, axis=1) - 1
    place = jnp.where(emitted, latest, places)

    def compact(field: jax.Array, fill: int = 0) -> jax.Array:
        return jnp.full_like(field, fill).at[rows[:, None], place].set(field, mode="drop")

    lengths = emitted.sum(axis=1, dtype=jnp.int32)
    ends = jnp.zeros_like(best.end).at[rows[:, None], latest].max(best.end)
    return Tokens(compact(best.token, PAD), compact(best.frame), ends, compact(best.score), lengths, finite)
