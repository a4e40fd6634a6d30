"""Compiles lists of terms into a tables file for `--vocab` or `VocabTables.load`. No model weights are read."""

import argparse
import json
import sys
from pathlib import Path

from jaxbias.cli import vocab_options
from jaxbias.errors import InputError
from jaxbias.io.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="TABLES.npz", help="the file to write")
    parser.add_argument(
        "--list-sequences",
        action="store_true",
        help="print the token sequences that the token or progressive rule boosts, one JSON object a line",
    )
    vocab_options.add_vocab_options(parser, positional=True)
    vocab_options.add_tokenizer_options(parser)
    vocab_options.add_rule_options(parser)


def run(args: argparse.Namespace) -> None:
    _check_outputs(args)
    vocab_options.rule_of(args)
    listing = vocab_options.listing_of(args)
    listing.report(strict=args.strict)
    tables = vocab_options.compile_vocab(listing, vocab_options.tokenizer_of(args), args)
    assert tables, "a list always has tables"
    if args.output:
        tables.save(args.output)
        summary = f"wrote {args.output}: {len(tables.terms):,} terms, {len(tables.potential):,} states"
        print(printable(summary), file=sys.stderr)
    for ids, weight in tables.sequences if args.list_sequences else ():
        pieces = [tables.tokenizer.id_to_piece(token) for token in ids]
        row = {"text": tables.tokenizer.decode(ids), "pieces": pieces, "ids": ids, "weight": weight}
        print(json.dumps(row, ensure_ascii=False))


def _check_outputs(args: argparse.Namespace) -> None:
    if not args.output and not args.list_sequences:
        raise InputError("there is nothing to write; give -o TABLES.npz or --list-sequences")
    if args.list_sequences and args.rule in (None, "spelling"):
        raise InputError("the spelling rule has no token sequences; add --rule token or --rule progressive")
    if args.output and not vocab_options.is_tables(args.output):
        raise InputError(f"-o is {args.output}; end it in .npz, by which --vocab tells tables from a list")
    if args.output and not Path(args.output).parent.is_dir():
        raise InputError(f"the folder of {args.output} does not exist; check the path")
