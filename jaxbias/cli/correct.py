"""Applies the reviews that were saved on a job's pages to all its files, and can add what they teach to a list."""

import argparse
from pathlib import Path

from jaxbias.cli.merge import say
from jaxbias.cli.vocab_options import add_sheet_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="what `jaxbias transcribe` had after -o or --output-dir")
    parser.add_argument("reviews", metavar="REVIEW", nargs="+", help='a file from the button "Save review" on a page')
    parser.add_argument(
        "--learn",
        metavar="LIST",
        type=Path,
        help="a .csv list, made if it is missing, that gains new terms, new readings and edits never to make again",
    )
    add_sheet_options(parser)


def run(args: argparse.Namespace) -> None:
    from jaxbias.jobs.correcting import correct
    from jaxbias.jobs.output.destination import Output
    from jaxbias.review import ListSheet, learn, read_review
    from jaxbias.review.applying import corrections
    from jaxbias.transcript import Transcript

    output, reviews = Output.existing(args.output), [read_review(path) for path in args.reviews]
    # A bad list must stop the command before anything is corrected.
    sheet = args.learn and ListSheet(args.learn, args.encoding, args.vocab_columns, args.where)
    rows = correct(output, reviews)
    transcripts = [Transcript.from_row(row) for row in rows]
    for row, transcript in zip(rows, transcripts, strict=True):
        count = len(corrections(transcript))
        say(f"{row['audio_filepath']} has {count:,} correction{'' if count == 1 else 's'}")
    if sheet:
        gains = learn(sheet, transcripts)
        for term in gains:
            phrases = [f"for {reading!r}" for reading in term.readings] + [f"never for {ban!r}" for ban in term.never]
            say(", ".join([f"learned {term.written!r}", *phrases]))
        if not gains:
            say(f"the corrections teach {args.learn} nothing new")
        elif sheet.path == args.learn:
            say(f"wrote {sheet.path}")
        else:
            say(
                f"only a .csv or .tsv list can learn, so {sheet.path} has the terms of {args.learn} too; use it instead"
            )
