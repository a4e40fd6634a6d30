"""Compares a Parakeet model in jaxbias with the same model in transformers: float32, greedy, no list.

    python benchmarks/parity.py ../shared/librispeech/manifest.jsonl [--model M] [--clips N] [--cache DIR]

Needs the `compare` extra. Exits with 1 if encoder states differ by more than 1e-3 or too many texts differ.
"""

import argparse
import functools
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import jaxbias
from jaxbias.hub import DEFAULT_MODEL

STATES_TOLERANCE = 1e-3
SAME_TEXT_SHARE = 0.99


@functools.cache
def load_peer(name: str, dtype: str = "float32") -> tuple[Any, Any]:
    """The processor and the model of transformers."""
    import transformers

    architecture = getattr(transformers, transformers.AutoConfig.from_pretrained(name).architectures[0])
    return transformers.AutoProcessor.from_pretrained(name), architecture.from_pretrained(name, dtype=dtype).eval()


def save_reference(name: str, audio: Path, saved: Path) -> None:
    """Stores the encoder states and the text that transformers gives for one clip."""
    processor, model = load_peer(name)
    outputs = []
    with model.encoder.register_forward_hook(lambda _module, _inputs, output: outputs.append(output)):
        generated = model.generate(**processor(jaxbias.load_audio(audio), sampling_rate=16000, return_tensors="pt"))
    [text] = processor.batch_decode(getattr(generated, "sequences", generated), skip_special_tokens=True)
    frames = int(outputs[0].attention_mask.sum())
    np.savez(saved, states=outputs[0].last_hidden_state[0, :frames].numpy(), text=text.strip())


def compare(name: str, manifest: Path, clips: int | None, cache: Path) -> bool:
    rows = [json.loads(line) for line in manifest.read_text(encoding="utf-8").splitlines()][:clips]
    files = [manifest.parent / row["audio_filepath"] for row in rows]
    cache.mkdir(parents=True, exist_ok=True)
    for audio in tqdm(files, "transformers"):
        if not (saved := cache / f"{audio.stem}.npz").exists():
            save_reference(name, audio, saved)
    load_peer.cache_clear()

    model = jaxbias.load_model(name)
    differences, ours, theirs = [], [], []
    for audio in tqdm(files, "jaxbias"):
        reference = np.load(cache / f"{audio.stem}.npz")
        encoded = model.encode([jaxbias.load_audio(audio)])
        states = np.asarray(encoded.states)[0, : int(encoded.lengths[0])]
        differences.append(np.abs(states - reference["states"]).max())
        ours.append(jaxbias.decode_batch(encoded, None)[0].text)
        theirs.append(str(reference["text"]))
        if ours[-1] != theirs[-1]:
            tqdm.write(f"{audio.name}\n  jaxbias:      {ours[-1]}\n  transformers: {theirs[-1]}")

    from jaxbias.evaluation import score

    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    references = [row["text"] for row in rows]
    print(f"largest difference between encoder states: {np.max(differences):.1e}")
    print(f"identical text: {same} of {len(rows)} clips")
    print(f"WER: jaxbias {score(references, ours, []).wer:.2f}, transformers {score(references, theirs, []).wer:.2f}")
    return bool(np.max(differences) <= STATES_TOLERANCE and same >= SAME_TEXT_SHARE * len(rows))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--clips", type=int, help="use only the first so many")
    parser.add_argument("--cache", type=Path, help="keeps the output of transformers, for this model, between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare(args.model, args.manifest, args.clips, args.cache or Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
