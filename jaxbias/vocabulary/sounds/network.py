"""The model that turns letters into phonemes, in NumPy. tools/train_sounds.py trains it.

Each letter is seen with its neighbours, and stands for no, one or two phonemes. Axes: N letters, W letters in a window.
"""

import dataclasses
import functools
import gzip
import itertools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from jaxbias.errors import VocabularyError
from jaxbias.io.bundled import bundled

VERSION = 1
REACH = 6  # letters to either side
GAP = 0  # the place in every alphabet of what lies beyond a word
_BATCH = 2048  # letters at a time, so that the layers stay in the processor's cache


@dataclasses.dataclass(frozen=True)
class SoundModel:
    """The contents of checkpoints/sounds.

    Attributes:
        alphabets: each language's letters, after a space for the gap. The embedding has a row for each, in this order.
        chunks: the phonemes that each output stands for.
        names: in each language, how its letters, the digits and a few symbols are called.
        edges: in each language, the runs of consonants that many words start with, and those that many end in.
        lexicons: in each language, words that the weights get wrong.
    """

    alphabets: Mapping[str, str]
    chunks: Sequence[str]
    names: Mapping[str, Mapping[str, str]]
    edges: Mapping[str, Sequence[frozenset[str]]]
    lexicons: Mapping[str, Mapping[str, str]]
    weights: Mapping[str, np.ndarray]

    def say(self, words: Sequence[str], language: str) -> list[str]:
        """The phonemes of `words`, which hold only letters of the language's alphabet."""
        lexicon = self.lexicons.get(language, {})
        unknown = [word for word in dict.fromkeys(words) if word not in lexicon]
        rows = windows(unknown, self.alphabets, language)
        batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
        best = itertools.chain.from_iterable(logits(self.weights, batch).argmax(-1).tolist() for batch in batches)
        chunks = map(self.chunks.__getitem__, best)
        guessed = {word: "".join(itertools.islice(chunks, len(word))) for word in unknown}
        return [lexicon.get(word) or guessed[word] for word in words]


def windows(words: Sequence[str], alphabets: Mapping[str, str], language: str) -> np.ndarray:
    """int16[N, W], the embedding's rows for the window around each letter of `words`."""
    gap = alphabets[language][GAP] * REACH
    text = gap.join(["", *words, ""]).translate({ord(char): place for place, char in enumerate(alphabets[language])})
    letters = np.frombuffer(text.encode("latin-1"), np.uint8).astype(np.int16)
    first_row = sum(len(alphabets[before]) for before in itertools.takewhile(language.__ne__, alphabets))
    return letters[np.flatnonzero(letters != GAP)[:, None] + np.arange(-REACH, REACH + 1)] + first_row


def logits(weights: Mapping[str, Any], rows: Any) -> Any:
    """float32[N, chunks] for int[N, W], with the arrays of NumPy or of JAX."""
    hidden = weights["embedding"].take(rows, axis=0).reshape(len(rows), -1)
    for layer in ("first", "second"):
        hidden = hidden @ weights[f"{layer}.kernel"] + weights[f"{layer}.bias"]
        hidden *= hidden > 0
    return hidden @ weights["output.kernel"] + weights["output.bias"]


@functools.cache
def load_sound_model(folder: Path | None = None) -> SoundModel:
    folder = folder or bundled("sounds")
    config = json.loads((folder / "config.json").read_bytes())
    if (version := config.pop("version")) != VERSION:
        raise VocabularyError(f"the model in {folder} has version {version}, not {VERSION}; install jaxbias again")
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    config["edges"] = {language: list(map(frozenset, edges)) for language, edges in config["edges"].items()}
    return SoundModel(
        **config,
        lexicons=json.loads(gzip.decompress((folder / "lexicons.json.gz").read_bytes())),
        weights={name: weight.astype(np.float32) for name, weight in weights.items()},
    )
