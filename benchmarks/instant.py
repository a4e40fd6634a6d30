"""Runs the real command beside a device that answers at once, and prints what its own process spent.

    PYTHONPATH=CHECKOUT python benchmarks/instant.py DATA [FLAG ...]

The checkout may be the first release. The device gives the tokens of a reference transcript, in which the plain search
has a letter wrong in every listed word. benchmarks/host.py runs this.
"""

import dataclasses
import importlib
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np

import jaxbias
from jaxbias.cli import main
from jaxbias.models import DEFAULT_MODEL, Model
from jaxbias.search import EncoderOutput, Tokens, ctc_decoder

FRAME, FRAMES, COPIES = 1280, 392, 8  # a shorter job would mostly start workers and compile
MACHINE = {"batch_size": 32, "readers": 2, "files_at_once": 32, "lanes": 3, "drafters": 1, "formatters": 1}


class InstantModel(Model):
    """Packs a batch as a model does, and computes nothing."""

    _in_parts = Model._at_once  # as beside an accelerator

    def forward(self, x: Any, lengths: Any) -> tuple[Any, Any]:
        return jnp.zeros((len(x), x.shape[1] // FRAME, 1)), lengths // FRAME


def instant_search(rows: list[dict], listed: set[str], tokenizer: jaxbias.Tokenizer) -> Callable[..., list[Tokens]]:
    def table(spell: Callable[[str], str]) -> Tokens:
        """For each number of frames, the tokens of the clip that is nearest in length, spread evenly over them."""
        tokens, frames, lengths = *np.zeros((2, FRAMES, FRAMES), np.int32), np.zeros(FRAMES, np.int32)
        for length in range(1, FRAMES):
            row = min(rows, key=lambda row: abs(row["duration"] * 16000 / FRAME - length))
            ids = tokenizer.encode(" ".join(map(spell, row["text"].split())))[:length]
            lengths[length], tokens[length, : len(ids)] = len(ids), ids
            frames[length, : len(ids)] = np.linspace(0, length - 1, len(ids))
        return Tokens(tokens, frames, frames + 1, -np.ones(tokens.shape, np.float32), lengths, np.ones(FRAMES, bool))

    def search(batch: EncoderOutput, _: Any) -> list[Tokens]:
        return [Tokens(*(field[np.asarray(batch.lengths)] for field in found)) for found in tables]

    tables = table(lambda word: word[:-1] + "x" if word in listed else word), table(str)
    return search


def run(data: Path, flags: list[str]) -> None:
    is_first_release = (Path(jaxbias.__file__).parent / "bulk").is_dir()
    homes = ("decoding", "bulk", "bulk") if is_first_release else ("engine", "engine", "jobs")
    names = zip(homes, ("batch", "devices", "running"), strict=True)
    batch, devices, running = (importlib.import_module(f"jaxbias.{home}.{name}") for home, name in names)

    rows = list(map(json.loads, (data / "manifest.jsonl").read_text().splitlines()))
    tokenizer = jaxbias.load_tokenizer(DEFAULT_MODEL, blank_id=8192)
    model = InstantModel((), ctc_decoder(blank_id=8192, tokenizer=tokenizer, frame_seconds=0.08), 30.0)
    known = {field.name for field in dataclasses.fields(devices.Resources)}
    resources = devices.Resources(format_apart=True, **{name: MACHINE[name] for name in known & MACHINE.keys()})
    devices.open_model, devices.choose_resources = lambda *_: model, lambda **_: resources
    batch.search = instant_search(rows, set((data / "terms-2000.txt").read_text().split()), tokenizer)
    batch.score = lambda _, texts: -np.asarray(texts.lengths, np.float32)
    batch.checked_input = lambda states, *_: states
    spent, run_job = [], running.run_job

    def timed(*args: Any, **keywords: Any) -> Any:
        start = time.process_time()
        outcome = run_job(*args, **keywords)
        spent.append(time.process_time() - start)
        return outcome

    running.run_job = timed
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(COPIES):
            Path(folder, str(copy)).symlink_to(data.resolve())
        listed = [row | {"audio_filepath": f"{n}/{row['audio_filepath']}"} for n in range(COPIES) for row in rows]
        for name, some in ("warm", listed[: 2 * len(rows)]), ("timed", listed):  # the first run compiles
            (manifest := Path(folder, f"{name}.jsonl")).write_text("".join(json.dumps(row) + "\n" for row in some))
            command = "transcribe", manifest, "--vocab", data / "terms-2000.txt", "-o", f"{manifest}.out", *flags
            if main(list(map(str, command))):
                sys.exit("the job failed")
    print(sum(row["duration"] for row in listed) / spent[-1])


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2:])
