"""Biases the CTC logits of another library's model: wav2vec2, run by PyTorch. Needs the `compare` extra.

    python examples/wav2vec2_logits.py [AUDIO LIST]

Its tokens are single capital letters, "|" for a space, and the blank at 0. `load_tokenizer` reads all that from the
model's own files, and jaxbias never sees the network.
"""

import sys
from pathlib import Path

import torch
import transformers

import jaxbias

MODEL = "facebook/wav2vec2-base-960h"
HERE = Path(__file__).parent


def main(audio: str | Path = HERE / "standup.flac", terms: str | Path = HERE / "terms.txt") -> None:
    features = transformers.AutoFeatureExtractor.from_pretrained(MODEL)
    network = transformers.Wav2Vec2ForCTC.from_pretrained(MODEL)
    with torch.inference_mode():
        inputs = features(jaxbias.load_audio(audio), sampling_rate=16000, return_tensors="pt")
        logits = network(**inputs).logits.numpy()  # [B, T, V]

    tables = jaxbias.compile_vocabulary(jaxbias.load_vocabulary(terms), jaxbias.load_tokenizer(MODEL))
    [result] = jaxbias.decode_batch(logits, tables, beam_size=8, frame_seconds=0.02)
    print("no list:      ", result.plain_text)
    print("with the list:", result.text)
    for edit in result.edits:
        print(f"{edit.start:5.2f} s  {edit.before} -> {edit.after}")


if __name__ == "__main__":
    main(*sys.argv[1:])
