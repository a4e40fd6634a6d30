"""A list of terms as the search sees it: a state per hypothesis, and a bonus per token."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxbias.search.records import static

START = 0


class DenseRows(NamedTuple):
    """Every state's row in full. Memory grows as S × V."""

    targets: jax.Array  # int32[S, V]
    gains: jax.Array  # float32[S, V], the target's potential, plus any credit earned inside the token

    def gain(self, state: jax.Array) -> jax.Array:
        return self.gains[state]

    def target(self, state: jax.Array, token: jax.Array) -> jax.Array:
        return self.targets[state, token]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class PackedRows:
    """Each state's row as one of two shared rows, and the few entries in which it differs. Memory grows as S + E."""

    shared: DenseRows  # [2, V]
    choice: jax.Array  # int32[S], which shared row
    offsets: jax.Array  # int32[S + 1], where each state's entries start
    tokens: jax.Array  # int32[E], with at least `width` unused places at the end
    targets: jax.Array  # int32[E]
    gains: jax.Array  # float32[E]
    width: int = static()  # no state has more entries

    def gain(self, state: jax.Array) -> jax.Array:
        row = self.shared.gain(self.choice[state])
        return row.at[self._tokens(state)].set(self._entries(self.gains, state), mode="drop")

    def target(self, state: jax.Array, token: jax.Array) -> jax.Array:
        place = jnp.where(self._tokens(state) == token, jnp.arange(self.width), -1).max()
        own = self.targets[self.offsets[state] + place]
        return jnp.where(place >= 0, own, self.shared.target(self.choice[state], token))

    def _entries(self, values: jax.Array, state: jax.Array) -> jax.Array:
        return jax.lax.dynamic_slice_in_dim(values, self.offsets[state], self.width)

    def _tokens(self, state: jax.Array) -> jax.Array:
        """int32[width]: the tokens of the state's entries, then V, which is no token."""
        used = jnp.arange(self.width) < self.offsets[state + 1] - self.offsets[state]
        return jnp.where(used, self._entries(self.tokens, state), self.shared.gains.shape[-1])


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Automaton:
    """One compiled list. Its methods take states of any shape, and give bonuses at strength 1."""

    rows: DenseRows | PackedRows
    potential: jax.Array  # float32[S], credit advanced for a match in progress
    completion: jax.Array  # float32[S], credit kept if the word ends here
    closes: jax.Array  # bool[V], tokens that end the word before them
    inert: jax.Array  # bool[V], blank and control tokens
    greedy_strength: jax.Array  # float32[], the default for greedy search
    beam_strength: jax.Array  # float32[], the default for a beam
    max_strength: jax.Array  # float32[]
    tokenizer: Any = static(None)  # says whose tokens these are; no search looks at it

    def start(self) -> jax.Array:
        return jnp.int32(START)

    def bonus(self, state: jax.Array) -> jax.Array:
        """int32[...] to float32[..., V]: what each token would add to the score."""
        gain = jnp.vectorize(self.rows.gain, signature="()->(v)")(state)
        kept = jnp.where(self.closes, self.completion[state][..., None], 0)
        return jnp.where(self.inert, 0, gain - self.potential[state][..., None] + kept)

    def advance(self, state: jax.Array, token: jax.Array) -> jax.Array:
        """int32[...], int32[...] to int32[...]: the state after `token`."""
        return jnp.where(self.inert[token], state, jnp.vectorize(self.rows.target)(state, token))

    def settle(self, state: jax.Array) -> jax.Array:
        """int32[...] to float32[...]: what the end of the text adds to the score."""
        return self.completion[state] - self.potential[state]


class Bias(NamedTuple):
    """The lists of a batch: a common one, and one for each row. Either may be absent.

    The methods serve one hypothesis of one row: map them over the batch with `Bias.axes()`. A state is int32[2].
    """

    common: Automaton | None
    own: Automaton | None  # every array has a leading axis B
    strengths: jax.Array  # float32[B, 2], for the common list and the row's own

    @staticmethod
    def axes() -> "Bias":
        """The `in_axes` that map a bias over the batch."""
        return Bias(None, 0, 0)  # type: ignore[arg-type]

    def row(self, row: jax.Array) -> "Bias":
        """The lists of one row, for work that is not mapped over the batch."""
        return Bias(self.common, *jax.tree.map(lambda field: field[row], (self.own, self.strengths)))

    def start(self) -> jax.Array:
        return jnp.full(2, START, jnp.int32)

    def add(self, state: jax.Array, scores: jax.Array) -> jax.Array:
        """float32[V]: `scores` with the bonuses."""
        return sum((self.strengths[i] * automaton.bonus(state[i]) for i, automaton in self.present()), scores)

    def advance(self, state: jax.Array, token: jax.Array) -> jax.Array:
        """A list at strength 0 stays where it is, so that it keeps no two hypotheses from merging."""
        after = {i: automaton.advance(state[i], token) for i, automaton in self.present()}
        return jnp.where(self.strengths > 0, jnp.stack([after.get(i, state[i]) for i in range(2)]), state)

    def settle(self, state: jax.Array) -> jax.Array:
        owed = (self.strengths[i] * automaton.settle(state[i]) for i, automaton in self.present())
        return sum(owed, jnp.float32(0))

    def advanced(self, state: jax.Array) -> jax.Array:
        """The credit that is taken back if the open matches fail."""
        credits = (self.strengths[i] * automaton.potential[state[i]].clip(0) for i, automaton in self.present())
        return sum(credits, jnp.float32(0))

    def worst_penalty(self) -> jax.Array:
        """The most that writing a suppressed term costs, or 0 if there is none."""
        costs = (-self.strengths[i] * automaton.completion.min(initial=0) for i, automaton in self.present())
        return sum(costs, jnp.float32(0))

    def present(self) -> list[tuple[int, Automaton]]:
        """The lists that there are, each with its place in a state."""
        return [(i, automaton) for i, automaton in enumerate((self.common, self.own)) if automaton is not None]
