"""Flags that several commands share. A wrong value is refused while parsing, before anything slow happens."""

import argparse
import math
import re
from collections.abc import Callable
from typing import TypeVar

from jaxbias.io.hub import DEFAULT_MODEL

MAX_BEAM = 64

Number = TypeVar("Number", int, float)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", default=DEFAULT_MODEL, help="a hub name, folder or .nemo file (default: %(default)s)")
    group.add_argument(
        "--dtype", choices=("float32", "bfloat16"), help="default: bfloat16 where the device computes it natively"
    )
    group.add_argument(
        "--language",
        type=language_code,
        metavar="CODE",
        help="the language spoken, such as de: for word frequencies (default: en) and Whisper (default: detect)",
    )


def add_search_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("search")
    group.add_argument(
        "--beam", type=number(int, 1, MAX_BEAM), metavar="K", help="hypotheses kept (default: 4 with a list, else 1)"
    )
    group.add_argument(
        "--strength", type=number(float, 0), metavar="S", help="how hard the list pulls (default: by rule and size)"
    )
    group.add_argument(
        "--no-guard", dest="guard", action="store_false", help="let the list change words other than its terms"
    )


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


def language_code(text: str) -> str:
    if not (found := re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", text.lower())):  # a region makes no difference
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give a language's code, such as en or de")
    return found[1]
