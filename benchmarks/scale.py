"""Whether a job's memory grows with the length of a recording, and how soon one of a million rows starts.

    python -m benchmarks.scale [memory] [start]

It runs the real command on the tiny model, whose own memory hides little. Each job is run once beforehand, so that
compiling adds to no figure. Memory is read from /proc, so this needs Linux.
"""

import argparse
import contextlib
import json
import random
import re
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

from benchmarks.timing import spread, take_turns
from jaxbias.audio import SAMPLE_RATE
from jaxbias.jobs.output.destination import Output
from support.paths import TINY_MODEL
from support.tones import speak

WORDS = ["play", "the", "kazoo", "open", "window", "bring", "more", "water", "zack", "went", "home", "before", "dinner"]
MAX_GROWTH, MAX_START_SECONDS = 1.15, 30.0
ROWS, REAL_FILES = 1_000_000, 5_000
ROUNDS = 7  # a peak depends on which thread freed what, and when


def write_speech(path: Path, seconds: float) -> Path:
    chance = random.Random(0)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        while file.tell() < seconds * SAMPLE_RATE:
            file.writeframes((speak(" ".join(chance.sample(WORDS, 6))) * 32767).astype(np.int16))
    return path


def start(source: Path) -> tuple[subprocess.Popen, Output]:
    (terms := source.with_name("terms.txt")).write_text("kazoo\nZack\n")
    out = Path(tempfile.mkdtemp(dir=source.parent), "out.jsonl")
    command = [sys.executable, "-m", "jaxbias", "transcribe", source, "--vocab", terms, "-o", out]
    return subprocess.Popen([*command, "--model", TINY_MODEL, "--dtype", "float32"]), Output(str(out))


def peak_megabytes(source: Path) -> float:
    """The sum of the peaks of the command and of the processes that it starts."""
    process, _ = start(source)
    peaks: dict[str, int] = {}
    while process.poll() is None:
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError, KeyError):  # it has just ended
                fields = dict(re.findall(r"(\w+):\s+(\d+)", status.read_text()))
                if str(process.pid) in (fields["Pid"], fields["PPid"]):
                    peaks[fields["Pid"]] = int(fields.get("VmHWM") or fields["VmRSS"])
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit("the job failed")
    return sum(peaks.values()) / 1024


def seconds_to_first_commit(manifest: Path) -> float:
    started = time.monotonic()
    process, output = start(manifest)
    try:
        while not (output.store.parts() and output.store.catalogue(output.store.header()["settings"]).done):
            if process.poll() is not None:
                raise SystemExit("the job ended with no transcript")
            time.sleep(0.1)
        return time.monotonic() - started
    finally:
        process.terminate()
        process.wait()


def memory(folder: Path) -> bool:
    short, long = write_speech(folder / "short.wav", 20 * 60), write_speech(folder / "long.wav", 3 * 3600)
    jobs = {"20 minutes": lambda: peak_megabytes(short), "3 hours": lambda: peak_megabytes(long)}
    low, high = take_turns(jobs, ROUNDS)[1].values()
    growth = np.divide(high, low).tolist()
    print(f"peak memory: {spread(low)} MB for 20 minutes, {spread(high)} MB for 3 hours: {spread(growth)} times")
    return bool(np.median(growth) <= MAX_GROWTH)


def starting(folder: Path) -> bool:
    """Every row names another file, but only the first few thousand exist: the job is stopped before it needs more."""
    clip = write_speech(folder / "clip.wav", 4)
    for row in range(REAL_FILES):
        (folder / f"{row}.wav").hardlink_to(clip)
    for name, count in ("few", REAL_FILES), ("many", ROWS):
        with (folder / f"{name}.jsonl").open("w") as file:
            for row in range(count):
                print(json.dumps({"audio_filepath": f"{row}.wav", "duration": 4, "text": " ".join(WORDS)}), file=file)
    seconds_to_first_commit(folder / "few.jsonl")
    few, many = (seconds_to_first_commit(folder / f"{name}.jsonl") for name in ("few", "many"))
    print(f"first transcript committed: after {few:.1f} s with {REAL_FILES:,} rows, {many:.1f} s with {ROWS:,}")
    return many <= MAX_START_SECONDS


def main() -> int:
    checks = {"memory": memory, "start": starting}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="*", type=checks.__getitem__, default=list(checks.values()))
    with tempfile.TemporaryDirectory() as folder:
        held = [check(Path(folder)) for check in parser.parse_args().checks]
    return not all(held)


if __name__ == "__main__":
    sys.exit(main())
