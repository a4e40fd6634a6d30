"""A model the size of nvidia/parakeet-tdt-0.6b-v3 with random weights, for timing where nothing can be downloaded."""

import dataclasses
import functools
import itertools
import math
import string

import jax.numpy as jnp
import numpy as np

from jaxbias import Tokenizer
from jaxbias.models import Model
from jaxbias.models.checkpoint import Checkpoint, named_weights
from jaxbias.models.parakeet import model as parakeet
from jaxbias.models.parakeet.conformer import Conformer, ConformerConfig

ENCODER = ConformerConfig(num_mel_bins=128, attention_bias=False, convolution_bias=False, scale_input=False)
HEAD = parakeet.TransducerConfig(vocab_size=8193, blank_token_id=8192, durations=(0, 1, 2, 3, 4))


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
