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
        (heads, head_width), (rows, frames) = self.bias_u.shape, clips.shape
        distances = self.relative_k_proj.between(frames)  # in the dtype of the weights

        def by_head(y: jax.Array, *shape: int) -> jax.Array:
            """From [B, T, D] to [H x B, T, E], or another `shape`. A CPU multiplies those without transposing."""
            split = y.astype(distances.dtype).reshape(len(y), -1, heads, head_width)
            return jnp.moveaxis(split, 2, 0).reshape(*shape or (heads * rows, frames), head_width)

        queries, keys, values = self.q_proj(x), by_head(self.k_proj(x)), by_head(self.v_proj(x))
        for_content, for_distance = (queries + bias[...].ravel() for bias in (self.bias_u, self.bias_v))
        by_content = einsum("gqe,gke->gqk", by_head(for_content), keys, jnp.float32)
        by_distance = einsum(
            "hqe,hre->hqr", by_head(for_distance, heads, -1), by_head(distances[None], heads, -1), jnp.float32
        )
        shape = heads, rows, frames, -1
        scores = (by_content.reshape(shape) + _by_key(by_distance.reshape(shape))) / math.sqrt(head_width)
        shares = jax.nn.softmax(jnp.where(clips[:, :, None] == clips[:, None], scores, MASKED))
        mixed = einsum("gqk,gke->gqe", shares.reshape(by_content.shape), values, x.dtype)
        return self.o_proj(jnp.moveaxis(mixed.reshape(shape), 0, 2).reshape(x.shape))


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
