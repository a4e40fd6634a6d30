"""Applies the reviews that were saved on a job's pages to all its files, and can add what they teach to a list."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from jaxbias.cli.merge import say
from jaxbias.cli.vocab_options import add_sheet_options
from jaxbias.errors import InputError

if TYPE_CHECKING:
    from jaxbias.review import Learner


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="what `jaxbias transcribe` had after -o or --output-dir")
    about = 'a file from the button "Save review", or a folder that has such files'
    parser.add_argument("reviews", metavar="REVIEW", nargs="+", help=about)
    add_learning(parser)


def add_learning(parser: argparse.ArgumentParser) -> None:
    about = "a .csv list, made if it is missing, that gains new terms, new readings and edits never to make again"
    parser.add_argument("--learn", metavar="LIST", type=Path, help=about)
    add_sheet_options(parser)


def open_learner(args: argparse.Namespace) -> "Learner | None":
    from jaxbias.review import Learner

    if not args.learn:
        return None
    learner = Learner(args.learn, args.encoding, args.vocab_columns, args.where)
    if learner.path != args.learn:
        say(f"only a .csv or .tsv list can learn, so {args.learn} will be copied to {learner.path}; then use that")
    return learner


def run(args: argparse.Namespace) -> int:
    from jaxbias.jobs.correcting import NoSuchRecordingError, correct
    from jaxbias.jobs.output.destination import Output
    from jaxbias.review import read_review
    from jaxbias.review.applying import corrections
    from jaxbias.review.files import saved_with

    output, learner = Output.existing(args.output), open_learner(args)  # a bad list stops it before any change
    given = [name for name in args.reviews if not Path(name).is_dir()]
    reviews, failures = {}, []
    for name in dict.fromkeys([*given, *(found for each in args.reviews for found in saved_with(each))]):
        try:
            reviews[name] = read_review(name)
        except InputError as error:
            failures.append(str(error))
    rows, refused = correct(output, list(reviews.values()))
    of_other_jobs = []
    for place, name in enumerate(reviews):
        if isinstance(refused.get(place), NoSuchRecordingError) and name not in given:
            of_other_jobs.append(name)
        elif place in refused:
            failures.append(f"{name} is not applied: {refused[place]}")
    if of_other_jobs:
        say(f"passed over {len(of_other_jobs):,} of the reviews, as they are of other jobs, such as {of_other_jobs[0]}")
    for failure in failures:
        say(failure)
    if not rows:
        raise InputError(f"no review of {args.output} was applied; give the files that its pages saved")
    notes, withdrawn = learner.learn({row.identity: row.transcript for row in rows}) if learner else ({}, [])
    for row in rows:
        count = len(corrections(row.transcript))
        say(f"{row.name} has {count:,} correction{'' if count == 1 else 's'}")
        for note in notes.pop(row.identity, ()):
            say(f"  {note}")
    for note in withdrawn:
        say(note)
    return 1 if failures else 0
