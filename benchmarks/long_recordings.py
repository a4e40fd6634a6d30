"""Does cutting and joining cost accuracy? Compares clips transcribed alone with the same clips as long recordings.

    python -m benchmarks.long_recordings MANIFEST.jsonl LIST [--recordings N] [--cache DIR]

The exit status is 1 if any way of joining the clips is more than half a point of WER worse than the clips alone.
"""

import argparse
import itertools
import json
import sys
import tempfile
import wave
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import jaxbias
from jaxbias.audio import SAMPLE_RATE
from jaxbias.cli.options import add_model_options
from jaxbias.engine.devices import choose_resources, open_model
from jaxbias.evaluation import score
from jaxbias.jobs.inputs.manifest import Row, read_manifest
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.jobs.state.encoder_states import StateStore
from jaxbias.models import Model

RECORDING_SECONDS = 600
PAUSES = (0.0, 0.5)  # seconds of silence between clips
SHIFTS = (0.0, 0.04, 0.32)  # and before the first
TOLERANCE = 0.5


def groups(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Neighbouring clips, ten minutes at a time."""
    group: list[Row] = []
    for row in rows:
        group.append(row)
        if sum(clip.duration for clip in group) >= RECORDING_SECONDS:
            yield group
            group = []


def write_recording(clips: Sequence[Row], pause: float, shift: float, path: Path) -> Row:
    parts = [np.pad(jaxbias.load_audio(clip.path), (0, round(pause * SAMPLE_RATE))) for clip in clips]
    samples = np.pad(np.concatenate(parts), (round(shift * SAMPLE_RATE), 0))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples * 2**15).clip(-(2**15), 2**15 - 1).astype("<i2").tobytes())
    return Row(str(path), json.dumps({"text": " ".join(clip.fields["text"] for clip in clips)}))


def measure(name: str, rows: Sequence[Row], model: Model, tables: jaxbias.VocabTables, cache: Path) -> np.ndarray:
    """Prints a line of the table, and returns the WER without the list and with it.

    Cuts follow the pauses, so a shifted recording finds most of its windows' states in `cache`.
    """
    with Pipeline(rows, model, JobOptions(tables=tables), choose_resources(), states=StateStore(str(cache))) as job:
        results = [json.loads(result.fields) for _, result in sorted(itertools.chain.from_iterable(job.results()))]
    references = [row.fields["text"] for row in rows]
    plain = score(references, [result["plain_text"] for result in results], tables.terms)
    biased = score(references, [result["pred_text"] for result in results], tables.terms)
    gaps = sum(len(result.get("gaps", ())) for result in results)
    print(f"| {name} | {plain.words} | {plain.wer:.2f} | {biased.wer:.2f} | {biased.b_wer:.1f} | {gaps} |", flush=True)
    return np.array([plain.wer, biased.wer])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", help="short clips, each with its duration and text")
    parser.add_argument("vocab", metavar="list")
    parser.add_argument("--recordings", type=int, help="how many to make (default: as many as the clips fill)")
    parser.add_argument("--cache", type=Path, help="keeps encoder states between runs of one model and dtype")
    add_model_options(parser)
    args = parser.parse_args()

    recordings = list(itertools.islice(groups(read_manifest(args.manifest)), args.recordings))
    with tempfile.TemporaryDirectory() as scratch:
        model, cache = open_model(args.model, args.dtype), args.cache or Path(scratch)
        tables = jaxbias.compile_vocabulary(jaxbias.load_vocabulary(args.vocab), model.tokenizer)
        print("| Audio | Words | WER, no list | WER, list | B-WER, list | Gaps |\n|---|---|---|---|---|---|")
        alone = measure("clips alone", [clip for clips in recordings for clip in clips], model, tables, cache)
        worst = -np.inf
        for pause, shift in itertools.product(PAUSES, SHIFTS):
            rows = [
                write_recording(clips, pause, shift, Path(scratch, f"{n}.wav")) for n, clips in enumerate(recordings)
            ]
            joined = measure(f"{pause:g} s pauses, shifted {shift * 1000:g} ms", rows, model, tables, cache)
            worst = max(worst, *(joined - alone))
    print(f"\nAt worst, joining adds {worst:+.2f} to the WER.")
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
