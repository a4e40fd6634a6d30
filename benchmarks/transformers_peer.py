"""Parakeet in transformers, from files to text with no list: the other side of speed.py. It does not import jaxbias.

    python benchmarks/transformers_peer.py MODEL DTYPE BATCH_SECONDS FILE...

For each line on standard input, it transcribes all the files and prints their texts as one line of JSON.
"""

import json
import sys
from collections.abc import Iterator

import numpy as np
import soundfile
import transformers

SAMPLE_RATE = 16000


def batches(clips: list[np.ndarray], seconds: float) -> Iterator[list[int]]:
    """Places of clips, longest first, so that there is little padding."""
    left = sorted(range(len(clips)), key=lambda place: -len(clips[place]))
    while left:
        count = max(1, int(seconds * SAMPLE_RATE / len(clips[left[0]])))
        yield left[:count]
        left = left[count:]


def main(name: str, dtype: str, batch_seconds: str, *files: str) -> None:
    processor = transformers.AutoProcessor.from_pretrained(name)
    model = transformers.ParakeetForTDT.from_pretrained(name, dtype=dtype).eval()
    for _ in sys.stdin:
        clips = [soundfile.read(file, dtype="float32")[0] for file in files]
        texts = {}
        for places in batches(clips, float(batch_seconds)):
            inputs = processor([clips[place] for place in places], sampling_rate=SAMPLE_RATE, return_tensors="pt")
            tokens = model.generate(**inputs.to(dtype=model.dtype)).sequences
            texts.update(zip(places, processor.batch_decode(tokens, skip_special_tokens=True), strict=True))
        print(json.dumps([texts[place] for place in range(len(files))]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
