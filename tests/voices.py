"""Two speakers for the tiny model, a loud one and a quiet one, and a stand-in for CAM++ that tells them apart."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxbias.cli import transcriber
from jaxbias.engine import voices
from support.audio_files import write_audio
from support.tones import speak

TURNS = [("open the window", 1.0), ("bring more water for all the band", 0.3), ("go home", 1.0)]


def record_call(path):
    """The turns lie apart by a short pause."""
    return write_audio(path, np.concatenate([volume * speak(f"{text} ") for text, volume in TURNS]))


def _by_loudness(samples):
    return jax.nn.one_hot((jnp.abs(samples).max(axis=1) > 0.2).astype(int), voices.EMBEDDING_SIZE)


def hear_loudness(monkeypatch):
    for module in voices, transcriber:
        monkeypatch.setattr(module, "load_campplus", lambda _, dtype: jax.tree_util.Partial(_by_loudness))
