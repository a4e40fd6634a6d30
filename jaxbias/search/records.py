"""What enters a search and what leaves it, and the helpers that make such records."""

import dataclasses
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp

PAD = -1  # the token at an unused place
HASH_BASE = 0x9E3779B1

Tree = TypeVar("Tree")


class Tokens(NamedTuple):
    """The best hypothesis of each row."""

    tokens: jax.Array  # int32[B, U], PAD past the row's length
    frames: jax.Array  # int32[B, U], where each token starts
    ends: jax.Array  # int32[B, U], the frame after its last
    scores: jax.Array  # float32[B, U], the model's own log-probability of it, without the bonus
    lengths: jax.Array  # int32[B]
    finite: jax.Array  # bool[B], false where the model gave NaN or infinity, which voids the row


class Texts(NamedTuple):
    """Q texts to score, each over a span of one row's frames. Every text has at least one unused place."""

    rows: jax.Array  # int32[Q]
    starts: jax.Array  # int32[Q], the span's first frame
    stops: jax.Array  # int32[Q], the frame after its last
    tokens: jax.Array  # int32[Q, U], any valid id past the length
    given: jax.Array  # int32[Q], how many of the tokens came before the span, and are only context
    lengths: jax.Array  # int32[Q], those included


class Cursor(NamedTuple):
    """Where a hypothesis stands in the audio."""

    frame: jax.Array  # int32[]
    symbols: jax.Array  # int32[], tokens emitted on this frame so far
    held: jax.Array  # int32[], CTC's token of the previous frame; always the blank for a transducer


class Predictor(NamedTuple):
    """A predictor reads a token only once its output is needed, since many hypotheses are dropped before that."""

    output: Any
    state: Any
    unread: jax.Array  # int32[], the token that it has yet to read, or PAD


class Outlook(NamedTuple):
    """What a hypothesis may do next."""

    logits: jax.Array  # float32[V]
    total: jax.Array  # float32[], their log-sum-exp
    duration: jax.Array  # int32[], the likeliest, which no bonus ever touches
    finite: jax.Array  # bool[]


class Wording(NamedTuple):
    """A rolling hash of what tokens say, blind to case, punctuation and where tokens split."""

    scale: jax.Array  # uint32[V]
    shift: jax.Array  # uint32[V]

    @classmethod
    def of_ids(cls, width: int) -> "Wording":
        """For tokens whose text is not known: only the same ids say the same."""
        return cls(jnp.full(width, jnp.uint32(HASH_BASE), jnp.uint32), jnp.arange(1, width + 1, dtype=jnp.uint32))

    def extend(self, digest: jax.Array, token: jax.Array) -> jax.Array:
        return digest * self.scale[token] + self.shift[token]


def static(default: Any = dataclasses.MISSING) -> Any:
    """A field that is part of the compiled program, not an argument of it."""
    return dataclasses.field(default=default, metadata={"static": True})


def select(condition: jax.Array, chosen: Tree, otherwise: Tree) -> Tree:
    """`jnp.where` on whole pytrees, whose leading axes are those of `condition`."""

    def where(new: jax.Array, old: jax.Array) -> jax.Array:
        return jnp.where(jnp.expand_dims(condition, range(jnp.ndim(condition), jnp.ndim(new))), new, old)

    return jax.tree.map(where, chosen, otherwise)


def varying_like(anchor: jax.Array, tree: Tree) -> Tree:
    """`tree`, made to depend on the scalar `anchor`: under shard_map a loop's first carry must vary as its last."""
    return select(jnp.zeros_like(anchor, bool), tree, tree)
