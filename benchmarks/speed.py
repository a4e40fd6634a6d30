"""Times jaxbias beside its peers, on the same audio and cores, taking turns.

    python -m benchmarks.speed files|job|encoder|start ../shared/librispeech [--dtype D ...] [--every N] [--rounds N]

files    files to text: jaxbias with terms-2000.txt and the guard, and each of --peers with no list, in every --dtype
         that it has. All but transformers need --converted, a folder that convert_for_peers.py has made of --model.
         With --minutes, the clips are joined into one recording
job      a job against `encode` and `decode_batch` on the same clips, which are in memory and sorted
encoder  the encoder's useful FLOP/s, against the fastest of several large matrix products
start    a whole command on a 5 s clip, not run for the first time: its seconds, and its peak memory

Needs the `compare` extra. Exits with 1 if a ratio is below its floor, or jaxbias makes more errors.
"""

import argparse
import contextlib
import dataclasses
import functools
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import psutil

import jaxbias
from benchmarks.encoded import read_rows
from benchmarks.long_recordings import write_recording
from benchmarks.peers import PEERS
from benchmarks.timing import Figures, spread, take_turns
from jaxbias.audio.windows import WINDOW_SECONDS
from jaxbias.engine.batching import Batcher
from jaxbias.engine.devices import choose_dtype, choose_resources, open_model
from jaxbias.evaluation import score
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.jobs.inputs.manifest import read_manifest
from jaxbias.models import DTYPES, Model
from jaxbias.models.checkpoint import Checkpoint
from jaxbias.models.int8 import quantise
from jaxbias.models.layers import einsum
from jaxbias.models.parakeet.conformer import ConformerConfig

Rows = list[dict[str, Any]]
System = Callable[[Rows], list[str]]

BATCH, FRAMES = 16, 392  # of the library's batches
PRODUCTS = [(512, 1024, 4096), (2048, 1024, 4096), (2048, 2048, 2048)]  # rows, inner width, columns


def holds(label: str, above: list[float], below: list[float], floor: float) -> bool:
    ratios = (np.array(above) / below).tolist()
    print(f"{label}: {spread(ratios)}; the floor is {floor}")
    return statistics.median(ratios) >= floor


def peer_command(args: argparse.Namespace, peer: str, dtype: str) -> list[str]:
    model = args.model if peer == "transformers" else args.converted
    return [args.peer_python, str(Path(__file__).with_name("peers.py")), peer, model, dtype]


def timed(
    args: argparse.Namespace, systems: dict[str, Callable[[Rows], list[str]]], rows: Rows
) -> tuple[Figures, dict]:
    """Each system's seconds for `rows` in each round, and its WER."""
    print(f"{len(rows)} files, {(audio_seconds := sum(row['duration'] for row in rows)):.0f} s")
    first = read_rows(args.folder / "manifest.jsonl")[::100] if args.compiled else rows

    def in_turn(system: System) -> Callable[[], list[str]]:
        rounds = itertools.chain([first], itertools.repeat(rows))
        return lambda: system(next(rounds))

    seconds, texts = take_turns({name: in_turn(system) for name, system in systems.items()}, args.rounds)
    wer = {name: score([row["text"] for row in rows], texts[name][0], []).wer for name in systems}
    for name, times in seconds.items():
        print(f"{name}: {audio_seconds / statistics.median(times):.1f} s of audio a second, WER {wer[name]:.2f}")
    return seconds, wer


def as_job(args: argparse.Namespace, model: Model, beam_size: int, rows: Rows) -> list[str]:
    files, terms = [row["path"] for row in rows], args.folder / "terms-2000.txt"
    found = jaxbias.transcribe(files, terms, model=model, beam_size=beam_size, language="en")
    return [row["pred_text"] for row in found]


def joined(args: argparse.Namespace, path: Path) -> Rows:
    """One recording of the first --minutes of the clips, in their own order."""
    clips = read_manifest(args.folder / "manifest.jsonl")
    ends = np.cumsum([clip.duration for clip in clips])
    count = int(np.searchsorted(ends, 60 * args.minutes)) + 1
    text = write_recording(clips[:count], 0.0, 0.0, path).fields["text"]
    return [{"path": path, "text": text, "duration": ends[:count][-1]}]


def files_to_text(args: argparse.Namespace, rows: Rows) -> bool:
    def with_peer(peer: subprocess.Popen, rows: Rows) -> list[str]:
        print(json.dumps([str(row["path"]) for row in rows]), file=peer.stdin, flush=True)
        return json.loads(peer.stdout.readline())

    ours, theirs = {}, {}
    with contextlib.ExitStack() as peers:
        for dtype in args.dtype:
            for peer in (peer for peer in args.peers if dtype in PEERS[peer].dtypes):
                process = subprocess.Popen(peer_command(args, peer, dtype), stdin=PIPE, stdout=PIPE, text=True)
                theirs[f"{peer}, {dtype}"] = functools.partial(with_peer, peers.enter_context(process))
            model = open_model(args.model, dtype)
            ours |= {f"beam {size}, {dtype}": functools.partial(as_job, args, model, size) for size in args.beams}
        recording = Path(peers.enter_context(tempfile.TemporaryDirectory()), "joined.wav")
        rows = joined(args, recording) if args.minutes else rows[args.every // 2 :: args.every]
        seconds, wer = timed(args, theirs | ours, rows)
    usual = {name: statistics.median(times) for name, times in seconds.items()}
    level = {
        (name, peer): holds(f"{name} against {peer}", seconds[peer], seconds[name], 1.0) and wer[name] <= wer[peer]
        for name, peer in itertools.product(ours, theirs)
    }
    return level[min(ours, key=usual.__getitem__), min(theirs, key=usual.__getitem__)]


def job(args: argparse.Namespace, rows: Rows) -> bool:
    model, beam_size = open_model(args.model, args.dtype[0]), max(args.beams)
    tables = jaxbias.compile_vocabulary(jaxbias.load_vocabulary(args.folder / "terms-2000.txt"), model.tokenizer)
    audio = {row["path"]: jaxbias.load_audio(row["path"]) for row in rows if row["duration"] <= WINDOW_SECONDS}

    def with_library(rows: Rows) -> list[str]:
        """All batches are padded to one shape, so that one search is compiled."""
        texts = []
        for first in range(0, len(rows), BATCH):
            clips = [audio[row["path"]] for row in rows[first : first + BATCH]]
            encoded = model.encode(clips + [np.zeros(0, np.float32)] * (BATCH - len(clips)))
            states = np.pad(encoded.states, ((0, 0), (0, max(FRAMES - encoded.states.shape[1], 0)), (0, 0)))
            encoded = dataclasses.replace(encoded, states=model.put(states))
            found = jaxbias.decode_batch(encoded, tables, beam_size=beam_size, language="en")
            texts += [transcript.text for transcript in found[: len(clips)]]
        return texts

    rows = [row for row in rows[args.every // 2 :: args.every] if row["path"] in audio]
    seconds, _ = timed(args, {"library": with_library, "job": functools.partial(as_job, args, model, beam_size)}, rows)
    return holds("the job against the library", seconds["library"], seconds["job"], 0.91)


def useful_flops(sizes: ConformerConfig, frames: int) -> float:
    """Twice the multiplications in the matrix products for one clip. Projecting distances is shared, and left out."""
    width, channels, bands = sizes.hidden_size, sizes.subsampling_conv_channels, sizes.num_mel_bins // 8
    subsampling = (4 + 1) * bands * channels**2 + bands * channels * width
    layer = 4 * width * sizes.intermediate_size + (4 + 3) * width**2 + 3 * frames * width
    return 2.0 * frames * (subsampling + sizes.num_hidden_layers * layer)


def encoder(args: argparse.Namespace, rows: Rows) -> bool:
    model = open_model(args.model, dtype := args.dtype[0])
    batcher: Batcher[np.ndarray] = Batcher(choose_resources().capacity)
    for clip in (jaxbias.load_audio(row["path"]) for row in sorted(rows, key=lambda row: row["path"])):
        batcher.put(clip, model.padded_length(len(clip)), math.inf)
    batcher.hurry()
    batches, waiting = [], len(rows)
    while waiting:
        clips, size = batcher.take()
        batches.append(clips + [np.zeros(0, np.float32)] * (size - len(clips)))
        waiting -= len(clips)
    chosen = batches[args.every // 2 :: args.every]
    sizes = Checkpoint.open(args.model).settings(ConformerConfig, "encoder_config")
    in_turn = itertools.cycle(chosen)

    def encode() -> float:
        encoded = jax.block_until_ready(model.encode(next(in_turn)))
        return sum(useful_flops(sizes, frames) for frames in encoded.lengths.tolist())

    for _ in chosen[1:]:  # the first round compiles the last
        encode()

    as_floats = functools.partial(einsum, "mk,nk->mn", dtype=jnp.dtype("float32"))
    product = jax.jit(lambda left, right: right.times(left) if dtype == "int8" else as_floats(left, right))

    def multiply(flops: float, left: jax.Array, right: Any) -> float:
        for _ in range(repeats := round(3e11 / flops)):
            product(left, right).block_until_ready()
        return repeats * flops

    systems = {"encoder": encode}
    for m, k, n in PRODUCTS:
        left, right = (jax.random.normal(jax.random.key(0), (size, k)) for size in (m, n))
        operands = (
            (left, quantise(right, right.dtype)) if dtype == "int8" else (left.astype(dtype), right.astype(dtype))
        )
        systems[f"product {m}x{k}x{n}"] = functools.partial(multiply, 2.0 * m * k * n, *operands)
    seconds, flops = take_turns(systems, args.rounds * len(chosen))

    def by_round(figures: list[float]) -> np.ndarray:
        return np.reshape(figures, (args.rounds, len(chosen))).sum(axis=1)

    rates = {name: (by_round(flops[name]) / by_round(seconds[name]) / 1e9).tolist() for name in systems}
    for name in systems:
        print(f"{name}: {spread(rates[name])} GFLOP/s")
    ours = rates.pop("encoder")
    return holds("encoder against the fastest product", ours, max(rates.values(), key=statistics.median), 0.75)


def peak_memory(command: list[str]) -> float:
    """Runs a command that prints. Returns the most gigabytes that it and its children ever hold resident."""
    peak = 0
    with psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
        text = process.stdout.read()
    if process.returncode or not text.strip():
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e9


def start(args: argparse.Namespace, rows: Rows) -> bool:
    clip = str(min(rows, key=lambda row: abs(row["duration"] - 5))["path"])
    print(Path(clip).name)
    options = ["--model", args.model, "--dtype", args.dtype[0], "--vocab", str(args.folder / "terms-2000.txt")]
    commands = {
        (peer := args.peers[0]): [*peer_command(args, peer, args.dtype[0]), clip],
        "jaxbias": [sys.executable, "-m", "jaxbias", "transcribe", clip, *options],
    }
    systems = {name: functools.partial(peak_memory, command) for name, command in commands.items()}
    seconds, memory = take_turns(systems, args.rounds)
    for name in systems:
        print(f"{name}: peak memory {spread(memory[name])} GB")
    quick = holds(f"seconds, {peer} over jaxbias", seconds[peer], seconds["jaxbias"], 1.0)
    return holds(f"memory, {peer} over jaxbias", memory[peer], memory["jaxbias"], 1.0) and quick


def main() -> int:
    comparisons = {"files": files_to_text, "job": job, "encoder": encoder, "start": start}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("comparison", choices=comparisons)
    parser.add_argument("folder", type=Path, help="holds manifest.jsonl and terms-2000.txt")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--dtype", nargs="+", choices=DTYPES, default=[choose_dtype()], help="only files takes several")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["transformers"], help="likewise")
    parser.add_argument("--beams", nargs="+", type=int, default=[1, 4], metavar="SIZE", help="1 is greedy")
    parser.add_argument("--converted", metavar="FOLDER")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth clip, or batch, by length")
    parser.add_argument("--minutes", type=float, help="the length of one recording, in place of the clips")
    parser.add_argument("--compiled", action="store_true", help="all is cached, so the first round takes a few clips")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-python", default=sys.executable, help="that of an environment with the peers")
    args = parser.parse_args()
    if args.converted is None and args.peers != ["transformers"]:
        parser.error("these peers need --converted")
    idle = [peer for peer in args.peers if not set(args.dtype) & set(PEERS[peer].dtypes)]
    if args.comparison in ("files", "start") and idle:
        parser.error(f"{idle[0]} runs in {' or '.join(PEERS[idle[0]].dtypes)}; add one of those to --dtype")
    rows = read_rows(args.folder / "manifest.jsonl")
    return 0 if comparisons[args.comparison](args, rows) else 1


if __name__ == "__main__":
    sys.exit(main())
