"""Speech models in Flax NNX, loaded from the checkpoints that their authors publish."""

import os
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from jaxbias.errors import ModelError
from jaxbias.hub import DEFAULT_MODEL
from jaxbias.models import parakeet
from jaxbias.models.checkpoint import Checkpoint
from jaxbias.models.model import Model

__all__ = ["DEFAULT_MODEL", "DTYPES", "Model", "load_model"]

DTYPES = ("float32", "bfloat16")

# By the architecture that a config.json names.
FAMILIES: dict[str, Callable[[Checkpoint, np.dtype], Model]] = {
    "ParakeetForCTC": parakeet.load_ctc,
    "ParakeetForRNNT": parakeet.load_transducer,
    "ParakeetForTDT": parakeet.load_transducer,
}


def load_model(name: str | os.PathLike[str] = DEFAULT_MODEL, *, dtype: str = "float32") -> Model:
    """The model in a folder or on the Hugging Face hub, computing in "float32" or "bfloat16"."""
    if dtype not in DTYPES:
        raise ModelError(f"the dtype is {dtype!r}; choose {' or '.join(map(repr, DTYPES))}")
    checkpoint = Checkpoint.open(os.fspath(name))
    architecture = (checkpoint.config.get("architectures") or ["not named"])[0]
    if architecture not in FAMILIES:
        raise ModelError(f"the architecture of {name} is {architecture}; jaxbias supports {', '.join(FAMILIES)}")
    return FAMILIES[architecture](checkpoint, jnp.dtype(dtype))
