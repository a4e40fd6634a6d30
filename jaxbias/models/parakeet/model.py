"""NVIDIA's Parakeet models: a FastConformer under a transducer (TDT or RNN-T) or a CTC head.

Axes: T frames, D encoder width, L LSTM layers, P predictor width, J joint width, V tokens with the blank.
"""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.audio import SAMPLE_RATE
from jaxbias.errors import ModelError
from jaxbias.models.checkpoint import Checkpoint
from jaxbias.models.layers import Embedding, Linear, matvec, weight
from jaxbias.models.model import Model
from jaxbias.models.padding import bucket
from jaxbias.models.parakeet.conformer import Conformer, ConformerConfig
from jaxbias.search import Transducer, ctc_decoder
from jaxbias.tokenizers import Tokenizer

MAX_SECONDS = 40.0  # on longer clips these models begin to drop whole sentences

_IN_INT8 = r"encoder\.layers\..*\.(linear\d|[qkvo]_proj|pointwise_conv\d)\.weight"
_HEAD_IN_INT8 = r"(decoder|joint|encoder_projector)\..*weight.*"

LstmState = tuple[jax.Array, jax.Array]  # outputs and cells, each [L, P]


@dataclasses.dataclass(frozen=True)
class TransducerConfig:
    """The top level of a config.json. Only a .nemo file can give the joint a width of its own."""

    vocab_size: int
    blank_token_id: int
    decoder_hidden_size: int = 640
    joint_hidden_size: int | None = None
    num_decoder_layers: int = 2
    durations: Sequence[int] = ()
    max_symbols_per_step: int = 10
    hidden_act: Literal["relu"] = "relu"


@dataclasses.dataclass(frozen=True)
class CtcConfig:
    """The top level of a config.json, where the blank goes by the name of padding."""

    vocab_size: int
    pad_token_id: int


class Lstm(nnx.Module):
    """One step of a stack of LSTM layers."""

    def __init__(self, width: int, layers: int) -> None:
        for layer in range(layers):
            for source in "ih", "hh":
                setattr(self, f"weight_{source}_l{layer}", weight(4 * width, width))
                setattr(self, f"bias_{source}_l{layer}", weight(4 * width))

    def __call__(self, x: jax.Array, state: LstmState) -> tuple[jax.Array, LstmState]:
        outputs, cells = [], []
        for layer, (previous, cell) in enumerate(zip(*state, strict=True)):
            gates = self._affine(f"ih_l{layer}", x) + self._affine(f"hh_l{layer}", previous)
            write, keep, candidate, read = jnp.split(gates, 4)
            cells.append(jax.nn.sigmoid(keep) * cell + jax.nn.sigmoid(write) * jnp.tanh(candidate))
            x = jax.nn.sigmoid(read) * jnp.tanh(cells[-1])
            outputs.append(x)
        return x, (jnp.stack(outputs), jnp.stack(cells))

    def _affine(self, name: str, x: jax.Array) -> jax.Array:
        return matvec(getattr(self, f"weight_{name}").get_value(), x) + getattr(self, f"bias_{name}")[...]


class TransducerHead(nnx.Module):
    """The predictor and the joint. Its methods are the functions of a `Transducer`, and it is their `params`."""

    def __init__(self, config: TransducerConfig, encoder_width: int) -> None:
        width = config.decoder_hidden_size
        joint_width = config.joint_hidden_size or width
        self.encoder_projector = Linear(encoder_width, joint_width)
        self.decoder = nnx.Dict(
            embedding=Embedding(config.vocab_size, width),
            lstm=Lstm(width, config.num_decoder_layers),
            decoder_projector=Linear(width, joint_width),
        )
        self.state_shape = (config.num_decoder_layers, width)
        self.joint = nnx.Dict(head=Linear(joint_width, config.vocab_size + len(config.durations)))

    def init(self) -> LstmState:
        zeros = jnp.zeros(self.state_shape, jnp.float32)
        return zeros, zeros

    def predict(self, state: LstmState, token: jax.Array) -> tuple[jax.Array, LstmState]:
        """The predictor's output [J] after token[], and its new state."""
        output, state = self.decoder["lstm"](self.decoder["embedding"](token), state)
        return self.decoder["decoder_projector"](output), state

    def project(self, states: jax.Array) -> jax.Array:
        """States [T, D] to frames [T, J]."""
        return self.encoder_projector(states.astype(jnp.float32))

    def logits(self, frame: jax.Array, output: jax.Array) -> jax.Array:
        """The scores of the V tokens and then of the durations."""
        return self.joint["head"].of_vector(jax.nn.relu(frame + output))


class CtcHead(nnx.Module):
    def __init__(self, config: CtcConfig, encoder_width: int) -> None:
        self.ctc_head = Linear(encoder_width, config.vocab_size, kernel_axes=1)

    def logits(self, states: jax.Array) -> jax.Array:
        """States [T, D] to scores [T, V]."""
        return self.ctc_head(states.astype(jnp.float32))


def load_transducer(checkpoint: Checkpoint, dtype: np.dtype, language: str | None = None) -> Model:
    sizes, config = checkpoint.settings(ConformerConfig, "encoder_config"), checkpoint.settings(TransducerConfig)
    tokenizer = _tokenizer(checkpoint, config.blank_token_id, config.vocab_size)
    head = TransducerHead(config, sizes.hidden_size)
    encoder = _load_encoder(checkpoint, sizes, head, dtype)
    decoder = Transducer(
        head,
        TransducerHead.init,
        TransducerHead.predict,
        TransducerHead.logits,
        project=TransducerHead.project,
        blank_id=config.blank_token_id,
        durations=tuple(config.durations),
        max_symbols=config.max_symbols_per_step,
        tokenizer=tokenizer,
        frame_seconds=sizes.frame_seconds,
    )
    return Model(encoder.stages, decoder, MAX_SECONDS, packing_stages=len(encoder.layers))


def load_ctc(checkpoint: Checkpoint, dtype: np.dtype, language: str | None = None) -> Model:
    sizes, config = checkpoint.settings(ConformerConfig, "encoder_config"), checkpoint.settings(CtcConfig)
    tokenizer = _tokenizer(checkpoint, config.pad_token_id, config.vocab_size)
    head = CtcHead(config, sizes.hidden_size)
    encoder = _load_encoder(checkpoint, sizes, head, dtype)
    decoder = ctc_decoder(
        head, CtcHead.logits, blank_id=config.pad_token_id, tokenizer=tokenizer, frame_seconds=sizes.frame_seconds
    )
    return Model(encoder.stages, decoder, MAX_SECONDS, packing_stages=len(encoder.layers))


def _load_encoder(checkpoint: Checkpoint, sizes: ConformerConfig, head: nnx.Module, dtype: np.dtype) -> Conformer:
    """Fills `head` too."""
    encoder = Conformer(sizes)
    checkpoint.load({"encoder.": encoder, "": head}, dtype, in_int8=f"{_IN_INT8}|{_HEAD_IN_INT8}")
    padded_seconds = bucket(round(MAX_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    for layer in encoder.layers if checkpoint.encoder else ():
        layer.prepare(round(padded_seconds / sizes.frame_seconds))
    return encoder


def _tokenizer(checkpoint: Checkpoint, blank_id: int, size: int) -> Tokenizer:
    tokenizer = checkpoint.tokenizer(blank_id)
    if len(tokenizer) != size:
        raise ModelError(
            f"{checkpoint.name} scores {size} tokens and its tokenizer has {len(tokenizer)}; "
            "use the tokenizer that it was trained with"
        )
    return tokenizer
