"""Whisper's features and encoder, and the parts that its decoder shares (Radford et al., 2022).

Axes: B clips, N samples, F feature frames, M mel bands, T frames, U text places, D model width, H heads, E head width.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.models.features import HOP, WINDOW, mel_filters, windows
from jaxbias.models.layers import MASKED, Embedding, LayerNorm, Linear, einsum, weight, working_dtype

STRIDE = 2  # feature frames to a frame
_POWER_FLOOR = 1e-10
_DECADES = 8  # of power that are kept below a clip's loudest


@dataclasses.dataclass(frozen=True)
class WhisperConfig:
    """A config.json, with the same names."""

    vocab_size: int
    d_model: int
    encoder_layers: int
    encoder_attention_heads: int
    encoder_ffn_dim: int
    decoder_layers: int
    decoder_attention_heads: int
    decoder_ffn_dim: int
    num_mel_bins: int = 80
    max_source_positions: int = 1500
    max_target_positions: int = 448
    activation_function: Literal["gelu"] = "gelu"
    scale_embedding: Literal[False] = False
    tie_word_embeddings: Literal[True] = True


class KeysValues(NamedTuple):
    """What a layer attends to."""

    keys: jax.Array  # [..., H, E, T or U]
    values: jax.Array  # [..., H, T or U, E]


class WhisperLogMel(nnx.Module):
    """From samples[B, N] to features [B, F, M]. The zeros after a clip are part of the input, as in training."""

    def __init__(self, bands: int) -> None:
        self.bands = bands

    def __call__(self, samples: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        centred = jnp.pad(samples, ((0, 0), (WINDOW // 2, 2 * HOP - WINDOW // 2)), mode="reflect")
        taper = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
        spectrum = jnp.fft.rfft(windows(centred, samples.shape[1] // HOP) * taper)
        power = einsum("bfk,km->bfm", spectrum.real**2 + spectrum.imag**2, jnp.asarray(mel_filters(self.bands, WINDOW)))
        level = jnp.log10(jnp.maximum(power, _POWER_FLOOR))
        return jnp.maximum(level, level.max(axis=(1, 2), keepdims=True) - _DECADES) / 4 + 1, -(-lengths // HOP)


class FrameConvolution(nnx.Module):
    """Three frames wide, from [B, F, inputs] to [B, F / stride, outputs]."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        self.weight = weight(outputs, inputs, 3)
        self.bias = weight(outputs)
        self.stride = stride

    def __call__(self, x: jax.Array) -> jax.Array:
        padded = jnp.pad(x, ((0, 0), (1, 1), (0, 0)))
        taps = jnp.stack([padded[:, tap : tap + x.shape[1] : self.stride] for tap in range(3)], axis=2)
        return einsum("btki,oik->bto", taps, self.weight[...]) + self.bias[...]


class Stem(nnx.Module):
    """From features [B, F, M] to the first states [B, T, D]."""

    def __init__(self, config: WhisperConfig) -> None:
        self.conv1 = FrameConvolution(config.num_mel_bins, config.d_model, 1)
        self.conv2 = FrameConvolution(config.d_model, config.d_model, STRIDE)
        self.embed_positions = Embedding(config.max_source_positions, config.d_model)

    def __call__(self, features: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        x = gelu(self.conv2(gelu(self.conv1(features)))) + self.embed_positions.weight[...]
        return x.astype(working_dtype(self.conv1.weight.dtype)), -(-lengths // STRIDE)


class Attention(nnx.Module):
    """The four projections of attention. What happens between them differs from place to place."""

    def __init__(self, width: int, heads: int) -> None:
        self.q_proj, self.v_proj, self.out_proj = (Linear(width, width) for _ in range(3))
        self.k_proj = Linear(width, width, bias=False)
        self.heads = heads

    def queries(self, x: jax.Array) -> jax.Array:
        """[Q, D] to [H, Q, E], scaled."""
        queries = self._split(self.q_proj(x))
        return queries * queries.shape[-1] ** -0.5

    def keys_values(self, x: jax.Array) -> KeysValues:
        """Of x[T, D], in the precision of the weights."""
        keys, values, dtype = self._split(self.k_proj(x)).mT, self._split(self.v_proj(x)), self.k_proj.weight.dtype
        return KeysValues(keys.astype(dtype), values.astype(dtype))

    def join(self, heard: jax.Array) -> jax.Array:
        """[H, Q, E] to [Q, D]."""
        return self.out_proj(heard.swapaxes(0, 1).reshape(heard.shape[1], -1))

    def _split(self, x: jax.Array) -> jax.Array:
        return x.reshape(len(x), self.heads, -1).swapaxes(0, 1)


def attend(queries: jax.Array, source: KeysValues, visible: jax.Array | None = None) -> tuple[jax.Array, jax.Array]:
    """What queries[..., Q, E] hear, [..., Q, E], and their shares of attention, float32[..., Q, T]."""
    scores = einsum("...qe,...et->...qt", queries, source.keys, jnp.dtype("float32"))
    shares = jax.nn.softmax(scores if visible is None else jnp.where(visible, scores, MASKED))
    return einsum("...qt,...te->...qe", shares, source.values, queries.dtype), shares


def gelu(x: jax.Array) -> jax.Array:
    """jax.nn.gelu goes by erfc, which takes a CPU three times as long. This sum needs float32."""
    half = x.astype(jnp.float32) / 2
    return (half + half * jax.lax.erf(half * 2**0.5)).astype(x.dtype)


class TransformerBlock(nnx.Module):
    """What the layers of the encoder and of the decoder have in common."""

    def __init__(self, width: int, heads: int, inner_width: int) -> None:
        self.self_attn_layer_norm, self.self_attn = LayerNorm(width), Attention(width, heads)
        self.final_layer_norm, self.fc1, self.fc2 = (
            LayerNorm(width),
            Linear(width, inner_width),
            Linear(inner_width, width),
        )


class EncoderBlock(TransformerBlock):
    """One layer, from states [B, T, D] to states."""

    def __call__(self, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        return _each(self._clip, x), lengths

    def _clip(self, x: jax.Array) -> jax.Array:
        normal = self.self_attn_layer_norm(x)
        heads = self.self_attn.queries(normal), self.self_attn.keys_values(normal)
        x += self.self_attn.join(_each(lambda head: attend(*head)[0], heads))
        return x + self.fc2(gelu(self.fc1(self.final_layer_norm(x))))


def _each(function: Callable[[Any], jax.Array], items: Any) -> jax.Array:
    """Maps over the first axis: at once on an accelerator, and in turn on a CPU, whose cache then holds the work."""
    return jax.lax.platform_dependent(items, cpu=functools.partial(jax.lax.map, function), default=jax.vmap(function))


class FinalNorm(LayerNorm):
    """A norm that is a stage."""

    def __call__(self, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:  # type: ignore[override]
        return super().__call__(x), lengths


def encoder_stages(config: WhisperConfig) -> dict[str, Any]:
    """The encoder's stages in order, each under the prefix of its stored names."""
    sizes = config.d_model, config.encoder_attention_heads, config.encoder_ffn_dim
    blocks = {f"layers.{layer}.": EncoderBlock(*sizes) for layer in range(config.encoder_layers)}
    return {
        "features.": WhisperLogMel(config.num_mel_bins),
        "": Stem(config),
        **blocks,
        "layer_norm.": FinalNorm(config.d_model),
    }
