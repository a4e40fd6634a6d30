"""Bonuses for a model whose tokens are tied to no frames: a match is paid at most a share of what its tokens cost.

A term that earned more than it cost would be worth writing anywhere in the text, and again after itself.
A model soon repeats itself for next to nothing, so a token that the text already has is not refunded at all.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import START, Automaton, Bias

REFUND = 0.9


def refunded(
    bias: Bias, state: jax.Array, room: jax.Array, own: jax.Array, written: jax.Array, end_id: int
) -> tuple[jax.Array, jax.Array]:
    """What each token adds to a hypothesis's score, and the room that it leaves. Both are float32[V].

    This is the formula of `Automaton.bonus`, with each of its three terms held within the room. Penalties pass whole.

    Args:
        bias: one row's lists.
        state: int32[2], the hypothesis's state in them.
        room: float32[], the most that its open match can be paid so far.
        own: float32[V], the model's log-probabilities.
        written: int32[U], the tokens of the text, and V at unused places.
        end_id: the token that ends the text, and so settles the match.
    """
    if not (lists := bias.present()):
        return own, jnp.zeros_like(own)

    def summed(credit: Callable[[Automaton, jax.Array], jax.Array]) -> jax.Array:
        return sum((bias.strengths[i] * credit(automaton, state[i]) for i, automaton in lists), jnp.float32(0))

    closes, inert = lists[0][1].closes, lists[0][1].inert  # the lists share a tokenizer and a rule
    advanced = jnp.minimum(summed(lambda automaton, at: automaton.potential[at]), room)
    completed = jnp.minimum(summed(lambda automaton, at: automaton.completion[at]), room)
    gain = summed(lambda automaton, at: automaton.rows.gain(at))
    goes_on = ~closes | (gain > summed(lambda automaton, _: automaton.rows.gain(jnp.int32(START))))
    kept = jnp.where(closes, completed, 0)
    after = jnp.where(goes_on, room - jax.nn.relu(kept), 0) - REFUND * own.at[written].set(0, mode="drop")
    bonus = jnp.where(inert, 0, jnp.minimum(gain, after) - advanced + kept)
    bonus = jnp.where(jnp.arange(len(own)) == end_id, completed - advanced, bonus)
    return own + bonus, jnp.where(inert, room, after)
