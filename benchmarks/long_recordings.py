"""Does cutting and joining cost accuracy? Compares clips transcribed alone with the same clips as long recordings.

    python -m benchmarks.long_recordings MANIFEST.jsonl LIST [--recordings N] [--cache DIR]

The exit status is 1 if any way of joining the clips is more than half a point of WER worse than the clips alone.
"""

import argparse
import dataclasses
import hashlib
import itertools
import json
import sys
import tempfile
import wave
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import jaxbias
from jaxbias.audio import SAMPLE_RATE, SpeechGate
from jaxbias.cli.options import add_model_options
from jaxbias.engine.devices import open_model
from jaxbias.engine.options import LIST_BEAM, Options
from jaxbias.evaluation import score
from jaxbias.evaluation.sweep import Setting, sweep
from jaxbias.jobs.manifest import Row, read_manifest
from jaxbias.models import Model

RECORDING_SECONDS = 600
PAUSES = (0.0, 0.5)  # seconds of silence between clips
SHIFTS = (0.0, 0.04, 0.32)  # and before the first
TOLERANCE = 0.5


@dataclasses.dataclass
class CachedModel:
    """Keeps each window's states on disk. Cuts follow the pauses, so a shifted recording repeats most windows."""

    model: Model
    folder: Path

    def __getattr__(self, name: str) -> object:
        return getattr(self.model, name)

    def encode(self, clips: Sequence[np.ndarray]) -> jaxbias.EncoderOutput:
        rows = [self._states(clip) for clip in clips]
        frames = self.model.padded_length(max(map(len, clips))) // round(self.model.decoder.frame_seconds * SAMPLE_RATE)
        states = np.stack([np.pad(row, ((0, frames + 1 - len(row)), (0, 0))) for row in rows])
        lengths, has_speech = np.array([len(row) for row in rows]), np.array([*map(SpeechGate(), clips)])
        return jaxbias.EncoderOutput(states, lengths, self.model.decoder, has_speech)

    def _states(self, clip: np.ndarray) -> np.ndarray:
        path = self.folder / f"{hashlib.sha256(clip.tobytes()).hexdigest()}.npy"
        if not path.exists():
            encoded = self.model.encode([clip])
            np.save(path, np.asarray(encoded.states, np.float32)[0, : int(encoded.lengths[0])])
        return np.load(path)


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


def measure(name: str, rows: Sequence[Row], model: CachedModel, tables: jaxbias.VocabTables) -> np.ndarray:
    """Prints a line of the table, and returns the WER without the list and with it."""
    results = list(sweep(rows, model, Options(tables=tables), [Setting(LIST_BEAM)]))
    references = [rows[result.place].fields["text"] for result in results]
    plain = score(references, [result.plain for result in results], tables.terms)
    biased = score(references, [result.biased[0] for result in results], tables.terms)
    gaps = sum(len(result.gaps) for result in results)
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
        model = CachedModel(open_model(args.model, args.dtype, args.language), args.cache or Path(scratch))
        model.folder.mkdir(parents=True, exist_ok=True)
        tables = jaxbias.compile_vocabulary(jaxbias.load_vocabulary(args.vocab), model.tokenizer)
        print("| Audio | Words | WER, no list | WER, list | B-WER, list | Gaps |\n|---|---|---|---|---|---|")
        alone = measure("clips alone", [clip for clips in recordings for clip in clips], model, tables)
        worst = -np.inf
        for pause, shift in itertools.product(PAUSES, SHIFTS):
            rows = [
                write_recording(clips, pause, shift, Path(scratch, f"{n}.wav")) for n, clips in enumerate(recordings)
            ]
            joined = measure(f"{pause:g} s pauses, shifted {shift * 1000:g} ms", rows, model, tables)
            worst = max(worst, *(joined - alone))
    print(f"\nAt worst, joining adds {worst:+.2f} to the WER.")
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
