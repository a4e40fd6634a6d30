"""Times a model of Parakeet's size on the default device. It needs no download: the weights are random.

    python -m benchmarks.accelerator [--dtype D] [--seconds S] [--rows N ...]

The decoder is made as sure of itself as a trained one, and set to emit as many tokens a second as English speech
does. Each figure runs from samples on the device to tokens on the host, with the plain search that the guard needs.
First it checks that the device finds the CPU's tokens in float32, and exits with 1 if it does not.
"""

import argparse
import copy
import dataclasses
import functools
import statistics
import string
import sys
from typing import Any

import jax
import numpy as np

import jaxbias
from benchmarks.random_model import ENCODER, HEAD, random_model
from benchmarks.timing import spread, take_turns
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine.lists import Lists
from jaxbias.engine.searching import search
from jaxbias.models import Model
from jaxbias.search import Bias, EncoderOutput, Tokens
from jaxbias.tables.device import to_device

TOKENS_A_SECOND = 5.0
SHARPNESS = 12.0  # scales the logits, so that most choices are clear
DURATION_PRIOR = (-100.0, 8.0, 14.0, 0.0, 0.0)  # about two frames a step


def noise(rows: int, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Samples [B, N] whose loudness keeps changing, and their lengths."""
    rng, size = np.random.default_rng(0), round(seconds * SAMPLE_RATE)
    loudness = rng.random((rows, size // 1000 + 1), np.float32).repeat(1000, axis=1)[:, :size] ** 4
    return loudness * rng.standard_normal((rows, size), np.float32), np.full(rows, size, np.int32)


def random_tables(model: Model, count: int) -> jaxbias.VocabTables:
    rng = np.random.default_rng(count)
    words = {"".join(rng.choice(list(string.ascii_lowercase), rng.integers(5, 12))) for _ in range(count)}
    return jaxbias.compile_vocabulary(sorted(words), model.tokenizer)


def speaking(model: Model, states: jax.Array, lengths: jax.Array) -> Model:
    """`model` with a sharper joint, whose blank is found by bisection to give `TOKENS_A_SECOND` on `states`."""
    head = copy.deepcopy(model.decoder.params)
    decoder, joint = dataclasses.replace(model.decoder, params=head), head.joint["head"]
    joint.weight[...] *= SHARPNESS
    low, high = 0.0, 10 * SHARPNESS
    for _ in range(10):
        joint.bias[...] = joint.bias[...].at[HEAD.blank_token_id :].set([middle := (low + high) / 2, *DURATION_PRIOR])
        tokens = jaxbias.decode_tokens(EncoderOutput(states, lengths, decoder), None).lengths.sum()
        rate = float(tokens / lengths.sum() / ENCODER.frame_seconds)
        low, high = (middle, high) if rate > TOKENS_A_SECOND else (low, middle)
    print(f"the decoder emits {rate:.1f} tokens a second")
    return dataclasses.replace(model, decoder=decoder)


def decode(model: Model, encoded: tuple[jax.Array, jax.Array], tables: Any, beam_size: int) -> list[Tokens]:
    speech = np.ones(len(encoded[1]), bool)
    _, bias = Lists(tables).bias(speech, beam_size, None)
    searches = [(Bias(None, None, 0 * bias.strengths), 1), (bias, beam_size)]
    return jax.device_get(search(EncoderOutput(*encoded, model.decoder, speech), searches if tables else searches[:1]))


def matches_the_cpu() -> bool:
    """Two layers are enough to show a product in too low a precision."""
    model, audio = random_model("float32", dataclasses.replace(ENCODER, num_hidden_layers=2)), noise(8, 10.24)
    model, tables = speaking(model, *model.forward(*audio)), random_tables(model, 2000)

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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--seconds", type=float, default=30.72, help="of each clip")
    parser.add_argument("--rows", type=int, nargs="+", default=[32, 128], help="the batch sizes")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    print(f"{jax.devices()[0].device_kind}, JAX {jax.__version__}, {args.dtype}")
    same = matches_the_cpu()

    model = random_model(args.dtype)
    model = speaking(model, *model.forward(*noise(args.rows[0], args.seconds)))
    few, many = random_tables(model, 2000), random_tables(model, 20_000)
    searches = {"no list": (None, 1), "2,000 terms": (few, 1), "20,000 terms": (many, 1), "2,000, beam 4": (few, 4)}

    def encode(audio: Any) -> None:
        jax.block_until_ready(model.forward(*audio))

    def transcribe(audio: Any, tables: Any, beam_size: int) -> list[Tokens]:
        return decode(model, model.forward(*audio), tables, beam_size)

    for rows in args.rows:
        print(f"{rows} clips of {args.seconds} s")
        audio = jax.device_put(noise(rows, args.seconds))
        systems = {name: functools.partial(transcribe, audio, *options) for name, options in searches.items()}
        seconds, _ = take_turns({"encoder alone": functools.partial(encode, audio), **systems}, args.rounds)
        for name, times in seconds.items():
            share = spread((np.array(times) / seconds["no list"]).tolist())
            rate = rows * args.seconds / statistics.median(times)
            print(f"  {name:14} {rate:8,.0f} s of audio a second, in {share} of the time with no list")
    if stats := jax.devices()[0].memory_stats():
        print(f"peak memory {stats['peak_bytes_in_use'] / 1e9:.1f} GB")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
