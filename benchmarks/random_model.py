"""A model the size of nvidia/parakeet-tdt-0.6b-v3 with random weights, and input for it. They need no download."""

import copy
import dataclasses
import functools
import itertools
import math
import string

import jax
import jax.numpy as jnp
import numpy as np

from jaxbias import EncoderOutput, Tokenizer, decode_tokens
from jaxbias.audio import SAMPLE_RATE
from jaxbias.models import Model
from jaxbias.models.checkpoint import Checkpoint, named_weights
from jaxbias.models.parakeet import model as parakeet
from jaxbias.models.parakeet.conformer import Conformer, ConformerConfig

ENCODER = ConformerConfig(num_mel_bins=128, attention_bias=False, convolution_bias=False, scale_input=False)
HEAD = parakeet.TransducerConfig(vocab_size=8193, blank_token_id=8192, durations=(0, 1, 2, 3, 4))

TOKENS_A_SECOND = 5.0
SHARPNESS = 12.0  # scales the logits, so that most choices are clear
DURATION_PRIOR = (-100.0, 8.0, 14.0, 0.0, 0.0)  # about two frames a step


def random_weight(rng: np.random.Generator, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Matrices that keep the scale of their input, and norms and biases that change nothing."""
    if len(shape) == 1:
        return np.full(shape, name.endswith(("weight", "running_var")), np.float32)
    return (rng.random(shape, np.float32) - 0.5) * math.sqrt(12 / math.prod(shape[1:]))


def random_model(
    dtype: str = "float32", encoder: ConformerConfig = ENCODER, head: parakeet.TransducerConfig = HEAD
) -> Model:
    """Its tokens are the shortest strings of letters, each with and without a space in front."""
    rng = np.random.default_rng(0)
    strings = (letters for n in itertools.count(1) for letters in itertools.product(string.ascii_lowercase, repeat=n))
    pieces = itertools.islice(
        (edge + "".join(letters) for letters in strings for edge in ("", "▁")), head.blank_token_id
    )
    weights = named_weights({"encoder.": Conformer(encoder), "": parakeet.TransducerHead(head, encoder.hidden_size)})
    checkpoint = Checkpoint(
        "a random model",
        dataclasses.asdict(head) | {"encoder_config": dataclasses.asdict(encoder)},
        lambda blank_id: Tokenizer.from_pieces(pieces, blank_id=blank_id),
        lambda: {name: functools.partial(random_weight, rng, name, weight.shape) for name, weight in weights.items()},
    )
    return parakeet.load_transducer(checkpoint, jnp.dtype(dtype))


def noise(rows: int, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Samples [B, N] whose loudness keeps changing, and their lengths."""
    rng, size = np.random.default_rng(0), round(seconds * SAMPLE_RATE)
    loudness = rng.random((rows, size // 1000 + 1), np.float32).repeat(1000, axis=1)[:, :size] ** 4
    return loudness * rng.standard_normal((rows, size), np.float32), np.full(rows, size, np.int32)


def random_terms(count: int) -> list[str]:
    rng = np.random.default_rng(count)
    return sorted({"".join(rng.choice(list(string.ascii_lowercase), rng.integers(5, 12))) for _ in range(count)})


def speaking(model: Model, states: jax.Array, lengths: jax.Array) -> Model:
    """`model` with a sharper joint, whose blank is found by bisection to give `TOKENS_A_SECOND` on `states`."""
    head = copy.deepcopy(model.decoder.params)
    decoder, joint = dataclasses.replace(model.decoder, params=head), head.joint["head"]
    joint.weight[...] *= SHARPNESS
    low, high = 0.0, 10 * SHARPNESS
    for _ in range(10):
        joint.bias[...] = joint.bias[...].at[decoder.blank_id :].set([middle := (low + high) / 2, *DURATION_PRIOR])
        tokens = decode_tokens(EncoderOutput(states, lengths, decoder), None).lengths.sum()
        rate = float(tokens / lengths.sum() / ENCODER.frame_seconds)
        low, high = (middle, high) if rate > TOKENS_A_SECOND else (low, middle)
    print(f"the decoder emits {rate:.1f} tokens a second")
    return dataclasses.replace(model, decoder=decoder)
