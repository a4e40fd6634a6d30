"""Compares a Parakeet model in jaxbias with the same model in transformers: float32, greedy, no list.

    python benchmarks/parity.py ../shared/librispeech/manifest.jsonl [--model M] [--vocab LIST]

Needs the `compare` extra. Exits with 1 if encoder states differ by more than 1e-3 or over 1% of the texts differ.
"""

import argparse
import functools
import json
import math
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
import transformers
from tqdm import tqdm
from transformers.models.parakeet.modeling_parakeet import ParakeetEncoderModelOutput

import jaxbias
from jaxbias.evaluation import score
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.models import Model

STATES_TOLERANCE = 1e-3
SAME_TEXT_SHARE = 0.99
ENCODED_AT_ONCE, DECODED_AT_ONCE = 4, 16

States = Sequence[np.ndarray]  # [T, D] for each clip


class Peer:
    """A Parakeet model in transformers."""

    def __init__(self, name: str) -> None:
        architecture = getattr(transformers, transformers.AutoConfig.from_pretrained(name).architectures[0])
        self.processor = transformers.AutoProcessor.from_pretrained(name)
        self.model = architecture.from_pretrained(name, dtype="float32").eval()

    def transcribe(self, clips: list[np.ndarray]) -> list[tuple[np.ndarray, str]]:
        """Each clip's encoder states [T, D], and its text."""
        outputs = []
        with self.model.encoder.register_forward_hook(lambda _module, _inputs, output: outputs.append(output)):
            texts = self._generate(**self.processor(clips, sampling_rate=16000, return_tensors="pt"))
        rows = zip(outputs[0].last_hidden_state, outputs[0].attention_mask, texts, strict=True)
        return [(states[: int(mask.sum())].numpy(), text) for states, mask, text in rows]

    def decode(self, states: States) -> list[str]:
        """What the decoder writes when `states` stand in for its encoder's."""
        padded, lengths = map(torch.from_numpy, stacked(states))
        mask = torch.arange(padded.shape[1]) < lengths[:, None]
        output = ParakeetEncoderModelOutput(last_hidden_state=padded, attention_mask=mask)
        heard = mask.repeat_interleave(self.model.config.encoder_config.subsampling_factor, dim=1)
        with mock.patch.object(self.model.encoder, "forward", return_value=output):
            return self._generate(input_features=torch.zeros(*heard.shape, 1), attention_mask=heard)

    def _generate(self, **inputs: Any) -> list[str]:
        generated = self.model.generate(**inputs)
        texts = self.processor.batch_decode(getattr(generated, "sequences", generated), skip_special_tokens=True)
        return [text.strip() for text in texts]


def groups(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def stacked(states: States) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.array(list(map(len, states)))
    return np.stack([np.pad(each, ((0, lengths.max() - len(each)), (0, 0))) for each in states]), lengths


def in_batches(decode: Callable[[States], list[str]], states: States) -> list[str]:
    return [text for batch in groups(states, DECODED_AT_ONCE) for text in decode(batch)]


def our_states(model: Model, files: list[Path], cache: Path) -> States:
    cache.mkdir(parents=True, exist_ok=True)
    missing = [file for file in files if not (cache / f"{file.stem}.npy").exists()]
    for batch in tqdm(list(groups(missing, ENCODED_AT_ONCE)), "jaxbias", disable=None):
        encoded = model.encode(list(map(jaxbias.load_audio, batch)))
        for file, states, length in zip(batch, np.asarray(encoded.states), encoded.lengths.tolist(), strict=True):
            np.save(cache / f"{file.stem}.npy", states[:length])
    return [np.load(cache / f"{file.stem}.npy") for file in files]


def their_results(peer: Callable[[], Peer], files: list[Path], cache: Path) -> Iterator[tuple[np.ndarray, str]]:
    cache.mkdir(parents=True, exist_ok=True)
    missing = [file for file in files if not (cache / f"{file.stem}.npz").exists()]
    for batch in tqdm(list(groups(missing, ENCODED_AT_ONCE)), "transformers", disable=None):
        for file, (states, text) in zip(batch, peer().transcribe(list(map(jaxbias.load_audio, batch))), strict=True):
            np.savez(cache / f"{file.stem}.npz", states=states, text=text)
    for file in files:
        with np.load(cache / f"{file.stem}.npz") as result:
            yield result["states"], str(result["text"])


def agree(label: str, references: list[str], ours: list[str], theirs: Sequence[str]) -> bool:
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    for our_text, their_text in differing:
        print(f"  jaxbias:      {our_text}\n  transformers: {their_text}")
    print(
        f"{label}: identical text on {len(ours) - len(differing)} of {len(ours)} clips; "
        f"WER {score(references, ours, []).wer:.2f} here and {score(references, theirs, []).wer:.2f} there"
    )
    return len(differing) <= (1 - SAME_TEXT_SHARE) * len(ours)


def compare(args: argparse.Namespace, cache: Path) -> bool:
    rows = map(json.loads, args.manifest.read_text(encoding="utf-8").splitlines())
    rows = [row for row in rows if row["duration"] <= args.max_seconds][: args.clips]
    rows.sort(key=lambda row: row["duration"])
    files, references = [args.manifest.parent / row["audio_filepath"] for row in rows], [row["text"] for row in rows]
    model, peer = jaxbias.load_model(args.model), functools.cache(lambda: Peer(args.model))

    def decode(states: States, *tables: jaxbias.VocabTables, **options: Any) -> list[str]:
        encoded = jaxbias.EncoderOutput(*stacked(states), model.decoder)
        return [result.text for result in jaxbias.decode_batch(encoded, *tables, **options)]

    some = slice(None, None, args.every)
    states = our_states(model, files, cache / "jaxbias")
    their_states, their_texts = zip(*their_results(peer, files[some], cache / "transformers"), strict=True)
    difference = np.max([np.abs(a - b).max() for a, b in zip(states[some], their_states, strict=True)])
    print(f"largest difference between encoder states: {difference:.1e}")
    texts = in_batches(decode, states)
    passed = agree("from audio", references[some], texts[some], their_texts)
    if args.every > 1:
        passed &= agree("from the states of jaxbias", references, texts, in_batches(peer().decode, states))

    if args.vocab:
        terms = jaxbias.load_vocabulary(args.vocab)
        tables = jaxbias.compile_vocabulary(terms, model.tokenizer)
        for label, beam_size in ("no list", None), ("greedy", 1), ("beam 4", 4):
            if beam_size:
                texts = in_batches(lambda batch, size=beam_size: decode(batch, tables, beam_size=size), states)
            found = score(references, texts, terms)
            print(
                f"{label}: WER {found.wer:.2f}, U-WER {found.u_wer:.2f}, "
                f"B-WER {found.b_wer:.2f} on {found.listed_words} listed words"
            )
    return passed and bool(difference <= STATES_TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--vocab", type=Path, metavar="LIST", help="also score jaxbias with this list, at its defaults")
    parser.add_argument("--max-seconds", type=float, default=math.inf, help="leave out longer clips")
    parser.add_argument("--clips", type=int, help="use only the first so many")
    parser.add_argument(
        "--every",
        type=int,
        default=1,
        metavar="N",
        help="run the encoder of transformers on every Nth clip by length, and its decoder on all",
    )
    parser.add_argument("--cache", type=Path, help="keeps both sides' states, for this model, so that a run can resume")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "Using the model-agnostic default")  # a limit of ten tokens a frame, as ours is
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare(args, args.cache or Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
