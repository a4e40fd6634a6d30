"""Forced scores: the log-probability that a transducer or a CTC model gives a text, summed over its alignments.

Axes: Q texts, U places for tokens, F frames of the longest span, N durations.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxbias.search.beam import DEAD
from jaxbias.search.frame_model import FrameModel
from jaxbias.search.records import Texts, varying_like
from jaxbias.search.sparse import map_where

IMPOSSIBLE = -1e3  # no token counts as less likely, which keeps the running sums below exact enough
_CELLS_ON_A_CPU, _CELLS = 48, 4096  # of the lattice, at a time: each holds a score for every token


def forced_scores(model: FrameModel, states: jax.Array, texts: Texts, span: int) -> jax.Array:
    """float32[Q] for `states` float[B, T, D]. No text has more than `span` frames."""
    spans = states.at[texts.rows[:, None], texts.starts[:, None] + jnp.arange(span)].get(mode="clip")
    counts = texts.stops - texts.starts
    frames, _ = jax.vmap(model.frames)(spans, counts)
    if model.collapse_repeats:
        return jax.vmap(functools.partial(_ctc_sum, model))(frames, counts, texts)
    token, blank, lasting = _cells(model, frames, counts, texts)
    return jax.vmap(functools.partial(_lattice_sum, model.durations, counts.max()))(token, blank, lasting, texts)


def _cells(model: FrameModel, frames: jax.Array, counts: jax.Array, texts: Texts) -> tuple[jax.Array, ...]:
    """At each frame and place, the scores of the next token and of the blank [Q, F, U], and of durations [Q, F, U, N].

    The joint is nearly all the cost, so it runs only inside each text's own rectangle.
    """
    size, places = texts.tokens.shape

    def read(place: jax.Array, carry: tuple[Any, Any]) -> tuple[Any, Any]:
        predictors, outputs = carry
        predictors = model.caught_up(predictors, place <= texts.lengths)
        outputs = jax.tree.map(lambda past, new: past.at[:, place].set(new), outputs, predictors.output)
        return predictors._replace(unread=texts.tokens[:, place]), outputs

    first = jax.vmap(lambda _: model.start()[1])(texts.lengths)
    unread = jax.tree.map(lambda output: jnp.zeros((size, places, *output.shape[1:]), output.dtype), first.output)
    steps = texts.lengths.max() + 1
    _, outputs = jax.lax.fori_loop(jnp.zeros_like(steps), steps, read, varying_like(steps, (first, unread)))

    def cell(text: jax.Array, frame: jax.Array, place: jax.Array) -> tuple[jax.Array, ...]:
        logits, lasting = model.logits(frames[text, frame], jax.tree.map(lambda each: each[text, place], outputs))
        total = jax.nn.logsumexp(logits)
        lasting = jax.nn.log_softmax(lasting) if model.durations else lasting
        return logits[texts.tokens[text, place]] - total, logits[model.blank_id] - total, lasting

    text, frame, place = jnp.indices((size, frames.shape[1], places))
    wanted = (frame < counts[text]) & (texts.given[text] <= place) & (place <= texts.lengths[text])
    scores = map_where(cell, wanted, text, frame, place, chunk=_CELLS_ON_A_CPU, at_most=_CELLS)
    return tuple(jnp.nan_to_num(each, nan=IMPOSSIBLE).clip(IMPOSSIBLE, 0) for each in scores)


def _lattice_sum(
    durations: tuple[int, ...], steps: jax.Array, token: jax.Array, blank: jax.Array, lasting: jax.Array, text: Texts
) -> jax.Array:
    """The forward algorithm for one text. A path ends when it has written every token and has left the span.

    An RNN-T is a TDT whose only duration is 0: a token stays on its frame, and a blank always moves on by at least one.
    """
    places = jnp.arange(token.shape[1])
    if not durations:
        durations, lasting = (0,), jnp.zeros((*token.shape, 1))
    inside, cells = (text.given <= places) & (places < text.lengths), (token, blank, lasting)

    def step(frame: jax.Array, arriving: jax.Array) -> jax.Array:
        """arriving[d, U] holds the paths that will stand at each place d frames from now."""
        token, blank, lasting = (each[frame] for each in cells)
        here = arriving[0]
        if 0 in durations:
            stay = jnp.where(inside, token + lasting[:, durations.index(0)], 0)
            stayed = jnp.cumsum(stay) - stay
            here = jnp.where(places <= text.lengths, stayed + jax.lax.cumlogsumexp(here - stayed), DEAD)
        later = jnp.roll(arriving, -1, axis=0).at[-1].set(DEAD)
        for index, duration in enumerate(durations):
            moved = here + blank + lasting[:, index]
            if duration:
                moved = jnp.logaddexp(moved, jnp.roll(jnp.where(inside, here + token + lasting[:, index], DEAD), 1))
            ahead = max(duration, 1) - 1
            later = later.at[ahead].set(jnp.logaddexp(later[ahead], moved))
        return jnp.where(frame < text.stops - text.starts, later, arriving)

    start = jnp.full((max(*durations, 1), len(places)), DEAD).at[0].set(jnp.where(places == text.given, 0, DEAD))
    arriving = jax.lax.fori_loop(jnp.zeros_like(steps), steps, step, start)
    return jax.nn.logsumexp(arriving[:, text.lengths])


def _ctc_sum(model: FrameModel, frames: jax.Array, count: jax.Array, text: Texts) -> jax.Array:
    """The forward algorithm for one text, with the paths that end in a blank apart from those that end in a token."""
    places = jnp.arange(len(text.tokens))
    inside = (text.given <= places) & (places < text.lengths)
    differs = text.tokens != jnp.roll(text.tokens, 1)

    def step(paths: tuple[jax.Array, jax.Array], now: tuple[jax.Array, jax.Array]) -> tuple[Any, None]:
        waiting, sounding = paths  # at a place: before its token, and on it
        scores = jnp.nan_to_num(jax.nn.log_softmax(model.logits(now[1], None)[0]), nan=IMPOSSIBLE).clip(IMPOSSIBLE, 0)
        previous = jnp.roll(sounding, 1)
        entering = jnp.logaddexp(jnp.logaddexp(waiting, sounding), jnp.where(differs, previous, DEAD))
        after = (
            jnp.logaddexp(waiting, previous) + scores[model.blank_id],
            jnp.where(inside, entering + scores[text.tokens], DEAD),
        )
        return jax.tree.map(functools.partial(jnp.where, now[0] < count), after, paths), None

    start = jnp.where(places == text.given, 0, DEAD), jnp.where(inside, DEAD, DEAD)
    (waiting, sounding), _ = jax.lax.scan(step, start, (jnp.arange(len(frames)), frames))
    return jnp.logaddexp(waiting, jnp.roll(sounding, 1))[text.lengths]
