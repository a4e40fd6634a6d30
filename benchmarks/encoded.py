"""A manifest's clips as float32 encoder states, kept on disk so that each is encoded only once."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import jaxbias
from jaxbias.audio import SpeechGate
from jaxbias.models import Model

Row = dict[str, Any]


def read_rows(manifest: Path) -> list[Row]:
    """Shortest first, so that neighbours batch well."""
    rows = map(json.loads, manifest.read_text(encoding="utf-8").splitlines())
    return sorted(
        (row | {"path": manifest.parent / row["audio_filepath"]} for row in rows), key=lambda row: row["duration"]
    )


def batches(model: Model, rows: Sequence[Row], cache: Path, size: int = 32) -> Iterator[jaxbias.EncoderOutput]:
    """Each has `size` rows; the last is filled up with empty ones. `cache` gets one .npy [T, D] for each clip."""
    cache.mkdir(parents=True, exist_ok=True)
    for first in tqdm(range(0, len(rows), size), desc=cache.name, leave=False, disable=None):
        states, has_speech = [], np.zeros(size, bool)
        for place, row in enumerate(rows[first : first + size]):
            file, samples = cache / f"{row['path'].stem}.npy", jaxbias.load_audio(row["path"])
            if not file.exists():
                encoded = model.encode([samples])
                np.save(file, np.asarray(encoded.states)[0, : int(encoded.lengths[0])])
            states.append(np.load(file))
            has_speech[place] = SpeechGate()(samples)
        lengths = np.pad([len(clip) for clip in states], (0, size - len(states)))
        padded = np.zeros((size, lengths.max(), states[0].shape[1]), np.float32)
        for target, clip in zip(padded, states, strict=False):
            target[: len(clip)] = clip
        yield jaxbias.EncoderOutput(padded, lengths, model.decoder, has_speech)
