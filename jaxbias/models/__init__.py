"""Speech models in Flax NNX, loaded from the checkpoints that their authors publish."""

import dataclasses
import os
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from jaxbias.errors import ModelError
from jaxbias.io.hub import DEFAULT_MODEL, DTYPES, nemo_file_of
from jaxbias.models.checkpoint import Checkpoint
from jaxbias.models.machine import reuse_freed_memory
from jaxbias.models.model import Model
from jaxbias.models.parakeet import model as parakeet
from jaxbias.models.parakeet.nemo import open_nemo
from jaxbias.models.whisper import model as whisper
from jaxbias.vocabulary.language import parse_language

__all__ = ["DEFAULT_MODEL", "DTYPES", "Model", "load_model"]


# By the architecture that a config.json names.
FAMILIES: dict[str, Callable[[Checkpoint, np.dtype, str | None], Model]] = {
    "ParakeetForCTC": parakeet.load_ctc,
    "ParakeetForRNNT": parakeet.load_transducer,
    "ParakeetForTDT": parakeet.load_transducer,
    "WhisperForConditionalGeneration": whisper.load,
}


def load_model(
    name: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    dtype: str = "float32",
    language: str | None = None,
    encoder: bool = True,
) -> Model:
    """The model in a folder, in a .nemo file or on the Hugging Face hub, computing in "float32", "bfloat16" or "int8".

    A hub name may end in @ and a branch, tag or commit.
    `language` is a code such as "de", for a model that can be told what is spoken. None lets it detect that.
    Without `encoder`, few of the weights are read, and the model serves only to decode states that were saved.
    """
    if dtype not in DTYPES:
        raise ModelError(f"the dtype is {dtype!r}; choose one of {', '.join(map(repr, DTYPES))}")
    checkpoint = open_nemo(nemo) if (nemo := nemo_file_of(name)) else Checkpoint.open(os.fspath(name))
    architecture = (checkpoint.config.get("architectures") or ["not named"])[0]
    if architecture not in FAMILIES:
        raise ModelError(f"the architecture of {name} is {architecture}; jaxbias supports {', '.join(FAMILIES)}")
    language = None if language is None else parse_language(language)
    model = FAMILIES[architecture](dataclasses.replace(checkpoint, encoder=encoder), jnp.dtype(dtype), language)
    reuse_freed_memory()
    return model if encoder else dataclasses.replace(model, stages=())
