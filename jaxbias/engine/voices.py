"""Embeds the voices in decoded windows, on the devices of the speech model."""

import os
from collections.abc import Sequence

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from jaxbias.audio.windows import Window
from jaxbias.models import Model
from jaxbias.models.campplus.files import load_campplus
from jaxbias.models.campplus.network import EMBEDDING_SIZE, CamPlusPlus
from jaxbias.models.features import HOP
from jaxbias.models.machine import choose_dtype, on_cpu
from jaxbias.models.tracing import kept_jit
from jaxbias.transcript import Word
from jaxbias.transcript.diarizing import Embedded, segments

_CLIP_SAMPLES = (150 + 2) * HOP  # 1.5 s, so that all segments share one program
_CPU_ROWS, _ACCELERATOR_ROWS = 8, 128  # for each device


class VoiceEmbedder:
    """CAM++ from a hub name, a folder or a file, beside `model`, in the precision that is fastest here."""

    def __init__(self, name: str | os.PathLike[str], model: Model) -> None:
        self._put, mesh = model.put, model.mesh
        network = load_campplus(name, choose_dtype())
        self._network = jax.device_put(network, mesh and NamedSharding(mesh, PartitionSpec()))
        self._rows = (_CPU_ROWS if on_cpu() else _ACCELERATOR_ROWS) * (mesh.size if mesh else 1)

    def __call__(self, windows: Sequence[Window], words: Sequence[Sequence[Word]]) -> list[Embedded]:
        """The segments of each window. Their times, like those of its `words`, count from its start."""
        spans = [np.array(list(segments(each))).reshape(-1, 2) for each in words]
        clips = [
            window.between(window.start + start, window.start + end).samples
            for window, own in zip(windows, spans, strict=True)
            for start, end in own
        ]
        batches = [self._embed(clips[first : first + self._rows]) for first in range(0, len(clips), self._rows)]
        embeddings = np.concatenate([np.zeros((0, EMBEDDING_SIZE)), *batches])[: len(clips)].astype(np.float16)
        return list(map(Embedded, spans, np.split(embeddings, np.cumsum([len(own) for own in spans], dtype=int))))

    def _embed(self, clips: Sequence[np.ndarray]) -> jax.Array:
        """A long clip gives its middle, and a short one is repeated."""
        batch = np.zeros((self._rows, _CLIP_SAMPLES), np.float32)
        for row, clip in enumerate(clips):
            batch[row] = np.resize(clip[max(len(clip) - _CLIP_SAMPLES, 0) // 2 :], _CLIP_SAMPLES)
        return _unit_embeddings(self._network, self._put(batch))


@kept_jit()
def _unit_embeddings(network: CamPlusPlus, samples: jax.Array) -> jax.Array:
    embeddings = network(samples)
    return embeddings / jax.numpy.linalg.norm(embeddings, axis=-1, keepdims=True)
