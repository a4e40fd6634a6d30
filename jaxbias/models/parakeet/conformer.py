"""The FastConformer encoder (Rekesh et al., 2023).

Axes: B clips, F feature frames, T frames, M mel bands, C channels, D model width.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx

from jaxbias.audio import SAMPLE_RATE
from jaxbias.models.features import HOP, LogMel
from jaxbias.models.layers import BatchNorm, LayerNorm, Linear, owners, weight, working_dtype, zero_padding
from jaxbias.models.machine import on_cpu
from jaxbias.models.parakeet.feed_forward import FeedForward, SlicedFeedForward
from jaxbias.models.parakeet.relative_attention import RelativeAttention

_TILE = 16  # frames that a CPU subsamples at a time


@dataclasses.dataclass(frozen=True)
class ConformerConfig:
    """The `encoder_config` of a config.json, with the same names and defaults."""

    hidden_size: int = 1024
    intermediate_size: int = 4096
    num_hidden_layers: int = 24
    num_attention_heads: int = 8
    num_mel_bins: int = 80
    conv_kernel_size: int = 9
    subsampling_conv_channels: int = 256
    subsampling_factor: int = 8
    attention_bias: bool = True
    convolution_bias: bool = True
    scale_input: bool = True
    hidden_act: Literal["silu"] = "silu"
    subsampler_hidden_act: Literal["relu"] = "relu"

    @property
    def frame_seconds(self) -> float:
        return self.subsampling_factor * HOP / SAMPLE_RATE


class DepthwiseConv(nnx.Module):
    """A filter for each channel of [B, *axes, C], as a sum of shifted inputs, which XLA fuses with its neighbours.

    An input with a single channel feeds every filter. With clips[B, *axes], no filter reaches from one into another.
    """

    def __init__(self, channels: int, kernel: tuple[int, ...], *, stride: int = 1, bias: bool = True) -> None:
        self.weight = weight(channels, 1, *kernel)
        self.bias = weight(channels) if bias else None
        self.stride = stride

    def __call__(self, x: jax.Array, clips: jax.Array | None = None) -> jax.Array:
        kernel = self.weight.shape[2:]
        taps = jnp.moveaxis(self.weight[...][:, 0], 0, -1).astype(jnp.float32)  # [*kernel, C]
        taps = jax.lax.optimization_barrier(taps)  # transposed once: fused, it would keep a CPU from using vectors
        margins = [(0, 0), *((size // 2, size // 2) for size in kernel)]
        y = jnp.zeros(()) if self.bias is None else self.bias[...]
        if on_cpu() and x.shape[3:] == (1,):  # then it is an ordinary convolution, for which a CPU has a fast kernel
            axes, exact = ("NHWC", "HWIO", "NHWC"), jax.lax.Precision.HIGHEST
            return y + jax.lax.conv_general_dilated(
                x, taps[:, :, None], [self.stride] * 2, margins[1:], dimension_numbers=axes, precision=exact
            )
        padded = jnp.pad(x, [*margins, (0, 0)])
        for tap in itertools.product(*map(range, kernel)):
            shifted = [slice(start, start + size, self.stride) for start, size in zip(tap, x.shape[1:-1], strict=True)]
            is_own = True if clips is None else (jnp.pad(clips, margins)[:, *shifted] == clips)[..., None]
            y += jnp.where(is_own, padded[:, *shifted], 0) * taps[tap]
        return y.astype(x.dtype)


class Subsampling(nnx.Module):
    """From features [B, F, M] to the first states [B, T, D], by convolutions that each halve time and bands."""

    def __init__(self, config: ConformerConfig) -> None:
        channels, halvings = config.subsampling_conv_channels, int(math.log2(config.subsampling_factor))
        layers: list[Callable[[jax.Array], jax.Array]] = [DepthwiseConv(channels, (3, 3), stride=2), jax.nn.relu]
        for _ in range(halvings - 1):
            layers += DepthwiseConv(channels, (3, 3), stride=2), Linear(channels, channels, kernel_axes=2), jax.nn.relu
        self.layers = nnx.List(layers)
        self.linear = Linear(channels * math.ceil(config.num_mel_bins / 2**halvings), config.hidden_size)
        self.factor = config.subsampling_factor
        self.scale = math.sqrt(config.hidden_size) if config.scale_input else 1.0

    def __call__(self, features: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        # The first convolution's output is the largest array in the encoder, so only a few clips have one at a time.
        convolve, together = (self._by_tiles, None) if on_cpu() else (self._convolve, 32)
        x = jax.lax.map(lambda clip: convolve(*clip), (features, lengths), batch_size=together)
        return self.linear(x) * self.scale, -(-lengths // self.factor)

    def _convolve(self, features: jax.Array, end: jax.Array, start: jax.Array | int = 0) -> jax.Array:
        """Features [F, M], of which those from start[] to end[] are a clip's, to [T, C x M / 8]."""
        x = features[None, :, :, None].astype(working_dtype(self.linear.weight.dtype))  # [1, F, M, C]
        for layer in self.layers:
            if isinstance(layer, DepthwiseConv):
                x, start, end = zero_padding(x, end[None], start), start // 2, (end + 1) // 2
            x = layer(x)
        return x.swapaxes(2, 3).reshape(x.shape[1], -1)

    def _by_tiles(self, features: jax.Array, length: jax.Array) -> jax.Array:
        """The same in pieces that stay in a CPU's cache, less those that hold only padding.

        A frame depends on the features of the one before it, so each tile starts a frame early and drops that frame.
        """
        lead, step = self.factor, _TILE * self.factor
        padded = jnp.pad(features, ((lead, -len(features) % step), (0, 0)))

        def tile(first: jax.Array) -> jax.Array:
            piece = jax.lax.dynamic_slice_in_dim(padded, first, lead + step)
            return self._convolve(piece, lead + length - first, lead - first)[1:]

        empty = jnp.zeros_like(features, shape=(_TILE, self.linear.weight.shape[1]))
        firsts = jnp.arange(0, len(features), step)
        tiles = jax.lax.map(lambda first: jax.lax.cond(first < length, tile, lambda _: empty, first), firsts)
        return tiles.reshape(-1, empty.shape[1])[: -(-len(features) // lead)]


class Convolution(nnx.Module):
    def __init__(self, config: ConformerConfig) -> None:
        width, bias = config.hidden_size, config.convolution_bias
        self.pointwise_conv1 = Linear(width, 2 * width, bias=bias, kernel_axes=1)
        self.depthwise_conv = DepthwiseConv(width, (config.conv_kernel_size,), bias=bias)
        self.norm = BatchNorm(width)
        self.pointwise_conv2 = Linear(width, width, bias=bias, kernel_axes=1)

    def __call__(self, x: jax.Array, clips: jax.Array) -> jax.Array:
        gated = jax.nn.glu(self.pointwise_conv1(x))
        return self.pointwise_conv2(jax.nn.silu(self.norm(self.depthwise_conv(gated, clips))))


class ConformerBlock(nnx.Module):
    """One layer, from states [B, T, D] to states. A row holds one clip, or with lengths[B, K] several."""

    feed_forward1: FeedForward | SlicedFeedForward
    feed_forward2: FeedForward | SlicedFeedForward

    def __init__(self, config: ConformerConfig) -> None:
        def feed_forward() -> FeedForward:
            return FeedForward(config.hidden_size, config.intermediate_size, bias=config.attention_bias)

        self.norm_feed_forward1, self.feed_forward1 = LayerNorm(config.hidden_size), feed_forward()
        self.norm_self_att = LayerNorm(config.hidden_size)
        self.self_attn = RelativeAttention(config.hidden_size, config.num_attention_heads, bias=config.attention_bias)
        self.norm_conv, self.conv = LayerNorm(config.hidden_size), Convolution(config)
        self.norm_feed_forward2, self.feed_forward2 = LayerNorm(config.hidden_size), feed_forward()
        self.norm_out = LayerNorm(config.hidden_size)

    def prepare(self, frames: int) -> None:
        """Rearranges loaded weights for speed, on clips of up to so many frames. They cannot be saved after this."""
        self.self_attn.fix_distances(frames)
        assert isinstance(self.feed_forward1, FeedForward) and isinstance(self.feed_forward2, FeedForward)
        matrix = self.feed_forward1.linear1.weight.get_value()
        if on_cpu() and isinstance(matrix, jax.Array) and matrix.dtype == jnp.bfloat16:
            self.feed_forward1 = SlicedFeedForward(self.feed_forward1)
            self.feed_forward2 = SlicedFeedForward(self.feed_forward2)

    def __call__(self, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        clips = owners(lengths, x.shape[1])
        x += self.feed_forward1(self.norm_feed_forward1(x)) / 2
        x += self.self_attn(self.norm_self_att(x), clips)
        x += self.conv(self.norm_conv(x), clips)
        x += self.feed_forward2(self.norm_feed_forward2(x)) / 2
        return self.norm_out(x), lengths


class Conformer(nnx.Module):
    def __init__(self, config: ConformerConfig) -> None:
        self.features = LogMel(config.num_mel_bins)
        self.subsampling = Subsampling(config)
        self.layers = nnx.List(ConformerBlock(config) for _ in range(config.num_hidden_layers))

    @property
    def stages(self) -> tuple[LogMel | Subsampling | ConformerBlock, ...]:
        return (self.features, self.subsampling, *self.layers)
