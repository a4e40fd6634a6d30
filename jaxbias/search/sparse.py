"""A vmap that skips the entries with nothing to do, where that pays."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from jaxbias.search.records import select, varying_like

CHUNK = 16  # entries in one product on a CPU: fewer would spend their time reading the weights


def map_where(
    function: Callable[..., Any],
    wanted: jax.Array,
    *args: Any,
    otherwise: Any = None,
    chunk: int = CHUNK,
    at_most: int | None = None,
) -> Any:
    """`function` on each entry of `args`, whose leading axes are those of `wanted`. The rest is `otherwise`, or junk.

    Most of a beam is waiting or empty at any step. An accelerator computes it all at no extra cost. A CPU pays for
    every entry, so there the wanted ones are gathered and taken a `chunk` at a time. If only `at_most` entries fit an
    accelerator's memory, it does the same.
    """
    shape, size = wanted.shape, wanted.size

    def whole(wanted: jax.Array, args: Any, otherwise: Any) -> Any:
        results = varying_like(wanted, jax.vmap(function)(*args))
        return results if otherwise is None else select(wanted, results, otherwise)

    def chunked(count: int, wanted: jax.Array, args: Any, otherwise: Any) -> Any:
        [places] = jnp.nonzero(wanted, size=size + count, fill_value=size)

        def fill(chunk: jax.Array, results: Any) -> Any:
            taken = jax.lax.dynamic_slice_in_dim(places, chunk * count, count)
            new = jax.vmap(function)(*jax.tree.map(lambda field: field.at[taken].get(mode="clip"), args))
            return jax.tree.map(lambda field, part: field.at[taken].set(part, mode="drop"), results, new)

        if otherwise is None:
            shapes = jax.eval_shape(whole, wanted, args, None)
            otherwise = jax.tree.map(lambda field: jnp.zeros_like(wanted, field.dtype, field.shape), shapes)
        chunks = -(-wanted.sum() // count)
        return jax.lax.fori_loop(jnp.zeros_like(chunks), chunks, fill, otherwise)

    function = jax.jit(function)  # so it is traced only once
    flat = jax.tree.map(lambda field: field.reshape(size, *field.shape[len(shape) :]), (wanted, args, otherwise))
    on_cpu = functools.partial(chunked, min(size, chunk))
    elsewhere = functools.partial(chunked, at_most) if at_most else whole
    results = jax.lax.platform_dependent(*flat, cpu=on_cpu, default=elsewhere) if size else whole(*flat)
    return jax.tree.map(lambda field: field.reshape(*shape, *field.shape[1:]), results)
