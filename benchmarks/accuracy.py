"""The guard's figures with default settings, for any model.

    python -m benchmarks.accuracy CACHE [--model M] [--dtype D] [--data ../shared] [--only NAME ...] [--clips N]

CACHE is a folder for one model's encoder states, which take most of the time. The bundled judge was fitted on Parakeet
TDT's output for most of these clips: tools/train_judge.py prints the cross-validated figures.
"""

import argparse
import dataclasses
from pathlib import Path

from benchmarks.trials import measured, report
from jaxbias.engine.devices import open_model
from jaxbias.models import DEFAULT_MODEL
from support.paths import SHARED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--dtype", help="that of the encoder (default: as for a job)")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--clips", type=int, help="take only the first so many of at most 7 s")
    parser.add_argument("--show", action="store_true", help="print each transcript that has an edit")
    args = parser.parse_args()
    model = open_model(args.model, args.dtype)
    for name, trial in measured(args.data):
        if args.only and name not in args.only:
            continue
        if args.clips:
            short = sorted((row for row in trial.rows if row["duration"] <= 7), key=lambda row: row["path"])
            trial = dataclasses.replace(trial, rows=sorted(short[: args.clips], key=lambda row: row["duration"]))
        results = [draft.finish() for draft in trial.drafts(model, args.cache)]
        for row, result in zip(trial.rows, results, strict=True):
            if args.show and result.edits:
                print(f"  {row['text']}\n  {result.text}   {[(e.before, e.after, e.confidence) for e in result.edits]}")
        print(f"{name:17} {report(trial, results)}", flush=True)


if __name__ == "__main__":
    main()
