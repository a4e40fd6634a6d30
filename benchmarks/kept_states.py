"""What does a new list cost on kept states? Times whole commands on one recording of ten minutes.

    python -m benchmarks.kept_states MANIFEST.jsonl LIST NEW_LIST [--rounds N] [--model M] [--dtype D]

The recording is made of the manifest's first clips. The exit status is 1 if the rerun takes over a fifth of the first
run's time, or if its text is not that of a fresh run with the new list.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.long_recordings import groups, write_recording
from benchmarks.timing import ratios, spread, take_turns
from jaxbias.cli.options import add_model_options
from jaxbias.jobs.inputs.manifest import read_manifest

LARGEST_SHARE = 0.2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", help="short clips, each with its duration and text")
    parser.add_argument("vocab", metavar="list")
    parser.add_argument("new_vocab", metavar="new_list")
    parser.add_argument("--rounds", type=int, default=1, help="after one that fills the cache of compiled programs")
    add_model_options(parser)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        clips = next(groups(read_manifest(args.manifest)))
        recording = write_recording(clips, 0.0, 0.0, Path(scratch, "recording.wav")).path
        seconds_of_audio = sum(clip.duration for clip in clips)
        model = ["--model", args.model, *(["--dtype", args.dtype] if args.dtype else [])]

        def transcribe(name: str, vocab: str, *flags: str) -> dict:
            out = Path(scratch, f"{name}.jsonl")
            command = [sys.executable, "-m", "jaxbias", "transcribe", recording, "--vocab", vocab, "-o", str(out)]
            subprocess.run([*command, *model, *flags], check=True)
            return json.loads(out.read_bytes())

        def first_run() -> dict:
            shutil.rmtree(Path(scratch, "kept.jsonl.parts"), ignore_errors=True)
            Path(scratch, "kept.jsonl").unlink(missing_ok=True)
            return transcribe("kept", args.vocab, "--keep-states")

        systems = {"first run": first_run, "rerun": lambda: transcribe("kept", args.new_vocab, "--keep-states")}
        seconds, rows = take_turns(systems, args.rounds)
        size = sum(file.stat().st_size for file in Path(scratch).glob("kept.jsonl.parts/states/**/*.safetensors"))
        fresh = transcribe("fresh", args.new_vocab)

    shares = ratios(seconds["rerun"], seconds["first run"])
    same = all(row["pred_text"] == fresh["pred_text"] for row in rows["rerun"])
    print(f"{seconds_of_audio:.0f} s of audio; its states take {size / seconds_of_audio * 3600 / 1e6:.0f} MB an hour")
    print("the rerun over the first run:", spread(shares))
    print("the new list changes the text:", rows["first run"][-1]["pred_text"] != fresh["pred_text"])
    print("the rerun gives a fresh run's text:", same)
    return int(statistics.median(shares) > LARGEST_SHARE or not same)


if __name__ == "__main__":
    sys.exit(main())
