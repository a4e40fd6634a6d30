"""Joins the results that hosts have committed into one file, in the order of the input, and names what is missing."""

import argparse
import sys
from collections.abc import Sequence

from jaxbias.io.terminal import printable

_NAMED = 50  # the output has them all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="what `jaxbias transcribe` had after -o or --output-dir")


def run(args: argparse.Namespace) -> int:
    from jaxbias.jobs.output.destination import Output
    from jaxbias.jobs.stored import StoredJob

    output = Output.existing(args.output)
    rows, failed, missing, written = StoredJob.open(output).merge()
    done = f"{rows - len(failed) - len(missing):,} of {rows:,} rows have a transcript"
    say(f"wrote {output.file}: {done}" if written else done)
    name_all("failed", failed)
    name_all("missing", missing)
    return 1 if failed or missing else 0


def name_all(what: str, names: Sequence[str]) -> None:
    for name in names[:_NAMED]:
        say(f"{what}: {name}")
    if len(names) > _NAMED:
        say(f"{what}: {len(names) - _NAMED:,} more")


def say(message: str) -> None:
    print(f"jaxbias: {printable(message)}", file=sys.stderr)
