"""The few best of a whole vocabulary's scores, found in one cheap pass over them."""

import jax
import jax.numpy as jnp

_BLOCK = 64  # scores that share a maximum


def top_k(scores: jax.Array, k: int) -> tuple[jax.Array, jax.Array]:
    """What `jax.lax.top_k` gives for float32[V], the order of ties included.

    The k best scores lie in the k blocks with the best maxima, or after the last whole block.
    """
    if len(scores) <= 2 * k * _BLOCK:
        return jax.lax.top_k(scores, k)
    scores = jax.lax.optimization_barrier(scores)  # or XLA would compute them anew for each use
    whole = len(scores) - len(scores) % _BLOCK
    maxima = scores[:whole].reshape(-1, _BLOCK).max(axis=1)
    chosen = jnp.sort(top_k(maxima, k)[1])  # in order, so that the first of equal scores still wins
    blocks = jax.vmap(lambda block: jax.lax.dynamic_slice_in_dim(scores, block * _BLOCK, _BLOCK))(chosen)
    best, places = jax.lax.top_k(jnp.append(blocks, scores[whole:]), k)
    return best, jnp.append(chosen * _BLOCK, whole)[places // _BLOCK] + places % _BLOCK
