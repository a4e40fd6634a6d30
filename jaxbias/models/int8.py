"""Matrix products in 8-bit integers. Axes: I inputs, O outputs.

A matrix is rounded once, with a scale for each row. Its inputs are rounded as they come, each vector to 256 levels
between its own least and greatest value, so that no frame affects another.
"""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np

from jaxbias.models.machine import cpu_has
from jaxbias.search.records import static

_MIDDLE, _TOP = 128, 255  # of the levels
_TINY = 1e-30  # the scale of a vector that is constant


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Int8Matrix:
    """Stands for the matrix `values * scales[:, None]`."""

    values: jax.Array  # int8[O, I]
    scales: jax.Array  # float32[O]
    sums: jax.Array  # int32[O], of each row of values
    dtype: np.dtype = static()  # that of the model's other matrices

    def times(self, x: jax.Array) -> jax.Array:
        """float[..., I] to float32[..., O]."""
        x = x.astype(jnp.float32)
        least, greatest = x.min(axis=-1, keepdims=True), x.max(axis=-1, keepdims=True)
        step = jnp.maximum((greatest - least) / _TOP, _TINY)
        levels = jnp.round((x - least) * (1 / step))
        # XLA uses VNNI instructions only for unsigned times signed. Without them, only two signed operands are fast.
        if cpu_has("avx512_vnni"):
            product = self._dot(levels.astype(jnp.uint8))
        else:
            product = self._dot((levels - _MIDDLE).astype(jnp.int8)) + _MIDDLE * self.sums
        return (product * step + least * self.sums) * self.scales

    def _dot(self, levels: jax.Array) -> jax.Array:
        """Unless an algorithm is named, JAX first widens operands of different types."""
        axes = ((levels.ndim - 1,), (1,)), ((), ())
        return jax.lax.dot_general(levels, self.values, axes, jax.lax.DotAlgorithmPreset.DEFAULT, jnp.int32)


@jax.jit(static_argnames="dtype")
def quantise(matrix: jax.Array, dtype: np.dtype) -> Int8Matrix:
    """The nearest to float[O, I, ...], whose further axes are 1."""
    matrix = matrix.reshape(matrix.shape[:2]).astype(jnp.float32)
    scales = jnp.maximum(jnp.abs(matrix).max(axis=1) / (_MIDDLE - 1), _TINY)
    values = jnp.round(matrix / scales[:, None]).astype(jnp.int8)
    return Int8Matrix(values, scales, values.sum(axis=1, dtype=jnp.int32), dtype)
