"""Encodes windows into states of few shapes, so that few searches are compiled."""

import dataclasses
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np

from jaxbias.audio.windows import Window
from jaxbias.models import Model
from jaxbias.search import EncoderOutput

_FRAMES = 392  # a whole window, in frames of 80 ms
_NO_SAMPLES = np.zeros(0, np.float32)


def encode_windows(model: Model, windows: Sequence[Window], rows: int) -> EncoderOutput:
    """States[rows, T, D], in which empty rows follow the windows'.

    Searches compile slowly, and stop at each row's length anyway, so batches of all lengths get the same T.
    """
    batch = model.encode([window.samples for window in windows] + [_NO_SAMPLES] * (rows - len(windows)))
    if (missing := _FRAMES - batch.states.shape[1]) <= 0:
        return batch
    return dataclasses.replace(batch, states=jnp.pad(batch.states, ((0, 0), (0, missing), (0, 0))))
