"""Whether the host can keep up with an accelerator: seconds of audio for each second of one core, stage by stage.

    python -m benchmarks.host [--cache DIR]

Readers and formatters are processes, so they scale with the cores. What is left in the command's own process sets
the ceiling. It is measured on the real pipeline, with the device replaced by one that answers at once: the tokens of
a reference transcript, where the plain search has a letter wrong in every listed word. All figures are in CPU time,
with the caches of words warm, as in a long job.
With a folder for encoder states, the guard and formatting are also timed on what Parakeet really writes.
"""

import argparse
import dataclasses
import json
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import av
import jax.numpy as jnp
import numpy as np

import jaxbias
from benchmarks.encoded import batches, read_rows
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine import batch
from jaxbias.engine.devices import Resources
from jaxbias.engine.options import Options
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.jobs import pipeline
from jaxbias.jobs.manifest import Row, read_manifest
from jaxbias.jobs.stages import Formatter, Joined, Lists, Reader
from jaxbias.models import Model
from jaxbias.search import EncoderOutput, Tokens, ctc_decoder
from tests.paths import SHARED

CODECS = {  # by file name: the codec, the rate and the layout
    "16 kHz mono.wav": ("pcm_s16le", 16000, "mono"),
    "8 kHz mu-law.wav": ("pcm_mulaw", 8000, "mono"),
    "16 kHz mono.flac": ("flac", 16000, "mono"),
    "44 kHz stereo.mp3": ("libmp3lame", 44100, "stereo"),
    "44 kHz stereo.m4a": ("aac", 44100, "stereo"),
    "48 kHz mono.opus": ("libopus", 48000, "mono"),
}
FRAME = SAMPLE_RATE * 80 // 1000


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


def reading(rows: list[Row], own_terms: list[Row], lists: Lists) -> None:
    def report(name: str, rows: list[Row], seconds: float) -> None:
        reader = Reader(lists, 30.0)
        print(f"reading {name}: {seconds / cpu_seconds(lambda: [list(reader(row)) for row in rows]):,.0f}")

    for name, clips in ("FLAC clips", rows[:100]), ("FLAC clips with their own terms", own_terms[:100]):
        report(name, clips, sum(row.duration for row in clips))
    speech = np.concatenate([jaxbias.load_audio(row.path) for row in rows[:30]])
    with tempfile.TemporaryDirectory() as folder:
        for name, settings in CODECS.items():
            report(name, [encode(Path(folder, name), speech, *settings)], len(speech) / SAMPLE_RATE)


class InstantModel(Model):
    """Packs and gates a batch as a model does, and computes nothing."""

    _in_parts = Model._at_once  # as beside an accelerator

    def forward(self, x: Any, lengths: Any) -> tuple[Any, Any]:
        return jnp.zeros((len(x), x.shape[1] // FRAME, 1)), lengths // FRAME


def instant_search(rows: list[Row], lists: Lists) -> Callable[[EncoderOutput, list], list[Tokens]]:
    listed = {term.written for term in lists.options.tables.terms}

    def table(spell: Callable[[str], str]) -> Tokens:
        """For each number of frames, the tokens of the clip that is nearest in length, spread evenly over them."""
        count = round(31 * SAMPLE_RATE / FRAME)
        tokens, frames, lengths = np.zeros((count, count), int), np.zeros((count, count), int), np.zeros(count, int)
        for length in range(1, count):
            row = min(rows, key=lambda row: abs(row.duration * SAMPLE_RATE / FRAME - length))
            ids = lists.tokenizer.encode(" ".join(map(spell, row.fields["text"].split())))[:length]
            lengths[length], tokens[length, : len(ids)] = len(ids), ids
            frames[length, : len(ids)] = np.linspace(0, length - 1, len(ids))
        return Tokens(tokens, frames, frames + 1, -np.ones(tokens.shape), lengths, np.ones(count, bool))

    tables = table(lambda word: word[:-1] + "x" if word in listed else word), table(str)
    return lambda states, _: [Tokens(*(field[np.asarray(states.lengths)] for field in found)) for found in tables]


def formatting(name: str, lists: Lists, calls: list[tuple], seconds: float) -> None:
    formatter = Formatter(lists)
    edits = sum(len(json.loads(fields)["edits"]) for call in calls for fields in formatter(*call))
    rate = seconds / cpu_seconds(lambda: [list(formatter(*call)) for call in calls])
    print(f"guard and formatting, {name} ({edits:,} edits): {rate:,.0f}")


def real_transcripts(manifest: Path, lists: Lists, cache: Path) -> None:
    rows, tables = read_rows(manifest), lists.options.tables
    encoded = batches(jaxbias.load_model(), rows, cache)
    drafts = [draft for states in encoded for draft in batch.search_batch(states, tables, beam_size=4)]
    calls = [(None, None, {None: Joined(draft, True, [])}) for draft in drafts[: len(rows)]]
    formatting("real transcripts", lists, calls, sum(row["duration"] for row in rows))


def command(rows: list[Row], lists: Lists) -> None:
    decoder = ctc_decoder(blank_id=lists.tokenizer.blank_id, tokenizer=lists.tokenizer, frame_seconds=0.08)
    model = InstantModel((), decoder, 30.0)
    # With one size of batch, the first run compiles all that the timed one needs.
    resources = Resources(batch_size=32, readers=2, lanes=3, formatters=1, format_apart=True)
    formatted = []

    def run(rows: list[Row], resources: Resources) -> None:
        with pipeline.Pipeline(rows, model, lists.options, resources) as running:
            assert not any(result.error for ended in running.results() for _, result in ended)

    with mock.patch.multiple(batch, search=instant_search(rows, lists), checked_input=lambda states, *_: states):
        with mock.patch.object(pipeline, "Formatter", lambda *_: lambda *args: formatted.append(args) or ["{}"]):
            run(rows, dataclasses.replace(resources, format_apart=False))
        formatting("every listed word wrong", lists, formatted, sum(row.duration for row in rows))
        before = resource.getrusage(resource.RUSAGE_SELF)
        run(rows, resources)
        after = resource.getrusage(resource.RUSAGE_SELF)
    user, system = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
    seconds = sum(row.duration for row in rows)
    print(f"the command's own process: {seconds / (user + system):,.0f}")
    print(f"the same without the kernel's copying, which threads do side by side: {seconds / user:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=SHARED / "librispeech")
    parser.add_argument("--cache", type=Path, help="as for benchmarks.accuracy")
    args = parser.parse_args()
    data = args.data
    tokenizer = jaxbias.load_tokenizer(DEFAULT_MODEL, blank_id=8192)
    tables = jaxbias.compile_vocabulary(jaxbias.load_vocabulary(data / "terms-2000.txt"), tokenizer)
    lists, rows = Lists(tokenizer, Options(tables=tables)), read_manifest(data / "manifest.jsonl")
    reading(rows, read_manifest(data / "manifest-own-terms.jsonl"), lists)
    command(rows, lists)
    if args.cache:
        real_transcripts(data / "manifest.jsonl", lists, args.cache / "librispeech")


if __name__ == "__main__":
    main()
