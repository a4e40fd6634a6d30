"""Texts of one clip as a tree of their prefixes, so that an attention decoder reads what they share only once.

A node is a prefix, and predicts the token after it. Axes: K texts, U places for tokens, N nodes, V tokens.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp


class PrefixTree(NamedTuple):
    """Any nodes that are left over repeat the first."""

    last: jax.Array  # int32[N], the last token of each prefix
    places: jax.Array  # int32[N], its length
    visible: jax.Array  # bool[N, N], whether the second node is a prefix of the first


def count_nodes(tokens: list[list[int]], lengths: list[int]) -> int:
    """The N that some texts need."""
    nodes: dict[tuple[int, int], int] = {}  # by parent and token
    for text, length in zip(tokens, lengths, strict=True):
        node = 0
        for token in text[: max(length - 1, 0)]:
            node = nodes.setdefault((node, token), len(nodes) + 1)
    return len(nodes) + 1


def grow(first: jax.Array, tokens: jax.Array, lengths: jax.Array, size: int) -> tuple[PrefixTree, jax.Array]:
    """The tree of tokens[K, U] with lengths[K], which follow the token `first`, and each token's node, int32[K, U]."""
    texts, places = jnp.indices(tokens.shape)
    last, used = jnp.roll(tokens, 1, axis=1).at[:, 0].set(first), places < lengths[:, None]
    agree = jnp.cumsum(last[:, None] != last, axis=-1) == 0  # [K, K, U]
    owns = used & ((owners := jnp.argmax(agree & used, axis=1)) == texts)  # the first text with a prefix owns it
    nodes = (jnp.cumsum(owns) - 1).reshape(owns.shape)[owners, places]
    text, place = jnp.nonzero(owns, size=size)
    visible = (nodes[text][:, place] == jnp.arange(size)) & (place <= place[:, None])
    return PrefixTree(last[text, place], place, visible), nodes
