"""Applies the reviews that were saved on a job's pages to all its files, and can add what they teach to a list."""

import argparse
from pathlib import Path

from jaxbias.cli.merge import say
from jaxbias.cli.vocab_options import add_sheet_options
from jaxbias.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="what `jaxbias transcribe` had after -o or --output-dir")
    parser.add_argument(
        "reviews",
        metavar="REVIEW",
        nargs="+",
        help='a file from the button "Save review", or a folder that has such files',
    )
    parser.add_argument(
        "--learn",
        metavar="LIST",
        type=Path,
        help="a .csv list, made if it is missing, that gains new terms, new readings and edits never to make again",
    )
    add_sheet_options(parser)


def run(args: argparse.Namespace) -> int:
    from jaxbias.jobs.correcting import NoSuchRecordingError, correct
    from jaxbias.jobs.output.destination import Output
    from jaxbias.review import ListSheet, learn, read_review
    from jaxbias.review.applying import corrections
    from jaxbias.review.files import saved_with

    output = Output.existing(args.output)
    # A bad list must stop the command before anything is corrected.
    sheet = args.learn and ListSheet(args.learn, args.encoding, args.vocab_columns, args.where)
    given = [name for name in args.reviews if not Path(name).is_dir()]
    reviews, failures = {}, []
    for name in dict.fromkeys([*given, *(found for each in args.reviews for found in saved_with(each))]):
        try:
            reviews[name] = read_review(name)
        except InputError as error:
            failures.append(str(error))
    rows, refused = correct(output, list(reviews.values()))
    for place, name in enumerate(reviews):
        if isinstance(refused.get(place), NoSuchRecordingError) and name not in given:
            say(f"{name} is passed over, as it is of no recording of this job")
        elif place in refused:
            failures.append(f"{name} is not applied: {refused[place]}")
    for failure in failures:
        say(failure)
    if not rows:
        raise InputError(f"no review of {args.output} was applied; give the files that its pages saved")
    transcripts = [row.transcript for row in rows]
    for row in rows:
        count = len(corrections(row.transcript))
        say(f"{row.name} has {count:,} correction{'' if count == 1 else 's'}")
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
    return 1 if failures else 0
