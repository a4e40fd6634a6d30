"""Flags that several commands share. A wrong value is refused while parsing, before anything slow happens."""

import argparse
import contextlib
import dataclasses
import math
import re
from collections.abc import Callable, Container
from typing import Any, TypeVar

from jaxbias.engine.options import DecodeOptions, Keywords
from jaxbias.errors import InputError
from jaxbias.io.formats import FORMATS
from jaxbias.io.hub import DEFAULT_MODEL, DEFAULT_SPEAKER_MODEL, DTYPES
from jaxbias.vocabulary.language import parse_language

Number = TypeVar("Number", int, float)


def add_speaker_model(parser: argparse._ActionsContainer) -> None:
    about = f"CAM++, as a hub name, a folder or a file (default: {DEFAULT_SPEAKER_MODEL.partition('@')[0]})"
    parser.add_argument("--speaker-model", metavar="MODEL", help=about)


def add_format_options(group: argparse._ActionsContainer) -> None:
    group.add_argument("--format", type=_formats, help=f"any of {','.join(FORMATS)} (default: txt)")
    group.add_argument("--paragraphs", action="store_true", help="write txt in paragraphs")
    group.add_argument("--clean", action="store_true", help="drop fillers and stutters, and write amounts as digits")
    about = "columns in a line of a subtitle (default: %(default)s)"
    group.add_argument("--cue-width", type=number(int, 10, 1000), default=42, metavar="N", help=about)
    about = "the longest subtitle (default: %(default)g)"
    group.add_argument("--cue-seconds", type=number(float, 1, 3600), default=7.0, metavar="S", help=about)


def add_punctuate(parser: argparse._ActionsContainer) -> None:
    about = "restore punctuation and capitals, for models that write neither (default: the bundled English model)"
    parser.add_argument("--punctuate", nargs="?", const=True, metavar="MODEL", help=about)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", default=DEFAULT_MODEL, help="a hub name, folder or .nemo file (default: %(default)s)")
    group.add_argument("--dtype", choices=DTYPES, help="default: the device's fastest, or what a job began with")


def add_decode_options(parser: argparse.ArgumentParser, without: Container[str] = ()) -> None:
    """A flag for each field of `DecodeOptions`."""
    group = parser.add_argument_group("decoding")
    for field in dataclasses.fields(DecodeOptions):
        if field.name not in without:
            argument = dict(field.metadata)
            flag, check = argument.pop("flag"), argument.pop("check")
            if "type" in argument:
                argument["type"] = checked(argument["type"], check)
            group.add_argument(flag, dest=field.name, **argument)


def decode_options(args: argparse.Namespace) -> DecodeOptions:
    return DecodeOptions(**{name: value for name, value in vars(args).items() if name in Keywords.__annotations__})


def checked(kind: Callable[[str], Any], check: Callable[[Any], Any]) -> Callable[[str], Any]:
    """An argparse type that converts by `kind`, and leaves the verdict to `check`."""

    def parse(text: str) -> Any:
        value = text
        with contextlib.suppress(ValueError):
            value = kind(text)
        try:
            return check(value)
        except InputError as error:
            raise argparse.ArgumentTypeError(f"{text!r} will not do;{str(error).rpartition(';')[2]}") from None

    return parse


def number(kind: Callable[[str], Number], least: float, most: float = math.inf) -> Callable[[str], Number]:
    """An argparse type for a finite int or float from `least` to `most`."""

    def parse(text: str) -> Number:
        try:
            if math.isfinite(value := kind(text)) and least <= value <= most:
                return value
        except (ValueError, OverflowError):
            pass
        limits = f"{least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give a {'whole ' * (kind is int)}number, {limits}")

    return parse


def _formats(text: str) -> tuple[str, ...]:
    formats = tuple(dict.fromkeys(re.findall(r"[^\s,.]+", text.lower())))
    if not formats or not set(formats) <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give any of {','.join(FORMATS)}")
    return formats


language_code = checked(str, parse_language)
