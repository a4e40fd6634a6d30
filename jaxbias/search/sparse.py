"""A vmap that skips the entries with nothing to do, where that pays."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

CHUNK = 32  # entries in one product on a CPU: fewer would spend their time reading the weights


def map_where(function: Callable[..., Any], wanted: jax.Array, *args: Any, at_most: int | None = None) -> Any:
    """`function` on each entry of `args`, whose leading axes are those of `wanted`. The rest of the result is junk.

    Most of a beam is waiting or empty at any step. An accelerator computes it all at no extra cost. A CPU pays for
    every entry, so there the wanted ones are gathered and taken a chunk at a time. If only `at_most` entries fit an
    accelerator's memory, it does the same.
    """
    shape, size = wanted.shape, wanted.size

    def whole(wanted: jax.Array, args: Any) -> Any:
        return jax.vmap(function)(*args)

    def chunked(wanted: jax.Array, args: Any, count: int = CHUNK) -> Any:
        [places] = jnp.nonzero(wanted, size=size + count, fill_value=size)

        def fill(chunk: jax.Array, results: Any) -> Any:
            taken = jax.lax.dynamic_slice_in_dim(places, chunk * count, count)
            new = jax.vmap(function)(*jax.tree.map(lambda field: field.at[taken].get(mode="clip"), args))
            return jax.tree.map(lambda field, part: field.at[taken].set(part, mode="drop"), results, new)

        shapes = jax.eval_shape(whole, wanted, args)
        empty = jax.tree.map(lambda field: jnp.zeros_like(wanted, field.dtype, field.shape), shapes)
        chunks = -(-wanted.sum() // count)
        return jax.lax.fori_loop(jnp.zeros_like(chunks), chunks, fill, empty)

    flat = jax.tree.map(lambda field: field.reshape(size, *field.shape[len(shape) :]), (wanted, args))
    elsewhere = functools.partial(chunked, count=at_most) if at_most else whole
    results = jax.lax.platform_dependent(*flat, cpu=chunked, default=elsewhere) if size > CHUNK else whole(*flat)
    return jax.tree.map(lambda field: field.reshape(*shape, *field.shape[1:]), results)
