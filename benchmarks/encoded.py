"""A manifest's clips as encoder states, kept on disk so that each is encoded only once."""

import functools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import jaxbias
from jaxbias.audio import SAMPLE_RATE
from jaxbias.models import Model

Row = dict[str, Any]

_FEW_SHAPES = (128, 512)  # frames; each shape compiles its own search


def read_rows(manifest: Path) -> list[Row]:
    """Shortest first, so that neighbours batch well."""
    rows = list(map(json.loads, manifest.read_text(encoding="utf-8").splitlines()))
    for row in rows:
        row["path"] = manifest.parent / row["audio_filepath"]
        row["duration"] = row.get("duration") or _seconds(row["path"])
    return sorted(rows, key=lambda row: row["duration"])


def batches(model: Model, rows: Sequence[Row], cache: Path, size: int = 32) -> Iterator[jaxbias.EncoderOutput]:
    """Each has `size` rows; the last is filled up with empty ones. `cache` gets one .npz for each clip."""
    cache.mkdir(parents=True, exist_ok=True)
    for first in tqdm(range(0, len(rows), size), desc=cache.name, leave=False, disable=None):
        clips = [_encoded(model, row["path"], cache) for row in rows[first : first + size]]
        frames = max(len(states) for states, _, _ in clips)
        frames = next(each for each in (*_FEW_SHAPES, frames) if each >= frames)
        padded = np.zeros((size, frames, clips[0][0].shape[1]), np.float32)
        lengths, has_speech = np.zeros(size, np.int32), np.zeros(size, bool)
        for row, (states, lengths[row], has_speech[row]) in enumerate(clips):
            padded[row, : len(states)] = states
        yield jaxbias.EncoderOutput(padded, lengths, model.decoder, has_speech)


def _encoded(model: Model, path: Path, cache: Path) -> tuple[np.ndarray, int, bool]:
    """States float32[T, D], the frames that the audio fills, and the gate's verdict."""
    if not (file := cache / f"{path.stem}.npz").exists():
        encoded = model.encode([jaxbias.load_audio(path)])
        length = int(encoded.lengths[0])
        states = np.asarray(encoded.states)[0, : max(length, model.decoder.least_frames)].astype(np.float32)
        np.savez(file, states=states, length=length, has_speech=bool(encoded.has_speech[0]))
    with np.load(file) as stored:
        return stored["states"], int(stored["length"]), bool(stored["has_speech"])


@functools.cache
def _seconds(path: Path) -> float:
    return len(jaxbias.load_audio(path)) / SAMPLE_RATE
