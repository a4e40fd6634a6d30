"""Beam search for an attention decoder. With a beam of one, it is greedy search.

All hypotheses grow by one token a step, until each has written the end token.
Axes: K hypotheses, U places for tokens, V tokens.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.beam import DEAD, SHORTLIST, SPARE_TOKENS, merge_equal
from jaxbias.search.records import PAD, Wording, select
from jaxbias.search.refund import refunded
from jaxbias.search.selection import top_k

# Text is in a loop once it has said something this many times in a row, and this many of its tokens are repeats.
LOOP_ROUNDS, LOOP_TOKENS = 3, 12
PLAUSIBLE = 6.0  # No bonus lifts a token whose log-probability is this far below the best.


class TextBeam(NamedTuple):
    """Holds one row's hypotheses, ranked by their mean score for each token. Every field has a leading axis K."""

    tokens: jax.Array  # int32[K, U], PAD past the length
    scores: jax.Array  # float32[K, U], the model's own log-probabilities, 0 past the length
    slots: jax.Array  # int32[K, U], where in the beam the hypothesis stood when it chose each token
    length: jax.Array  # int32[K], the end token included
    last: jax.Array  # int32[K], the token that the model reads next
    total: jax.Array  # float32[K], bonuses included
    room: jax.Array  # float32[K], the most that the open match can be paid
    match: jax.Array  # int32[K, 2], the state of the bias
    digest: jax.Array  # uint32[K], a hash of the wording so far
    echoes: jax.Array  # int32[K, U]. Entry p - 1 counts the last tokens that repeat the token p places before them.
    done: jax.Array  # bool[K]
    finite: jax.Array  # bool[K]

    @classmethod
    def start(cls, bias: Bias, token: jax.Array, size: int, places: int) -> "TextBeam":
        zeros = jnp.zeros(places, jnp.int32)

        def empty(total: jax.Array) -> TextBeam:
            text = zeros + PAD, zeros.astype(jnp.float32), zeros, jnp.int32(0), token
            credit = total, jnp.float32(0), bias.start()
            return cls(*text, *credit, jnp.uint32(0), zeros, jnp.bool(False), jnp.bool(True))

        return jax.vmap(empty)(jnp.full(size, DEAD, jnp.float32).at[0].set(0))

    def extend(
        self, logits: jax.Array, place: jax.Array, must_end: jax.Array, end_id: int, bias: Bias, wording: Wording
    ) -> "TextBeam":
        """Chooses the tokens at `place` by `logits` float32[K, V]. Once the best hypothesis is done, the beam stays."""
        size, width = logits.shape
        periods = jnp.arange(1, self.tokens.shape[1] + 1)

        def earlier(hyp: TextBeam) -> jax.Array:
            """Gives the tokens 1, 2, ... U places before `place`, as int32[U]. Where there is none, it gives V."""
            return jnp.where(periods <= place, hyp.tokens[place - periods], width)

        def offer(hyp: TextBeam, own: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
            """Gives the gains of the best tokens for one hypothesis, those tokens, and the room that each leaves."""
            gains, rooms = refunded(bias, hyp.match, hyp.room, own, earlier(hyp), end_id)
            ending = jnp.where(hyp.done, 0, gains[end_id])
            looping = hyp.echoes >= jnp.maximum((LOOP_ROUNDS - 1) * periods, LOOP_TOKENS)
            allowed = own.at[jnp.where(looping, earlier(hyp), width)].set(DEAD, mode="drop")
            if size > 1:  # A beam would take any chance to end before a hard passage, so the end must be likely.
                allowed = allowed.at[end_id].set(jnp.where(jnp.exp(own[end_id]) > 0.5, own[end_id], DEAD))
            gains = jnp.where(allowed >= allowed.max() - PLAUSIBLE, gains, DEAD)
            gains, tokens = top_k(gains, 1 if size == 1 else min(size + SPARE_TOKENS, width))
            only_the_end = jnp.full_like(gains, DEAD).at[0].set(ending), jnp.full_like(tokens, end_id)
            gains, tokens = select(hyp.done | must_end, only_the_end, (gains, tokens))
            return gains, tokens, rooms[tokens]

        def take(choice: jax.Array) -> TextBeam:
            """Makes a hypothesis of one offer."""
            slot, token = choice // tokens.shape[1], tokens.ravel()[choice]
            hyp = jax.tree.map(lambda field: field[slot], self)
            longer = TextBeam(
                hyp.tokens.at[place].set(token),
                hyp.scores.at[place].set(own[slot, token]),
                hyp.slots.at[place].set(slot),
                hyp.length + 1,
                token,
                hyp.total,
                rooms.ravel()[choice],
                jnp.where(token == end_id, bias.start(), bias.advance(hyp.match, token)),
                wording.extend(hyp.digest, token),
                jnp.where(earlier(hyp) == token, hyp.echoes + 1, 0),
                (token == end_id) | ~finite,
                finite,
            )
            return select(hyp.done, hyp, longer)._replace(total=totals.ravel()[choice])

        own = jax.nn.log_softmax(logits)
        finite = self.finite.all() & jnp.isfinite(logits.sum())
        gains, tokens, rooms = jax.vmap(offer)(self, own)
        totals = jnp.maximum(jnp.nan_to_num(self.total[:, None] + gains, nan=DEAD), DEAD)
        means = totals / (self.length + ~self.done)[:, None]
        offers = jax.vmap(take)(jax.lax.top_k(means.ravel(), min(SHORTLIST * size, means.size))[1])
        identity = jnp.column_stack([offers.done, offers.match, offers.digest.astype(jnp.int32)])
        offers = offers._replace(total=merge_equal(offers.total, identity))
        _, best = jax.lax.top_k(offers.total / offers.length, size)
        return select(self.done[0], self, jax.tree.map(lambda field: field[best], offers))
