"""The `jaxbias` command. Each subcommand is a module here with `add_arguments(parser)` and `run(args)`.

`run` returns the exit status: 0 or None when all is done, 1 when some inputs failed. Bad usage is 2. Only the chosen
module is imported, and it imports what is slow inside `run`, so that help and mistakes are answered at once.
"""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from jaxbias.errors import InputError
from jaxbias.io.terminal import printable

COMMANDS = {
    "transcribe": "transcribe recordings, getting listed terms right",
    "listen": "print captions of live audio",
    "review": "correct a job's transcripts in a browser",
    "correct": "apply saved reviews to a job",
    "merge": "join the results of several hosts into one file",
    "serve": "serve the OpenAI transcription API",
    "terms": "make a list of terms from documents",
    "compile": "compile a list of terms into tables for a model",
    "check": "report the problems of a list of terms",
    "eval": "score transcripts against their references",
    "tune": "find the best strength and beam for a list",
    "punctuate": "restore punctuation and capitals in text",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a file name need not be text, nor a console able to show all text
            piped = stream is sys.stdout and not stream.isatty()  # JSON, subtitles and pages are UTF-8 in any locale
            stream.reconfigure(encoding="utf-8" if piped else None, errors="backslashreplace")
    logger, handler = logging.getLogger("jaxbias"), _Messages()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        status = args.run(args) or 0
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    return status


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="jaxbias", description="Custom vocabulary for speech recognition.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        # An abbreviation would stop working on the day that another flag began with it.
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = importlib.import_module(f"jaxbias.cli.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            return command.parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)


def _fail(message: str, status: int) -> int:
    print(f"jaxbias: {printable(message)}", file=sys.stderr)
    return status


class _Version(argparse.Action):
    """Looks the version up only when it is asked for, since that would slow the start of every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib import metadata

        try:
            print(f"jaxbias {metadata.version('jaxbias')}")
        except metadata.PackageNotFoundError:
            print("jaxbias, run from its source without being installed")
        parser.exit()


class _Messages(logging.Handler):
    """Prints each notice or warning on a line of its own, above the progress bar if there is one."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        label = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        tqdm.write(f"jaxbias: {label}{printable(record.getMessage())}", file=sys.stderr)
