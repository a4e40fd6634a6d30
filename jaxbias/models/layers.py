"""Building blocks whose weights have PyTorch's names and layouts, so that a checkpoint loads as it is stored.

A new module holds only the shapes of its weights. `Checkpoint.load` gives them their values.
"""

import jax
import jax.numpy as jnp
from flax import nnx

from jaxbias.models.int8 import Int8Matrix
from jaxbias.models.machine import on_cpu

MASKED = -1e30  # an attention score that counts for nothing; finite, so that a clip with no frames gives no NaN
_NORM_EPSILON = 1e-5


def weight(*shape: int) -> nnx.Param:
    """A weight that has a shape and no value yet."""
    return nnx.Param(jax.ShapeDtypeStruct(shape, jnp.float32))


def working_dtype(dtype: jnp.dtype) -> jnp.dtype:
    """What activations are kept in between products of `dtype`. A CPU can multiply in bfloat16, and do little else."""
    return jnp.dtype("float32") if on_cpu() else dtype


def einsum(subscripts: str, left: jax.Array, right: jax.Array, dtype: jnp.dtype | None = None) -> jax.Array:
    """A product in the precision of `right`, returned as `dtype`, or else as `left`'s. Float32 is never rounded."""
    precision = jax.lax.Precision.HIGHEST if right.dtype == jnp.float32 else jax.lax.Precision.DEFAULT
    dtype = dtype or left.dtype
    product = jnp.einsum(
        subscripts, left.astype(right.dtype), right, precision=precision, preferred_element_type=working_dtype(dtype)
    )
    return product.astype(dtype)


def matvec(matrix: jax.Array | Int8Matrix, x: jax.Array) -> jax.Array:
    """[O, I] times float32[I], for a search, which maps it over a few dozen hypotheses.

    A CPU repacks the right operand of every product, so there the matrix is held on the left.
    """
    if isinstance(matrix, Int8Matrix):
        return _int8_matvec(matrix, x)
    if on_cpu() and matrix.dtype == jnp.float32:
        return jax.lax.optimization_barrier(jax.lax.dot(matrix, x, precision=jax.lax.Precision.HIGHEST))
    return einsum("i,oi->o", x, matrix)


@jax.custom_batching.custom_vmap
def _int8_matvec(matrix: Int8Matrix, x: jax.Array) -> jax.Array:
    """XLA has no fast int8 product for a lone vector, so one that is still alone after any `vmap` is given company."""
    return matrix.times(x) if x.size != x.shape[-1] else matrix.times(jnp.stack([x, -x]))[0]


_int8_matvec.def_vmap(lambda size, batched, matrix, x: (_int8_matvec(matrix, x), True))


def standardize(x: jax.Array, epsilon: float) -> jax.Array:
    """Along the last axis, with the variance taken about the mean, as PyTorch takes it."""
    return jax.nn.standardize(x, variance=x.var(axis=-1, keepdims=True), epsilon=epsilon)


def zero_padding(x: jax.Array, lengths: jax.Array, start: jax.Array | int = 0) -> jax.Array:
    """x[B, T, ...] with zeros from lengths[B] on, and before start[]."""
    places = jnp.arange(x.shape[1])
    valid = (start <= places) & (places < lengths[:, None])
    return jnp.where(jnp.expand_dims(valid, range(2, x.ndim)), x, 0)


def owners(lengths: jax.Array, frames: int) -> jax.Array:
    """int[B, T]: the number of each frame's clip, in rows that hold lengths[B] or, end to end, lengths[B, K].

    The padding counts as one more clip.
    """
    ends = lengths.reshape(len(lengths), 1, -1).cumsum(axis=-1)
    return (ends <= jnp.arange(frames)[:, None]).sum(axis=-1)


class Linear(nnx.Module):
    """[..., inputs] to [..., outputs]. A convolution of width 1 is one too, stored with `kernel_axes` more axes."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True, kernel_axes: int = 0) -> None:
        self.weight = weight(outputs, inputs, *[1] * kernel_axes)
        self.bias = weight(outputs) if bias else None

    def __call__(self, x: jax.Array) -> jax.Array:
        if isinstance(matrix := self.weight.get_value(), Int8Matrix):
            y = matrix.times(x)
        else:
            y = einsum("...i,oi->...o", x, matrix.reshape(matrix.shape[:2]), working_dtype(x.dtype))
        return self.add_bias(y).astype(x.dtype)

    def of_vector(self, x: jax.Array) -> jax.Array:
        """The same for float32[inputs], as a search needs it."""
        return self.add_bias(matvec(self.weight.get_value(), x))

    def add_bias(self, y: jax.Array) -> jax.Array:
        return y if self.bias is None else y + self.bias[...]


class Embedding(nnx.Module):
    """Ids [...] to float32 [..., width]."""

    def __init__(self, count: int, width: int) -> None:
        self.weight = weight(count, width)

    def __call__(self, ids: jax.Array) -> jax.Array:
        if isinstance(table := self.weight.get_value(), Int8Matrix):
            return table.values[ids] * table.scales[ids, None]
        return table[ids].astype(jnp.float32)


class LayerNorm(nnx.Module):
    """Normalises the last axis, in float32."""

    def __init__(self, width: int) -> None:
        self.weight = weight(width)
        self.bias = weight(width)

    def __call__(self, x: jax.Array) -> jax.Array:
        normal = standardize(x.astype(jnp.float32), _NORM_EPSILON)
        return (normal * self.weight[...] + self.bias[...]).astype(x.dtype)


class BatchNorm(LayerNorm):
    """Normalises the last axis with the statistics that training left."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.running_mean = weight(width)
        self.running_var = weight(width)

    def __call__(self, x: jax.Array) -> jax.Array:
        scale = self.weight[...] * jax.lax.rsqrt(self.running_var[...] + _NORM_EPSILON)
        return ((x - self.running_mean[...]) * scale + self.bias[...]).astype(x.dtype)
