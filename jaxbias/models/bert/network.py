"""A BERT token classifier. XLM-RoBERTa is the same network with its positions counted from further on.

Axes: B windows, T tokens, D hidden size, H heads, L labels.
"""

import dataclasses

import jax
import jax.numpy as jnp
from flax import nnx

from jaxbias.models.layers import MASKED, Embedding, Linear, einsum, standardize, weight


@dataclasses.dataclass(frozen=True, kw_only=True)
class BertConfig:
    """The top level of a config.json."""

    model_type: str = "bert"
    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12
    hidden_dropout_prob: float = 0.1
    pad_token_id: int = 0

    @property
    def first_position(self) -> int:
        return self.pad_token_id + 1 if self.model_type == "xlm-roberta" else 0

    @property
    def max_tokens(self) -> int:
        return self.max_position_embeddings - self.first_position


class _LayerNorm(nnx.Module):
    def __init__(self, config: BertConfig) -> None:
        self.weight = weight(config.hidden_size)
        self.bias = weight(config.hidden_size)
        self.epsilon = config.layer_norm_eps

    def __call__(self, x: jax.Array) -> jax.Array:
        return standardize(x, self.epsilon) * self.weight[...] + self.bias[...]


class _Output(nnx.Module):
    """Ends a block: projects its result, adds that to its input, and normalises."""

    def __init__(self, inputs: int, config: BertConfig) -> None:
        self.dense = Linear(inputs, config.hidden_size)
        self.dropout = nnx.Dropout(config.hidden_dropout_prob)
        self.LayerNorm = _LayerNorm(config)

    def __call__(self, result: jax.Array, states: jax.Array, rngs: nnx.Rngs | None) -> jax.Array:
        return self.LayerNorm(states + self.dropout(self.dense(result), deterministic=rngs is None, rngs=rngs))


class _SelfAttention(nnx.Module):
    def __init__(self, config: BertConfig) -> None:
        self.query, self.key, self.value = (Linear(config.hidden_size, config.hidden_size) for _ in range(3))
        self.heads = config.num_attention_heads

    def __call__(self, states: jax.Array, valid: jax.Array) -> jax.Array:
        """states[B, T, D], valid[B, T] -> [B, T, D]."""
        by_head = (*valid.shape, self.heads, -1)  # [B, T, H, D / H]
        query, key, value = (linear(states).reshape(by_head) for linear in (self.query, self.key, self.value))
        key, value = (x.astype(self.key.weight.dtype) for x in (key, value))  # sets the products' precision
        scores = einsum("bqhd,bkhd->bhqk", query, key) / query.shape[-1] ** 0.5
        shares = jax.nn.softmax(jnp.where(valid[:, None, None, :], scores, MASKED))
        return einsum("bhqk,bkhd->bqhd", shares, value).reshape(states.shape)


class _Layer(nnx.Module):
    def __init__(self, config: BertConfig) -> None:
        self.attention = nnx.Dict({"self": _SelfAttention(config), "output": _Output(config.hidden_size, config)})
        self.intermediate = nnx.Dict(dense=Linear(config.hidden_size, config.intermediate_size))
        self.output = _Output(config.intermediate_size, config)

    def __call__(self, states: jax.Array, valid: jax.Array, rngs: nnx.Rngs | None) -> jax.Array:
        states = self.attention["output"](self.attention["self"](states, valid), states, rngs)
        return self.output(jax.nn.gelu(self.intermediate["dense"](states), approximate=False), states, rngs)


class _Embeddings(nnx.Module):
    def __init__(self, config: BertConfig) -> None:
        self.word_embeddings = Embedding(config.vocab_size, config.hidden_size)
        self.position_embeddings = Embedding(config.max_position_embeddings, config.hidden_size)
        self.token_type_embeddings = Embedding(config.type_vocab_size, config.hidden_size)
        self.LayerNorm = _LayerNorm(config)
        self.dropout = nnx.Dropout(config.hidden_dropout_prob)

    def __call__(self, tokens: jax.Array, positions: jax.Array, rngs: nnx.Rngs | None) -> jax.Array:
        places = self.position_embeddings(positions) + self.token_type_embeddings(jnp.array(0))
        return self.dropout(
            self.LayerNorm(self.word_embeddings(tokens) + places), deterministic=rngs is None, rngs=rngs
        )


class Bert(nnx.Module):
    """The encoder alone."""

    def __init__(self, config: BertConfig) -> None:
        self.config = config
        self.embeddings = _Embeddings(config)
        self.encoder = nnx.Dict(layer=nnx.List([_Layer(config) for _ in range(config.num_hidden_layers)]))

    def __call__(self, tokens: jax.Array, lengths: jax.Array, *, rngs: nnx.Rngs | None = None) -> jax.Array:
        """tokens[B, T], lengths[B] -> states[B, T, D]. Tokens past a length are inert. `rngs` turns dropout on."""
        places = jnp.arange(tokens.shape[1])
        states = self.embeddings(tokens, places + self.config.first_position, rngs)
        for layer in self.encoder["layer"]:
            states = layer(states, places < lengths[:, None], rngs)
        return states


class TokenClassifier(nnx.Module):
    """Scores every label for every token."""

    def __init__(self, bert: Bert, labels: tuple[str, ...]) -> None:
        self.bert = bert
        self.labels = labels
        self.classifier = Linear(bert.config.hidden_size, len(labels))

    def __call__(self, tokens: jax.Array, lengths: jax.Array) -> jax.Array:
        """tokens[B, T], lengths[B] -> logits[B, T, L]."""
        return self.classifier(self.bert(tokens, lengths))
