"""Whisper's text decoder: for one token of one hypothesis, and for many known tokens at once.

Axes: T frames, U text places, N tokens, D model width, H heads, E head width, V tokens.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

from jaxbias.models.int8 import Int8Matrix
from jaxbias.models.layers import Embedding, LayerNorm, einsum, matvec, working_dtype
from jaxbias.models.whisper.encoder import Attention, KeysValues, TransformerBlock, WhisperConfig, attend, gelu

# With no more heads, attending to the states themselves costs less than making keys and values in floats.
FEW_HEADS = 8


class States(NamedTuple):
    """The audio as it is, which all layers share. Each head then works at the whole width, and not at its own."""

    by_frame: jax.Array  # [T, D]
    by_channel: jax.Array  # [D, T]


Audio = States | list[KeysValues]


def _query(attention: Attention, x: jax.Array) -> jax.Array:
    """[D] to [H, E], scaled."""
    query = attention.q_proj.of_vector(x).reshape(attention.heads, -1)
    return query * query.shape[-1] ** -0.5


def _recall(attention: Attention, x: jax.Array, place: jax.Array, past: KeysValues) -> tuple[jax.Array, KeysValues]:
    """What x[D] hears of the text, [H, E], and `past` with this token at `place`."""
    key, value = (
        projection.of_vector(x).reshape(attention.heads, -1).astype(past.keys.dtype)
        for projection in (attention.k_proj, attention.v_proj)
    )
    past = KeysValues(
        jax.lax.dynamic_update_index_in_dim(past.keys, key, place, axis=-1),
        jax.lax.dynamic_update_index_in_dim(past.values, value, place, axis=-2),
    )
    heard, _ = attend(_query(attention, x)[:, None], past, jnp.arange(past.keys.shape[-1]) <= place)
    return heard[:, 0], past


def _listen(attention: Attention, x: jax.Array, audio: States | KeysValues) -> tuple[jax.Array, jax.Array]:
    """What x[D] hears of the audio, [H, E], and each head's shares of attention, [H, T]."""
    query = _query(attention, x)
    if isinstance(audio, KeysValues):
        heard, shares = attend(query[:, None], audio)
        return heard[:, 0], shares[:, 0]
    # Both projections are linear, so the one can be applied to the query, and the other to the weighted sum.
    to_keys, to_values = (each.weight[...].reshape(*query.shape, -1) for each in (attention.k_proj, attention.v_proj))
    each_head = jax.vmap(matvec, (None, 0))
    shares = jax.nn.softmax(each_head(audio.by_frame, einsum("he,hed->hd", query, to_keys)))
    heard = jax.vmap(matvec)(to_values, each_head(audio.by_channel, shares))
    return attention.v_proj.add_bias(heard.ravel()).reshape(heard.shape), shares


class DecoderBlock(TransformerBlock):
    def __init__(self, width: int, heads: int, inner_width: int) -> None:
        super().__init__(width, heads, inner_width)
        self.encoder_attn_layer_norm, self.encoder_attn = LayerNorm(width), Attention(width, heads)

    def __call__(
        self, x: jax.Array, place: jax.Array, audio: States | KeysValues, past: KeysValues
    ) -> tuple[jax.Array, jax.Array, KeysValues]:
        """The next x[D], each head's attention to the audio [H, T], and `past` with this token at `place`."""
        heard, past = _recall(self.self_attn, self.self_attn_layer_norm(x), place, past)
        x += self.self_attn.out_proj.of_vector(heard.ravel())
        heard, shares = _listen(self.encoder_attn, self.encoder_attn_layer_norm(x), audio)
        x += self.encoder_attn.out_proj.of_vector(heard.ravel())
        return x + self.fc2.of_vector(gelu(self.fc1.of_vector(self.final_layer_norm(x)))), shares, past

    def read(self, x: jax.Array, visible: jax.Array, audio: States | KeysValues, past: KeysValues) -> jax.Array:
        """The next x[N, D], where each token hears all of `past`, and those that are visible[N, N]."""
        normal = self.self_attn_layer_norm(x)
        own = self.self_attn.keys_values(normal)
        text = KeysValues(jnp.concatenate([past.keys, own.keys], -1), jnp.concatenate([past.values, own.values], -2))
        visible = jnp.pad(visible, ((0, 0), (past.keys.shape[-1], 0)), constant_values=True)
        x += self.self_attn.join(attend(self.self_attn.queries(normal), text, visible)[0])
        audio = self.encoder_attn.keys_values(audio.by_frame) if isinstance(audio, States) else audio
        x += self.encoder_attn.join(attend(self.encoder_attn.queries(self.encoder_attn_layer_norm(x)), audio)[0])
        return x + self.fc2(gelu(self.fc1(self.final_layer_norm(x))))


class TextDecoder(nnx.Module):
    """Reads one token at a time. The past is a list with an entry for each layer."""

    def __init__(self, config: WhisperConfig) -> None:
        self.heads = config.decoder_attention_heads
        sizes = config.d_model, self.heads, config.decoder_ffn_dim
        self.embed_tokens = Embedding(config.vocab_size, config.d_model)
        self.embed_positions = Embedding(config.max_target_positions, config.d_model)
        self.layers = nnx.List(DecoderBlock(*sizes) for _ in range(config.decoder_layers))
        self.layer_norm = LayerNorm(config.d_model)

    def audio(self, states: jax.Array) -> Audio:
        """What the layers attend to, from states[T, D]."""
        if self.heads > FEW_HEADS or isinstance(self.embed_tokens.weight.get_value(), Int8Matrix):
            return [layer.encoder_attn.keys_values(states) for layer in self.layers]
        states = states.astype(self.embed_tokens.weight.dtype)
        return States(states, jax.lax.optimization_barrier(states.T))

    def no_past(self, places: int) -> list[KeysValues]:
        """A past with room for so many tokens."""
        table = self.embed_positions.weight
        zeros = jnp.zeros((self.heads, places, table.shape[1] // self.heads), working_dtype(table.dtype))
        return [KeysValues(zeros.mT, zeros)] * len(self.layers)

    def __call__(
        self, token: jax.Array, place: jax.Array, audio: Audio, past: list[KeysValues]
    ) -> tuple[jax.Array, list[jax.Array], list[KeysValues]]:
        """The output float32[D] for the token[] at `place`, each layer's attention [H, T], and the new past."""
        x = self.embed_tokens(token) + self.embed_positions(place)
        attention, past = [], list(past)
        for depth, layer in enumerate(self.layers):
            x, shares, past[depth] = layer(x, place, audio if isinstance(audio, States) else audio[depth], past[depth])
            attention.append(shares)
        return self.layer_norm(x), attention, past

    def read(
        self, tokens: jax.Array, places: jax.Array, visible: jax.Array, audio: Audio, past: list[KeysValues]
    ) -> jax.Array:
        """The logits [N, V] after tokens[N] at places[N], which follow a `past` that is full."""
        x = self.embed_tokens(tokens) + self.embed_positions(places)
        for depth, layer in enumerate(self.layers):
            x = layer.read(x, visible, audio if isinstance(audio, States) else audio[depth], past[depth])
        return jax.vmap(self.logits)(self.layer_norm(x))

    def logits(self, output: jax.Array) -> jax.Array:
        """The scores [V] after output[D]."""
        return matvec(self.embed_tokens.weight.get_value(), output)

    def likeliest(self, tokens: jax.Array, output: jax.Array) -> jax.Array:
        """The one of a few `tokens` that scores best after output[D]."""
        return tokens[(self.embed_tokens(tokens) * output).sum(axis=1).argmax()]
