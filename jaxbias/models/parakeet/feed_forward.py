"""A Conformer's feed-forward network, as it is stored and as a CPU runs it fastest in bfloat16."""

import jax
import numpy as np
from flax import nnx

from jaxbias.models.layers import Linear
from jaxbias.models.tensors import on_own_pages


class FeedForward(nnx.Module):
    """From [..., width] through `inner` hidden units and back."""

    def __init__(self, width: int, inner: int, *, bias: bool) -> None:
        self.linear1 = Linear(width, inner, bias=bias)
        self.linear2 = Linear(inner, width, bias=bias)

    def __call__(self, x: jax.Array) -> jax.Array:
        return self.linear2(jax.nn.silu(self.linear1(x)))


class SlicedFeedForward(nnx.Module):
    """A loaded one as a sum of square ones, whose products stay in the cache and run side by side."""

    def __init__(self, whole: FeedForward) -> None:
        inner, width = whole.linear1.weight.shape
        self.slices = nnx.List(_slice(whole, slice(first, first + width)) for first in range(0, inner, width))

    def __call__(self, x: jax.Array) -> jax.Array:
        first, *rest = (each(x) for each in self.slices)
        return sum(rest, first)


def _slice(whole: FeedForward, units: slice) -> FeedForward:
    """The share of some hidden units. The output's bias goes with the first."""

    def cut(weight: nnx.Param, *index: slice) -> nnx.Param:
        return nnx.Param(jax.device_put(on_own_pages(np.asarray(weight[...])[index], weight.dtype)))

    part = FeedForward(0, 0, bias=whole.linear1.bias is not None)
    part.linear1.weight = cut(whole.linear1.weight, units)
    part.linear2.weight = cut(whole.linear2.weight, slice(None), units)
    part.linear1.bias = None if whole.linear1.bias is None else cut(whole.linear1.bias, units)
    part.linear2.bias = None if units.start else whole.linear2.bias
    return part
