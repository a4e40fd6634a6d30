"""Reports every problem of a list at once. The exit status is 1 if there is an error, or with --strict a warning."""

import argparse

from jaxbias.cli import vocab_options
from jaxbias.io.terminal import printable

SHORT_LIST = 100
MOST_NAMED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    vocab_options.add_vocab_options(parser, positional=True)
    vocab_options.add_tokenizer_options(parser)
    parser.add_argument(
        "--sounds",
        action=argparse.BooleanOptionalAction,
        help=f"show how each term is expected to sound (default: for up to {SHORT_LIST} terms)",
    )
    parser.add_argument("--all", action="store_true", help=f"name every term of a warning (default: {MOST_NAMED})")


def run(args: argparse.Namespace) -> int:
    from jaxbias.tables import find_problems
    from jaxbias.vocabulary.checking import check_listing, describe_sounds

    listing = vocab_options.listing_of(args)
    unusable = find_problems(listing.terms, vocab_options.tokenizer_of(args))
    findings = check_listing(listing, unusable, args.language, None if args.all else MOST_NAMED)
    if len(listing.terms) <= SHORT_LIST if args.sounds is None else args.sounds:
        for place, sounds in describe_sounds(listing, args.language):
            print(printable(f"{place}: {sounds}"))
    for place, message, is_error, _ in findings:
        print(printable(f"{place}: {'error' if is_error else 'warning'}: {message}"))
    errors = sum(finding.is_error for finding in findings)
    print(f"terms: {len(listing.terms):,}, errors: {errors:,}, warnings: {len(findings) - errors:,}")
    return int(bool(findings if args.strict else errors))
