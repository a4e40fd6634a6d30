"""Prints captions of live audio as it comes. At its end, or on Ctrl-C, it can write the transcript to files."""

import argparse
import contextlib
import datetime
import itertools
import logging
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxbias.cli import options, vocab_options
from jaxbias.errors import InputError
from jaxbias.io import storage

if TYPE_CHECKING:
    from jaxbias.vocabulary.term import Term

_MOST_SECONDS = 20.0  # of audio in one step, so that a backlog shows its captions as it is worked off

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s SOURCE [--vocab LIST] [--output-dir DIR] [options]"
    parser.add_argument("source", metavar="SOURCE", help="- for standard input, a stream's URL, or a device")
    group = parser.add_argument_group("input")
    about = "FFmpeg's name for it: alsa for a microphone, s16le for raw samples (default: detect)"
    group.add_argument("--input-format", metavar="FORMAT", help=about)
    about = "for FFmpeg, such as sample_rate=16000; may be repeated"
    group.add_argument("--input-option", type=_option, action="append", default=[], metavar="NAME=VALUE", help=about)
    about = "of audio that must follow a word before it is final (default: 2)"
    group.add_argument("--delay", type=options.number(float, 0, 5), default=2.0, metavar="SECONDS", help=about)
    group = parser.add_argument_group("output")
    group.add_argument("--output-dir", metavar="DIR", help="for the files, which are named by the time of the start")
    options.add_format_options(group)
    options.add_punctuate(group)
    vocab_options.add_vocab_options(parser)
    options.add_decode_options(parser)
    options.add_model_options(parser)
    vocab_options.add_rule_options(parser)


def run(args: argparse.Namespace) -> None:
    from jaxbias.audio import SAMPLE_RATE
    from jaxbias.audio.capture import Capture

    _check(args)
    vocab = vocab_options.read_vocab(args)
    capture, began = Capture(args.source, args.input_format, dict(args.input_option)), datetime.datetime.now()

    from jaxbias.engine import devices
    from jaxbias.engine.options import Request
    from jaxbias.engine.stream import Stream
    from jaxbias.writers.captions import Captions

    model = devices.open_model(args.model, args.dtype)
    model.decoder.speaking(args.language)  # refuses one that it lacks
    request = Request(vocab_options.compile_vocab(vocab, model.tokenizer, args), options.decode_options(args))
    decoding: dict[str, Any] = vars(request.options) | {"beam_size": request.beam_size}
    stream = Stream(model, request.tables, delay=args.delay, punctuate=args.punctuate, **decoding)
    captions, count = Captions(sys.stdout), 0
    with _on_interrupt(capture.stop):
        logger.info("listening to %s; Ctrl-C ends it", capture.name)
        try:
            try:
                while (samples := capture.take(_MOST_SECONDS)) is not None:
                    count += len(samples)
                    captions.show(*stream.feed(samples))
            finally:  # A source that breaks off, or a closed terminal, must not cost the last words.
                stream.finish()
        finally:  # A second Ctrl-C, or a fault of the model's, must not cost the committed ones.
            transcript = stream.transcript()
            row = {"audio_filepath": capture.name, "duration": count / SAMPLE_RATE} | transcript.to_row()
            paths = _write(row, began, request.tables.terms if request.tables else (), args) if args.output_dir else []
            captions.close(transcript.text)
            for path in paths:
                logger.info("wrote %s", path)


def _check(args: argparse.Namespace) -> None:
    """Nothing can be heard a second time, so a mistake must show before the first word."""
    if args.source == "-" and sys.stdin.isatty():
        raise InputError("standard input is a terminal; pipe audio into it, or give a URL or a device")
    if not args.output_dir:
        if args.format or args.paragraphs or args.clean:
            raise InputError("--format, --paragraphs and --clean are for files; add --output-dir DIR")
        return
    if storage.is_url(args.output_dir):
        raise InputError("--output-dir is a URL; give a local folder, and copy it afterwards")
    with storage.writing(args.output_dir):
        Path(args.output_dir).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=args.output_dir).close()


def _write(
    row: dict[str, Any], began: datetime.datetime, terms: Sequence["Term"], args: argparse.Namespace
) -> list[Path]:
    """Each run gets a name of its own, so no file is ever replaced."""
    from jaxbias import writers

    folder, layout = (
        Path(args.output_dir),
        writers.Layout(args.paragraphs, args.clean, args.cue_width, args.cue_seconds),
    )
    names = (f"{began:%Y-%m-%d-%H%M%S}{f'-{number}' * (number > 1)}" for number in itertools.count(1))
    name = next(name for name in names if not any(folder.glob(f"{name}.*")))
    paths = [folder / f"{name}.{format}" for format in args.format or ["txt"]]
    for path in paths:
        content = writers.render(path.suffix[1:], row, layout=layout, terms=terms, file_date=f"{began:%Y-%m-%d}")
        storage.write(str(path), [content.encode() if isinstance(content, str) else content])
    return paths


@contextlib.contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C, SIGTERM and a hang-up call `stop`. A second Ctrl-C interrupts as usual."""

    def handle(number: int, _: object) -> None:
        signal.signal(number, before[signal.Signals(number)])
        stop()

    numbers = (
        each for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN
    )
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _option(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give NAME=VALUE, such as sample_rate=16000")
    return name, value
