"""Scores the output of `jaxbias transcribe` against the `text` of its rows, before and after biasing."""

import argparse
from pathlib import Path

from jaxbias.cli import options, vocab_options
from jaxbias.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT.jsonl", help="rows with text and pred_text: a path or a URL")
    add_scoring_options(parser)
    parser.add_argument("--corrected", action="store_true", help="score the text with what reviews have corrected")
    count = options.number(int, 0)
    parser.add_argument("--top", type=count, default=20, metavar="N", help="terms to show, worst first (default: 20)")
    parser.add_argument("--csv", metavar="FILE", help="also write every term's counts, for a spreadsheet")
    vocab_options.add_vocab_options(parser)


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--numbers", action="store_true", help='count "five dollars" and "$5" as the same, in English')
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")


def run(args: argparse.Namespace) -> None:
    from jaxbias.evaluation.references import evaluate
    from jaxbias.evaluation.report import may_be_counts
    from jaxbias.io import storage
    from jaxbias.writers import dumps

    if args.csv and Path(args.csv).resolve() in [Path(name).resolve() for name in (args.output, *(args.vocab or ()))]:
        raise InputError(f"--csv {args.csv} would overwrite an input; name another file")
    if args.csv and Path(args.csv).is_file() and not may_be_counts(Path(args.csv).read_bytes()):
        raise InputError(f"--csv {args.csv} would overwrite a file that holds no such counts; name another")
    vocab = vocab_options.read_vocab(args)
    terms = vocab.terms if vocab else ()
    report = evaluate(
        args.output, terms, numbers=args.numbers, corrected=args.corrected, encoding=args.encoding, strict=args.strict
    )
    if args.csv:
        storage.write(args.csv, [report.to_csv().encode("utf-8-sig", "replace")])  # Excel needs the mark
    print(dumps(report.to_json()) if args.json else report.to_text(args.top))
