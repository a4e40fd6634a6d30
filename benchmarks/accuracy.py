"""The table of docs/accuracy.md: Parakeet TDT in float32, with default settings and the guard.

    python -m benchmarks.accuracy CACHE [--data ../shared] [--only NAME ...]

CACHE is a folder for the encoder's states, which take most of the time. Each row gives WER / U-WER / B-WER for all
speakers, and then for the half of them on which no default was chosen.
"""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jaxbias
from benchmarks.encoded import Row, batches, read_rows
from jaxbias.evaluation import score
from tests.paths import SHARED


class Trial(NamedTuple):
    folder: str
    common: str | None  # a list for all rows, relative to the folder
    own: bool = False  # whether each row has its own terms too
    beam_size: int = 4


TRIALS = {
    "2000-greedy": Trial("librispeech", "terms-2000.txt", beam_size=1),
    "2000": Trial("librispeech", "terms-2000.txt"),
    "own": Trial("librispeech", None, own=True),
    "20000": Trial("librispeech", "terms-20000.txt"),
    "unspoken": Trial("librispeech", "terms-unspoken-2000.txt"),
    "own-and-20000": Trial("librispeech", "terms-20000.txt", own=True),
    "call-2000": Trial("call", "terms-2000.txt"),
    "call-distractors": Trial("call", "../earnings/bias_lists/distractor_list.txt"),
}


def held_out(rows: Sequence[Row]) -> list[bool]:
    """Every second speaker in the order of their names. The call's clips name none, so every second clip."""
    speakers = [row["path"].stem.partition("-")[0] for row in rows]
    second = set(sorted(set(speakers))[1::2])
    return [speaker in second for speaker in speakers]


def rates(rows: Sequence[Row], texts: Sequence[str], terms: Sequence[jaxbias.Term]) -> str:
    def of(places: Sequence[int]) -> str:
        own = [rows[place].get("terms", ()) for place in places]
        found = score([rows[i]["text"] for i in places], [texts[i] for i in places], terms, row_terms=own)
        return f"{found.wer:5.2f} / {found.u_wer:5.2f} / {found.b_wer:5.2f}"

    return f"{of(range(len(rows)))}    {of([place for place, held in enumerate(held_out(rows)) if held])}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    args = parser.parse_args()
    model = jaxbias.load_model()
    compiled = functools.partial(jaxbias.compile_vocabulary, tokenizer=model.tokenizer, skip_unusable=True)

    for name in args.only:
        folder, common, own, beam_size = TRIALS[name]
        rows = read_rows(args.data / folder / ("manifest-own-terms.jsonl" if own else "manifest.jsonl"))
        terms = jaxbias.load_vocabulary(args.data / folder / common) if common else []
        base, results = compiled(terms) if terms else None, []
        for batch in batches(model, rows, args.cache / folder):
            size, waiting = len(batch.lengths), rows[len(results) :]
            tables = [compiled(row["terms"], base=base) if own else base for row in waiting[:size]]
            found = jaxbias.decode_batch(batch, tables + [base] * (size - len(tables)), beam_size=beam_size)
            results += found[: len(tables)]
        scored = [] if own else terms
        print(f"{name:17} plain  {rates(rows, [result.plain_text for result in results], scored)}")
        print(f"{'':17} biased {rates(rows, [result.text for result in results], scored)}", flush=True)


if __name__ == "__main__":
    main()
