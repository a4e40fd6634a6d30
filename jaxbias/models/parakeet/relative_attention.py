"""Self-attention that scores a key by its content and by its distance (Dai et al., 2019).

Axes: B rows, T frames, D model width, H heads, E head width.
"""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.errors import AudioError
from jaxbias.models.layers import MASKED, Linear, einsum, weight
from jaxbias.models.machine import on_cpu


class Distances(Linear):
    """Gives each distance a key: a projection of its sinusoids."""

    def between(self, frames: int) -> jax.Array:
        """[2T, D]: the keys of the distances from T - 1 down to -T."""
        return _project(self, _sinusoids(frames, self.weight.shape[1]))


class DistanceTable(nnx.Module):
    """Those keys, worked out once for the longest clip. Projecting them for each batch costs a CPU a twentieth more."""

    def __init__(self, distances: Distances, frames: int) -> None:
        self.keys = nnx.Param(distances.between(frames))

    def between(self, frames: int) -> jax.Array:
        if (spare := len(self.keys[...]) // 2 - frames) < 0:
            raise AudioError(f"{frames} frames are {-spare} more than this model attends to; cut the clip")
        return self.keys[spare : spare + 2 * frames]


class RelativeAttention(nnx.Module):
    """From states [B, T, D] to states. A frame attends to those with the same number in clips[B, T]."""

    def __init__(self, width: int, heads: int, *, bias: bool) -> None:
        self.q_proj, self.k_proj, self.v_proj, self.o_proj = (Linear(width, width, bias=bias) for _ in range(4))
        self.relative_k_proj: Distances | DistanceTable = Distances(width, width, bias=False)
        self.bias_u = weight(heads, width // heads)
        self.bias_v = weight(heads, width // heads)

    def fix_distances(self, frames: int) -> None:
        """Swaps the trained projection of distances for its results, which serve clips of up to so many frames."""
        assert isinstance(self.relative_k_proj, Distances)
        self.relative_k_proj = DistanceTable(self.relative_k_proj, frames)

    def __call__(self, x: jax.Array, clips: jax.Array) -> jax.Array:
        heads, head_width = self.bias_u.shape
        projected = self.q_proj(x), self.k_proj(x), self.v_proj(x), self.relative_k_proj.between(x.shape[1])
        operands = [y.reshape(*y.shape[:-1], heads, head_width) for y in projected]
        operands += self.bias_u[...], self.bias_v[...]
        # Taken one by one, heads need no transposing, stay in a CPU's cache, and spread over its cores.
        groups = zip(*(jnp.split(y, heads if on_cpu() else 1, axis=-2) for y in operands), strict=True)
        return self.o_proj(jnp.concatenate([_attend(*group, clips) for group in groups], axis=-2).reshape(x.shape))


@jax.jit
def _attend(
    queries: jax.Array,  # [B, T, H, E]
    keys: jax.Array,  # [B, T, H, E]
    values: jax.Array,  # [B, T, H, E]
    distances: jax.Array,  # [2T, H, E], in the dtype of the weights
    content_bias: jax.Array,  # [H, E]
    distance_bias: jax.Array,  # [H, E]
    clips: jax.Array,  # [B, T]
) -> jax.Array:
    by_content = einsum("bqhe,bkhe->bhqk", queries + content_bias, keys.astype(distances.dtype))
    by_distance = _by_key(einsum("bqhe,rhe->bhqr", queries + distance_bias, distances))
    scores = (by_content.astype(jnp.float32) + by_distance) / math.sqrt(queries.shape[-1])
    shares = jax.nn.softmax(jnp.where(clips[:, None, :, None] == clips[:, None, None], scores, MASKED))
    return einsum("bhqk,bkhe->bqhe", shares, values.astype(distances.dtype), queries.dtype)


@jax.jit
def _project(distances: Distances, sinusoids: jax.Array) -> jax.Array:
    return distances(sinusoids).astype(distances.weight.dtype)


@functools.lru_cache(maxsize=1)
def _sinusoids(frames: int, width: int) -> np.ndarray:
    """[2T, D]: the distances from T - 1 down to -T, with sines and cosines interleaved."""
    rates = (10000.0 ** -(np.arange(0, width, 2) / width)).astype(np.float32)
    angles = np.arange(frames - 1, -frames - 1, -1, dtype=np.float32)[:, None] * rates
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(2 * frames, width)


def _by_key(scores: jax.Array) -> jax.Array:
    """From [..., T, 2T] by distance to [..., T, T] by key: read with rows one shorter, each row shifts by one more."""
    *outer, frames, distances = scores.shape
    flat = scores.reshape(*outer, -1)[..., frames - 1 : -1]
    return flat.reshape(*outer, frames, distances - 1)[..., :frames]
