"""The few best of a whole vocabulary's scores, found in one cheap pass over them."""

import math

import jax
import jax.numpy as jnp

_BLOCK = 64  # scores that share a maximum


def top_k(scores: jax.Array, k: int) -> tuple[jax.Array, jax.Array]:
    """What `jax.lax.top_k` gives for float32[V], the order of ties included.

    The k best scores lie in the k blocks with the best maxima, and those blocks are found in the same way.
    """
    if len(scores) <= 2 * k * _BLOCK:
        return jax.lax.top_k(scores, k)
    blocks = jnp.pad(scores, (0, -len(scores) % _BLOCK), constant_values=-math.inf).reshape(-1, _BLOCK)
    chosen = jnp.sort(top_k(blocks.max(axis=1), k)[1])  # in order, so that the first of equal scores still wins
    best, places = jax.lax.top_k(blocks[chosen].ravel(), k)
    return best, chosen[places // _BLOCK] * _BLOCK + places % _BLOCK
