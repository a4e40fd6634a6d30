"""Measures Whisper in jaxbias beside Whisper in transformers, in float32. Needs the `compare` extra.

    python -m benchmarks.whisper parity|lists|prompt|speed ../shared/librispeech [--clips 0:200] [--cache DIR]

parity  no list, greedy: how many texts are identical
lists   error rates with terms-2000.txt
prompt  error rates with each clip's own terms, as tables here and as a prompt there
speed   jaxbias with terms-2000.txt against transformers with no list, both greedy

Exits with 1 if a target is missed.
"""

import argparse
import functools
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import jaxbias
from benchmarks.timing import spread
from jaxbias.audio.windows import WINDOW_SECONDS
from jaxbias.evaluation import Score, score

BATCH = 8
PROMPT_TOKENS = 223  # the longest that Whisper was trained on
SAME_TEXT_SHARE, B_WER_FALL, U_WER_RISE = 0.98, 0.35, 0.2

Row = dict[str, Any]


class Bench:
    """The clips, shortest first, and both systems. Encoder states and the texts of transformers are kept in `cache`."""

    def __init__(self, name: str, data: Path, clips: slice, cache: Path, *, lend_states: bool = False) -> None:
        lines = (data / "manifest-own-terms.jsonl").read_text(encoding="utf-8").splitlines()
        fitting = [row for row in map(json.loads, lines) if row["duration"] <= WINDOW_SECONDS]
        self.rows = sorted(fitting[clips], key=lambda row: row["duration"])
        self.name, self.data, self.cache, self.lend_states = name, data, cache, lend_states
        self.terms = jaxbias.load_vocabulary(data / "terms-2000.txt")
        cache.mkdir(parents=True, exist_ok=True)

    @functools.cached_property
    def model(self) -> Any:
        return jaxbias.load_model(self.name)

    @functools.cached_property
    def peer(self) -> tuple[Any, Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        model = transformers.WhisperForConditionalGeneration.from_pretrained(self.name, dtype="float32")
        return transformers.WhisperProcessor.from_pretrained(self.name), model.eval()

    def batches(self) -> Iterator[list[Row]]:
        return (self.rows[start : start + BATCH] for start in range(0, len(self.rows), BATCH))

    def audio(self, rows: list[Row]) -> list[np.ndarray]:
        return [jaxbias.load_audio(self.data / row["audio_filepath"]) for row in rows]

    def encoded(self, rows: list[Row]) -> jaxbias.EncoderOutput:
        files = [self._file(row, ".npz") for row in rows]
        if not all(file.exists() for file in files):
            out = self.model.encode(self.audio(rows))
            for file, *fields in zip(files, out.states, out.lengths, out.has_speech, strict=True):
                np.savez(file, *fields)
        states, lengths, has_speech = map(np.stack, zip(*(np.load(file).values() for file in files), strict=True))
        return jaxbias.EncoderOutput(states, lengths, self.model.decoder, has_speech)

    def ours(self, tables: Callable[[list[Row]], Any], **options: Any) -> list[jaxbias.Transcript]:
        found = (jaxbias.decode_batch(self.encoded(rows), tables(rows), **options) for rows in self.batches())
        transcripts = [transcript for batch in found for transcript in batch]
        growth = [len(each.tokens) - len(self.model.tokenizer.encode(" " + each.plain_text)) for each in transcripts]
        print(f"the search wrote from {min(growth):+} to {max(growth):+} tokens more than the plain text has")
        return transcripts

    def theirs(self, *, prompted: bool = False) -> list[str]:
        """The texts of transformers."""
        suffix = f"{'.prompted' * prompted}{'.lent' * self.lend_states}.json"
        for rows in self.batches():
            if not all(self._file(row, suffix).exists() for row in rows):
                for row, text in zip(rows, self._run_peer(rows, prompted), strict=True):
                    self._file(row, suffix).write_text(json.dumps(text))
        return [json.loads(self._file(row, suffix).read_bytes()) for row in self.rows]

    def generate(self, **inputs: Any) -> list[str]:
        processor, model = self.peer
        return [text.strip() for text in processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)]

    def features(self, clips: list[np.ndarray]) -> Any:
        return self.peer[0](clips, sampling_rate=16000, return_tensors="pt").input_features

    def report(self, system: str, texts: Sequence[str], *, own_terms: bool = False) -> Score:
        row_terms = [row["terms"] for row in self.rows] if own_terms else None
        found = score([row["text"] for row in self.rows], texts, [] if own_terms else self.terms, row_terms=row_terms)
        print(f"{system:24} WER {found.wer:5.2f}  U-WER {found.u_wer:5.2f}  B-WER {found.b_wer:5.2f}", flush=True)
        return found

    def _run_peer(self, rows: list[Row], prompted: bool) -> list[str]:
        import torch
        from transformers.modeling_outputs import BaseModelOutput

        if self.lend_states:
            states = torch.from_numpy(self.encoded(rows).states)
        else:
            with torch.inference_mode():
                states = self.peer[1].model.encoder(self.features(self.audio(rows))).last_hidden_state
        if not prompted:
            return self.generate(encoder_outputs=BaseModelOutput(states))
        return [
            self.generate(encoder_outputs=BaseModelOutput(own[None]), prompt_ids=self._prompt(row), language="en")[0]
            for row, own in zip(rows, states, strict=True)
        ]

    def _prompt(self, row: Row) -> Any:
        """The clip's terms. Not all fit, and in the prompt's favour only unspoken ones are left out."""
        terms, said = list(row["terms"]), row["text"].split()
        while len(ids := self.peer[0].get_prompt_ids(" ".join(terms), return_tensors="pt")) > 1 + PROMPT_TOKENS:
            terms.remove(next(term for term in terms if term not in said))
        return ids

    def _file(self, row: Row, suffix: str) -> Path:
        return self.cache / Path(row["audio_filepath"]).with_suffix(suffix).name


def parity(bench: Bench, args: argparse.Namespace) -> bool:
    theirs, ours = bench.theirs(), [found.text for found in bench.ours(lambda _: None)]
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    for a, b in differing:
        print(f"jaxbias:      {a}\ntransformers: {b}")
    print(f"identical text: {len(ours) - len(differing)} of {len(ours)} clips")
    bench.report("jaxbias", ours)
    bench.report("transformers", theirs)
    return len(ours) - len(differing) >= SAME_TEXT_SHARE * len(ours)


def lists(bench: Bench, args: argparse.Namespace) -> bool:
    tables = jaxbias.compile_vocabulary(bench.terms, bench.model.tokenizer)
    found = bench.ours(lambda _: tables, beam_size=args.beam, strength=args.strength)
    before = bench.report("no list", [transcript.plain_text for transcript in found])
    after = bench.report(f"2,000 terms, beam {args.beam}", [transcript.text for transcript in found])
    fall = 1 - after.b_wer / before.b_wer
    print(f"B-WER falls by {fall:.1%}; {after.listed_words} of {after.words} words are listed")
    return fall >= B_WER_FALL and after.u_wer - before.u_wer <= U_WER_RISE


def prompt(bench: Bench, args: argparse.Namespace) -> bool:
    def tables(rows: list[Row]) -> list[jaxbias.VocabTables]:
        return [jaxbias.compile_vocabulary(row["terms"], bench.model.tokenizer) for row in rows]

    report = functools.partial(bench.report, own_terms=True)
    report("no list", bench.theirs())
    theirs = report("transformers, prompt", bench.theirs(prompted=True))
    found = bench.ours(tables, beam_size=args.beam, strength=args.strength)
    ours = report(f"jaxbias, beam {args.beam}", [transcript.text for transcript in found])
    return ours.wer < theirs.wer and ours.b_wer < theirs.b_wer


def speed(bench: Bench, args: argparse.Namespace) -> bool:
    """From samples to text, the systems taking turns on each batch. Both are told the language."""
    model = jaxbias.load_model(bench.name, language="en")
    tables = jaxbias.compile_vocabulary(bench.terms, model.tokenizer)
    systems = {
        "jaxbias, 2,000 terms": lambda clips: [r.plain_text for r in jaxbias.decode_batch(model.encode(clips), tables)],
        "transformers, no list": lambda clips: bench.generate(input_features=bench.features(clips), language="en"),
    }
    batches = [bench.audio(rows) for rows in bench.batches()]
    seconds = np.zeros((1 + len(batches), len(systems)))  # the first round warms up
    identical = []
    for taken, clips in zip(seconds, [batches[0], *batches], strict=True):
        texts = []
        for column, run in enumerate(systems.values()):
            start = time.perf_counter()
            texts.append(run(clips))
            taken[column] = time.perf_counter() - start
        identical.append(sum(ours == theirs for ours, theirs in zip(*texts, strict=True)))
    print(f"identical plain text: {sum(identical[1:])} of {len(bench.rows)} clips")
    rates = sum(row["duration"] for row in bench.rows) / seconds[1:].sum(axis=0)
    for system, rate, first in zip(systems, rates, seconds[0], strict=True):
        print(f"{system:24} {rate:5.1f} s of audio a second; the warm-up took {first:.0f} s")
    print(f"ratio: {rates[0] / rates[1]:.2f}; batch by batch {spread((seconds[1:, 1] / seconds[1:, 0]).tolist())}")
    return bool(rates[0] >= rates[1])


def main() -> int:
    def span(text: str) -> slice:
        return slice(*map(int, text.split(":")))

    measures = {measure.__name__: measure for measure in (parity, lists, prompt, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--clips", type=span, default="0:200", help="START:STOP[:STEP] among the clips of up to 30 s")
    parser.add_argument("--beam", type=int, default=4)
    parser.add_argument("--strength", type=float)
    parser.add_argument("--cache", type=Path, help="keeps encoder states and transformers' texts, for this model")
    parser.add_argument("--lend-states", action="store_true", help="transformers skips its encoder, and reads ours")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.model, args.data, args.clips, args.cache or Path(scratch), lend_states=args.lend_states)
        return 0 if measures[args.measure](bench, args) else 1


if __name__ == "__main__":
    sys.exit(main())
