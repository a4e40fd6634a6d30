"""Times whole jobs of `jaxbias transcribe`, files to rows, on the default device. It needs no download.

    python -m benchmarks.accelerator [--hours H] [--beams SIZE ...] [--dtype D] [--tiny]

The audio is noise in FLAC files, and the list has 2,000 random terms. The model has Parakeet's size and random weights.
Its decoder is made as sure of itself as a trained one, and set to emit as many tokens a second as English speech does.
Each job runs three times: to compile, to be timed, and to be watched by the profiler, which would slow the timed run.
First it checks that the device finds the CPU's tokens in float32, and exits with 1 if it does not.
"""

import argparse
import dataclasses
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import av
import jax
import numpy as np

import jaxbias
from benchmarks.idle import idle_share
from benchmarks.random_model import ENCODER, noise, random_model, random_terms, speaking
from jaxbias import cli
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine import devices
from jaxbias.models import DTYPES, Model
from jaxbias.models.parakeet.conformer import ConformerConfig
from jaxbias.search import EncoderOutput
from jaxbias.tables.device import to_device

TINY = dataclasses.replace(ENCODER, hidden_size=32, intermediate_size=64, num_hidden_layers=1, num_attention_heads=2)
LENGTHS = np.linspace(30.0, 5.0, 64)  # of the clips, in seconds
WATCHED = 3.0  # seconds; a longer trace would overflow the profiler's buffers


def matches_the_cpu(sizes: ConformerConfig) -> bool:
    """Two layers are enough to show a product in too low a precision."""
    model, audio = random_model("float32", dataclasses.replace(sizes, num_hidden_layers=2)), noise(8, 10.24)
    model = speaking(model, *model.forward(*audio))
    tables = jaxbias.compile_vocabulary(random_terms(2000), model.tokenizer)

    def run(device: jax.Device) -> tuple[np.ndarray, list[np.ndarray]]:
        stages, decoder, arrays = jax.device_put((model.stages, model.decoder, to_device(tables)), device)
        states, lengths = dataclasses.replace(model, stages=stages).forward(*jax.device_put(audio, device))
        encoded = EncoderOutput(states, lengths, decoder)
        found = [jaxbias.decode_tokens(encoded, arrays, beam_size=size).tokens for size in (1, 4)]
        return jax.device_get((states, np.concatenate(found)))

    (states, tokens), (expected_states, expected) = run(jax.devices()[0]), run(jax.devices("cpu")[0])
    same = (tokens == expected).all(axis=1)
    print(f"float32 against the CPU: states within {np.abs(states - expected_states).max():.1e}, ", end="")
    print(f"the same tokens in {same.sum()} of {len(same)} searches")
    return bool(same.all())


def write_flac(path: Path, samples: np.ndarray) -> None:
    pcm = (samples / np.abs(samples).max() * 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(str(path), "w") as file:
        stream = file.add_stream("flac", SAMPLE_RATE, layout="mono")
        file.mux(stream.encode(frame) + stream.encode(None))


def write_inputs(folder: Path, hours: float) -> list[float]:
    """A manifest and a list. Each row has a file of its own, which is a link to one of a few. Returns their seconds."""
    seconds = np.resize(LENGTHS, max(round(hours * 3600 / LENGTHS.mean()), 1)).tolist()
    clips, _ = noise(min(len(seconds), len(LENGTHS)), LENGTHS.max())
    with (folder / "manifest.jsonl").open("w") as manifest:
        for row, length in enumerate(seconds):
            if row < len(clips):
                write_flac(folder / f"{row}.flac", clips[row, : round(length * SAMPLE_RATE)])
            else:
                (folder / f"{row}.flac").hardlink_to(folder / f"{row % len(clips)}.flac")
            print(json.dumps({"audio_filepath": f"{row}.flac", "duration": length}), file=manifest)
    (folder / "terms.txt").write_text("\n".join(random_terms(2000)))
    (folder / "model").mkdir()
    return seconds


def run_command(folder: Path, model: Model, beam_size: int) -> float:
    """The seconds that the command takes, with `model` in place of the one that it would load."""
    files = {"--vocab": "terms.txt", "--model": "model", "-o": "out.jsonl"}
    flags = [f"{flag}={folder / name}" for flag, name in files.items()]
    start = time.perf_counter()
    with mock.patch.object(devices, "open_model", return_value=model):
        if cli.main(["transcribe", str(folder / "manifest.jsonl"), *flags, f"--beam={beam_size}", "--overwrite"]):
            sys.exit("the job failed")
    return time.perf_counter() - start


def time_job(folder: Path, model: Model, beam_size: int) -> tuple[float, float]:
    """The seconds of a job whose programs are compiled, and the share of its middle for which the device sat idle."""
    _, seconds = (run_command(folder, model, beam_size) for _ in range(2))
    watched = min(WATCHED, seconds / 2)

    def watch() -> float:
        time.sleep((seconds - watched) / 2)
        return idle_share(watched)

    with ThreadPoolExecutor(1) as thread:
        idle = thread.submit(watch)
        run_command(folder, model, beam_size)
    return seconds, idle.result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hours", type=float, default=120.0, help="of audio in a job")
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 4], metavar="SIZE", help="1 is greedy")
    parser.add_argument("--dtype", choices=DTYPES, default="bfloat16")
    parser.add_argument("--tiny", action="store_true", help="an encoder that costs nothing, to try this on a CPU")
    args = parser.parse_args()
    sizes, device = TINY if args.tiny else ENCODER, jax.devices()[0]
    print(f"{device.device_kind}, JAX {jax.__version__}, {args.dtype}")
    same = device.platform == "cpu" or matches_the_cpu(sizes)

    model = random_model(args.dtype, sizes)
    model = speaking(model, *model.forward(*noise(8, 10.24)))
    with tempfile.TemporaryDirectory() as folder:
        clips = write_inputs(Path(folder), args.hours)
        print(f"{len(clips):,} files, {sum(clips):,.0f} s")
        for beam_size in args.beams:
            seconds, idle = time_job(Path(folder), model, beam_size)
            print(f"beam {beam_size}: {seconds:.1f} s, {sum(clips) / seconds:,.0f} s of audio a second; ", end="")
            print(f"in mid-job the device was idle for {idle:.0%} of the time", flush=True)
    if stats := device.memory_stats():
        print(f"peak memory {stats['peak_bytes_in_use'] / 1e9:.1f} GB")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
