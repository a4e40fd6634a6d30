"""Compares a Parakeet model in jaxbias with the same model in transformers: float32, greedy, no list.

    python benchmarks/parity.py ../shared/librispeech/manifest.jsonl [--model M] [--clips N] [--vocab LIST]

With --vocab it also scores jaxbias with that list, at the defaults. Needs the `compare` extra.
Exits with 1 if encoder states differ by more than 1e-3 or over 1% of the texts differ.
"""

import argparse
import functools
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import transformers
from tqdm import tqdm

import jaxbias
from jaxbias.evaluation import score
from jaxbias.hub import DEFAULT_MODEL

STATES_TOLERANCE = 1e-3
SAME_TEXT_SHARE = 0.99


class Peer:
    """A Parakeet model in transformers."""

    def __init__(self, name: str) -> None:
        architecture = getattr(transformers, transformers.AutoConfig.from_pretrained(name).architectures[0])
        self.processor = transformers.AutoProcessor.from_pretrained(name)
        self.model = architecture.from_pretrained(name, dtype="float32").eval()

    def transcribe(self, clip: np.ndarray) -> tuple[np.ndarray, str]:
        """The encoder's states [T, D], and the text."""
        outputs = []
        with self.model.encoder.register_forward_hook(lambda _module, _inputs, output: outputs.append(output)):
            generated = self.model.generate(**self.processor(clip, sampling_rate=16000, return_tensors="pt"))
        [text] = self.processor.batch_decode(getattr(generated, "sequences", generated), skip_special_tokens=True)
        return outputs[0].last_hidden_state[0, : int(outputs[0].attention_mask.sum())].numpy(), text.strip()


def score_list(terms: Sequence[jaxbias.Term], encodings: list[jaxbias.EncoderOutput], references: list[str]) -> None:
    tables = jaxbias.compile_vocabulary(terms, encodings[0].decoder.tokenizer)
    for label, listed, beam_size in ("no list", None, 1), ("greedy", tables, 1), ("beam 4", tables, 4):
        texts = [jaxbias.decode_batch(encoded, listed, beam_size=beam_size)[0].text for encoded in encodings]
        found = score(references, texts, terms)
        print(f"{label}: WER {found.wer:.2f}, U-WER {found.u_wer:.2f}, B-WER {found.b_wer:.2f}")


def compare(name: str, manifest: Path, clips: int | None, cache: Path, vocab: Path | None) -> bool:
    rows = [json.loads(line) for line in manifest.read_text(encoding="utf-8").splitlines()][:clips]
    model, peer = jaxbias.load_model(name), functools.cache(lambda: Peer(name))
    for folder in "jaxbias", "transformers":
        (cache / folder).mkdir(parents=True, exist_ok=True)

    differences, encodings, ours, theirs = [], [], [], []
    for audio in tqdm([manifest.parent / row["audio_filepath"] for row in rows]):
        our_file, their_file = cache / "jaxbias" / f"{audio.stem}.npy", cache / "transformers" / f"{audio.stem}.npz"
        if not our_file.exists():
            encoded = model.encode([jaxbias.load_audio(audio)])
            np.save(our_file, np.asarray(encoded.states)[0, : int(encoded.lengths[0])])
        if not their_file.exists():
            states, text = peer().transcribe(jaxbias.load_audio(audio))
            np.savez(their_file, states=states, text=text)
        states, reference = np.load(our_file), np.load(their_file)
        differences.append(np.abs(states - reference["states"]).max())
        encodings.append(jaxbias.EncoderOutput(states[None], [len(states)], model.decoder))
        ours.append(jaxbias.decode_batch(encodings[-1])[0].text)
        theirs.append(str(reference["text"]))
        if ours[-1] != theirs[-1]:
            tqdm.write(f"{audio.name}\n  jaxbias:      {ours[-1]}\n  transformers: {theirs[-1]}")

    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    references = [row["text"] for row in rows]
    print(f"largest difference between encoder states: {np.max(differences):.1e}")
    print(f"identical text: {same} of {len(rows)} clips")
    print(f"WER: jaxbias {score(references, ours, []).wer:.2f}, transformers {score(references, theirs, []).wer:.2f}")
    if vocab:
        score_list(jaxbias.load_vocabulary(vocab), encodings, references)
    return bool(np.max(differences) <= STATES_TOLERANCE and same >= SAME_TEXT_SHARE * len(rows))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--clips", type=int, help="use only the first so many")
    parser.add_argument("--cache", type=Path, help="keeps both sides' states, for this model, so that a run can resume")
    parser.add_argument("--vocab", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare(args.model, args.manifest, args.clips, args.cache or Path(scratch), args.vocab) else 1


if __name__ == "__main__":
    sys.exit(main())
