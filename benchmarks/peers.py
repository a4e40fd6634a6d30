"""Other ways to run a model, from files to text, greedy and with no list: the other side of speed.py.

    python benchmarks/peers.py PEER MODEL DTYPE [FILE...]

It prints the texts of the files as one line of JSON. Without files, it does so for each JSON list of them on standard
input. It does not import jaxbias. MODEL is a hub name for transformers, and for the others a folder that
convert_for_peers.py has made.
"""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import soundfile

SAMPLE_RATE = 16000
LONGEST_CLIP, PIECE_SECONDS = 40.0, 20.0  # the second is the longest piece that onnx-asr's detector leaves
THREADS = len(os.sched_getaffinity(0))

Recogniser = Callable[[list[np.ndarray]], list[str]]


def with_transformers(name: str, dtype: str) -> Recogniser:
    import transformers

    processor = transformers.AutoProcessor.from_pretrained(name)
    model = transformers.ParakeetForTDT.from_pretrained(name, dtype=dtype).eval()

    def recognise(clips: list[np.ndarray]) -> list[str]:
        inputs = processor(clips, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(dtype=model.dtype)
        return processor.batch_decode(model.generate(**inputs).sequences, skip_special_tokens=True)

    return recognise


def with_onnx_asr(folder: str, dtype: str) -> Recogniser:
    import onnx_asr
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or one session's threads slow the next
    quantization = None if dtype == "float32" else dtype
    return onnx_asr.load_model("nemo-conformer-tdt", folder, quantization=quantization, sess_options=options).recognize


def with_faster_whisper(folder: str, dtype: str) -> Recogniser:
    """It batches only the parts of one recording, so the clips are laid end to end."""
    import faster_whisper

    model = faster_whisper.BatchedInferencePipeline(
        faster_whisper.WhisperModel(folder, "cpu", compute_type=dtype, cpu_threads=THREADS)
    )

    def recognise(clips: list[np.ndarray]) -> list[str]:
        ends = np.cumsum([len(clip) for clip in clips]) / SAMPLE_RATE
        spans = [{"start": start, "end": end} for start, end in zip([0, *ends[:-1]], ends, strict=True)]
        segments, _ = model.transcribe(np.concatenate(clips), "en", beam_size=1, clip_timestamps=spans)
        return [segment.text for segment in segments]

    return recognise


class Peer(NamedTuple):
    load: Callable[[str, str], Recogniser]
    dtypes: tuple[str, ...]
    batch_seconds: float  # of padded audio; 0 takes clips one by one


PEERS = {
    "transformers": Peer(with_transformers, ("float32", "bfloat16"), 32.0),
    "onnx-asr": Peer(with_onnx_asr, ("float32", "int8"), 0.0),
    "faster-whisper": Peer(with_faster_whisper, ("float32", "int8"), 240.0),
}


def cut(samples: np.ndarray) -> list[np.ndarray]:
    """A long recording in equal pieces. That costs a peer no detector of speech, and no overlap."""
    seconds = len(samples) / SAMPLE_RATE
    return np.array_split(samples, math.ceil(seconds / PIECE_SECONDS)) if seconds > LONGEST_CLIP else [samples]


def batches(clips: list[np.ndarray], seconds: float) -> Iterator[list[int]]:
    """Places of clips, longest first, so that there is little padding."""
    left = sorted(range(len(clips)), key=lambda place: -len(clips[place]))
    while left:
        count = max(1, int(seconds * SAMPLE_RATE / len(clips[left[0]])))
        yield left[:count]
        left = left[count:]


def main(peer: str, model: str, dtype: str, *files: str) -> None:
    load, _, batch_seconds = PEERS[peer]
    recognise = load(model, dtype)
    for paths in [files] if files else map(json.loads, sys.stdin):
        pieces = [cut(soundfile.read(path, dtype="float32")[0]) for path in paths]
        clips, texts = [clip for own in pieces for clip in own], {}
        for places in batches(clips, batch_seconds):
            texts.update(zip(places, recognise([clips[place] for place in places]), strict=True))
        in_order = map(texts.get, range(len(clips)))
        print(json.dumps([" ".join(next(in_order) for _ in own) for own in pieces]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
