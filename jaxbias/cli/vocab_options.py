"""The flags that say which terms to use and how to compile them, shared by every command that takes a list."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxbias.cli.options import language_code
from jaxbias.errors import InputError
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.vocabulary.lists import FIELDS, FORMATS, Listing, read_lists

if TYPE_CHECKING:  # these are imported where they are used, so that --help answers at once
    from jaxbias.tables import Progressive, VocabTables
    from jaxbias.tokenizers import Tokenizer

TABLES_SUFFIX = ".npz"

_PROGRESSIVE_OPTIONS: dict[str, dict[str, Any]] = {
    "default_weight": {"type": float, "metavar": "W", "help": "the weight of a term that has none (default: 1)"},
    "cap": {"type": float, "metavar": "C", "help": "weights and bonuses stop at plus or minus this (default: 5)"},
    "first_token_factor": {"type": float, "metavar": "F", "help": "a first token's share of the weight (default: 0.9)"},
    "min_tokens": {"type": int, "metavar": "N", "help": "boost only spellings of this many tokens (default: 1)"},
    "case_sensitive": {"action": "store_true", "help": "boost a form only in the case that it is typed in"},
}


def add_vocab_options(parser: argparse.ArgumentParser, *, positional: bool = False) -> None:
    """Either way, `args.vocab` holds the files."""
    group = parser.add_argument_group("terms")
    about = "a list of terms (text, .csv, .tsv, .xlsx, .json)"
    if positional:
        group.add_argument("vocab", nargs="+", metavar="LIST", help=f"{about}; several are merged")
    else:
        about += "; may be repeated. Or the .npz file that `jaxbias compile` wrote"
        group.add_argument("--vocab", action="append", metavar="LIST", help=about)
    group.add_argument(
        "--vocab-format", choices=FORMATS, metavar="FORMAT", help=f"of every list: one of {', '.join(FORMATS)}"
    )
    add_sheet_options(group)
    group.add_argument(
        "--keep-capitals", action="store_true", help="write terms as typed even if a list is all in capitals"
    )
    group.add_argument("--strict", action="store_true", help="fail on a problem with a term, instead of warning")


def add_sheet_options(group: "argparse._ActionsContainer") -> None:
    """How to read a list that is headed or encoded in its own way, and which of its rows."""
    group.add_argument(
        "--where",
        action=_Where,
        metavar="COLUMN=VALUE",
        help="take only the rows of a sheet that have this cell, such as Client=Acme; may be repeated",
    )
    group.add_argument(
        "--vocab-columns",
        type=_columns,
        metavar="FIELD=HEADING,...",
        help="a sheet's unusual headings, or its columns' numbers, such as written=Begriff,readings=Klang",
    )
    group.add_argument("--encoding", default="utf-8", help="of text files, such as cp1252 (default: utf-8)")


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("rule", "All but --rule are options of the progressive rule.")
    group.add_argument("--rule", help="how a match earns its bonus: spelling (default), token or progressive")
    for name, settings in _PROGRESSIVE_OPTIONS.items():
        group.add_argument(_flag(name), default=None, **settings)


def add_tokenizer_options(parser: argparse.ArgumentParser) -> None:
    """For commands that need a model's tokens, and not its weights."""
    group = parser.add_argument_group("model")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--model", default=DEFAULT_MODEL, help="a hub name or a folder (default: %(default)s)")
    either.add_argument("--tokenizer", type=Path, metavar="FILE", help=".json, .model, .nemo, .gguf, .bin, .tiktoken")
    group.add_argument("--blank-id", type=int, metavar="ID", help="the blank; one past the last id appends it")
    group.add_argument("--pre-tokenizer", help="gpt2 or qwen2: how a byte-level vocabulary cuts text")
    group.add_argument(
        "--language", type=language_code, default="en", metavar="CODE", help="for word frequencies (default: en)"
    )


def tokenizer_of(args: argparse.Namespace) -> "Tokenizer":
    from jaxbias.tokenizers import load_tokenizer

    if args.tokenizer is not None and not args.tokenizer.exists():  # or it would be taken for a hub name
        raise InputError(f"there is no tokenizer file {args.tokenizer}; check the path")
    return load_tokenizer(args.tokenizer or args.model, blank_id=args.blank_id, pre_tokenizer=args.pre_tokenizer)


def rule_of(args: argparse.Namespace) -> "str | Progressive":
    from jaxbias.tables.token_rules import Progressive, rule_name

    options = _progressive_options(args)
    if args.rule == "progressive":
        return Progressive(**options)
    if options:
        raise InputError(f"{_flag(min(options))} is an option of the progressive rule; add --rule progressive")
    return rule_name(args.rule or "spelling")


def listing_of(args: argparse.Namespace) -> Listing:
    """The lists, with their problems not yet reported."""
    if tables := next(filter(is_tables, args.vocab), None):
        raise InputError(f"{tables} holds compiled tables, which serve only as the one --vocab; give their list")
    return read_lists(
        args.vocab,
        format=args.vocab_format,
        encoding=args.encoding,
        keep_capitals=args.keep_capitals,
        columns=args.vocab_columns,
        where=args.where,
    )


def read_vocab(args: argparse.Namespace) -> "Listing | VocabTables | None":
    """All that can be done without the model, so that a mistake shows before it loads."""
    from jaxbias.tables import VocabTables

    if has_rule := "rule" in args:
        rule_of(args)
    if args.where and all(map(is_tables, args.vocab or ())):
        raise InputError("--where chooses rows of a list of terms; give a sheet to --vocab")
    if not args.vocab:
        return None
    if len(args.vocab) == 1 and is_tables(args.vocab[0]):
        tables = VocabTables.load(args.vocab[0])
        if has_rule and (args.rule not in (None, tables.rule) or _progressive_options(args)):
            raise InputError(f"{args.vocab[0]} fixes its rule ({tables.rule}) and options; leave the rule's flags out")
        return tables
    listing = listing_of(args)
    listing.report(strict=args.strict)
    return listing


def compile_vocab(
    vocab: "Listing | VocabTables | None", tokenizer: "Tokenizer", args: argparse.Namespace
) -> "VocabTables | None":
    from jaxbias.tables.compiling import tables_for

    rule = rule_of(args) if isinstance(vocab, Listing) else "spelling"  # stored tables have their own
    return tables_for(vocab, tokenizer, rule=rule, language=args.language, strict=args.strict)


def is_tables(path: str) -> bool:
    return path.lower().endswith(TABLES_SUFFIX)


class _Where(argparse.Action):
    """Gathers the values of each column."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, text: Any, option_string: Any = None) -> None:
        heading, equals, value = map(str.strip, text.partition("="))
        if not (heading and equals):
            raise argparse.ArgumentError(self, f"{text!r} is not COLUMN=VALUE, as Client=Acme is")
        namespace.where = namespace.where or {}
        namespace.where.setdefault(heading, []).append(value)


def _columns(text: str) -> dict[str, list[str]]:
    """A heading may hold a comma, and a field may be named more than once."""
    columns: dict[str, list[str]] = {}
    for pair in re.split(r",(?=\s*\w+\s*=)", text):
        field, equals, heading = map(str.strip, pair.partition("="))
        if not equals or field not in FIELDS:
            raise argparse.ArgumentTypeError(f"{pair!r} is not FIELD=HEADING; the fields are {', '.join(FIELDS)}")
        columns.setdefault(field, []).append(heading)
    return columns


def _progressive_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _PROGRESSIVE_OPTIONS if (value := getattr(args, name)) is not None}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
