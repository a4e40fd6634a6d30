"""Restores punctuation and capitals in text files or standard input, and writes the result to standard output.

Each line is a text of its own. Words, spaces and lines never change, nor does text that has marks already.
"""

import argparse
import logging
import re
import sys
from pathlib import Path

from jaxbias.errors import InputError
from jaxbias.io.terminal import printable
from jaxbias.io.text_files import decode_text

_STANDARD_INPUT = "-"

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="plain text (default, or -: standard input)")
    parser.add_argument("--model", help="a hub name or a folder (default: the bundled English model)")
    parser.add_argument("--paragraphs", action="store_true", help="let sentences run over lines, up to an empty one")
    parser.add_argument("--encoding", default="utf-8", help="of the input, such as cp1252 (default: utf-8)")


def run(args: argparse.Namespace) -> int:
    texts = [_read(name, args.encoding) for name in args.files or [_STANDARD_INPUT]]
    if readable := [text for text in texts if text]:
        from jaxbias.punctuation.bare import split_texts
        from jaxbias.punctuation.punctuator import load_punctuator

        punctuator = load_punctuator(args.model)
        for text in readable:
            result = "".join(punctuator.batch(split_texts(text, paragraphs=args.paragraphs)))
            for line in re.split(r"\r\n?|\n", result.removesuffix("\n").removesuffix("\r")):
                print(printable(line) if sys.stdout.isatty() else line)
    return int(None in texts)


def _read(name: str, encoding: str) -> str | None:
    """None, after a warning, for a file that cannot be read."""
    try:
        return decode_text(sys.stdin.buffer.read() if name == _STANDARD_INPUT else Path(name).read_bytes(), encoding)
    except (InputError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        logger.error("%s: %s", "standard input" if name == _STANDARD_INPUT else name, reason)
        return None
