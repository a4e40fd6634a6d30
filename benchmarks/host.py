"""Whether the host can keep up with an accelerator: seconds of audio for each second of one core, stage by stage.

    python -m benchmarks.host [--against CHECKOUT] [--cache DIR] [--only STAGE ...]

Readers, drafters and finishers are processes, so they scale with the cores. What is left in the command's own process
sets the ceiling, and benchmarks/instant.py measures that, here and in another checkout. All figures are in CPU time,
with the caches of words warm, as in a long job. With a folder for encoder states, the guard and formatting are timed
on what Parakeet really writes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import av
import numpy as np

import jaxbias
from benchmarks.encoded import batches, read_rows
from jaxbias import writers
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine import batch
from jaxbias.engine.options import Request
from jaxbias.engine.reading import Cut, Reader
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.jobs.inputs.manifest import Row, read_manifest
from jaxbias.jobs.pipeline.options import JobOptions
from support.paths import ROOT, SHARED

CODECS = {  # by file name: the codec, the rate and the layout
    "16 kHz mono.wav": ("pcm_s16le", 16000, "mono"),
    "8 kHz mu-law.wav": ("pcm_mulaw", 8000, "mono"),
    "16 kHz mono.flac": ("flac", 16000, "mono"),
    "44 kHz stereo.mp3": ("libmp3lame", 44100, "stereo"),
    "44 kHz stereo.m4a": ("aac", 44100, "stereo"),
    "48 kHz mono.opus": ("libopus", 48000, "mono"),
}


def cpu_seconds(work: Callable[[], Any]) -> float:
    """The median of five runs."""
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return sorted(times)[2]


def encode(path: Path, samples: np.ndarray, codec: str, rate: int, layout: str) -> Row:
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return Row(str(path), "{}")


def reading(rows: list[Row], own_terms: list[Row], tables: jaxbias.VocabTables) -> None:
    def report(name: str, rows: list[Row], seconds: float) -> None:
        reader = Reader(JobOptions(tables=tables), tables.tokenizer, 30.0)

        def read() -> list[bool]:
            return [
                event.window.passes_gate for row in rows for event in reader.read(row.source) if isinstance(event, Cut)
            ]

        print(f"reading {name}: {seconds / cpu_seconds(read):,.0f}")

    for name, clips in ("FLAC clips", rows[:100]), ("FLAC clips with their own terms", own_terms[:100]):
        report(name, clips, sum(row.duration for row in clips))
    speech = np.concatenate([jaxbias.load_audio(row.path) for row in rows[:30]])
    with tempfile.TemporaryDirectory() as folder:
        for name, settings in CODECS.items():
            report(name, [encode(Path(folder, name), speech, *settings)], len(speech) / SAMPLE_RATE)


def guard(manifest: Path, tables: jaxbias.VocabTables, cache: Path) -> None:
    rows, model = read_rows(manifest), jaxbias.load_model()
    with mock.patch.object(batch, "draft_rows", wraps=batch.draft_rows) as drafting:
        decoded = [
            result
            for states in batches(model, rows, cache)
            for result in batch.run_batch(states, [Request(tables)] * len(states.lengths), [0.0] * len(states.lengths))
        ]
    stages = {
        "drafting and proposing": lambda: [batch.draft_rows(*call.args) for call in drafting.call_args_list],
        "judging and formatting": lambda: [writers.dumps(each.draft.finish().to_row()) for each in decoded],
    }
    for name, stage in stages.items():
        print(f"{name}: {sum(row['duration'] for row in rows) / cpu_seconds(stage):,.0f}")


def command(data: Path, against: Path | None) -> None:
    def rate(checkout: Path, flags: list[str]) -> float:
        script = [sys.executable, str(ROOT / "benchmarks" / "instant.py"), str(data), *flags]
        return float(subprocess.check_output(script, env=os.environ | {"PYTHONPATH": str(checkout)}))

    for flags in [], ["--punctuate"]:
        line = f"the command's own process {' '.join(flags)}: {(ours := rate(ROOT, flags)):,.0f}"
        theirs = against and rate(against, flags)
        print(f"{line}, against {theirs:,.0f}: {ours / theirs:.1f} times" if theirs else line, flush=True)


def main() -> None:
    stages = ["reading", "command", "guard"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=SHARED / "librispeech")
    parser.add_argument("--against", type=Path, help="another checkout of jaxbias")
    parser.add_argument("--cache", type=Path, help="as for benchmarks.accuracy")
    parser.add_argument("--only", nargs="+", choices=stages, default=stages)
    args = parser.parse_args()
    data = args.data
    tokenizer = jaxbias.load_tokenizer(DEFAULT_MODEL, blank_id=8192)
    tables = jaxbias.compile_vocabulary(jaxbias.load_vocabulary(data / "terms-2000.txt"), tokenizer)
    if "reading" in args.only:
        reading(read_manifest(data / "manifest.jsonl"), read_manifest(data / "manifest-own-terms.jsonl"), tables)
    if "command" in args.only:
        command(data, args.against)
    if "guard" in args.only and args.cache:
        guard(data / "manifest.jsonl", tables, args.cache / "librispeech")


if __name__ == "__main__":
    main()
