"""Transcribes recordings of any length. With an output, running the same command again does only what is left."""

import argparse
import contextlib
import logging
import re
import socket
from typing import TYPE_CHECKING

from jaxbias.cli import merge, options, vocab_options
from jaxbias.cli.process import uncollected
from jaxbias.errors import InputError
from jaxbias.io.formats import FORMATS
from jaxbias.io.hub import DEFAULT_SPEAKER_MODEL
from jaxbias.jobs.inputs.hosts import Host, meet, stand_alone

if TYPE_CHECKING:
    from jaxbias.jobs.output.destination import Output

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT... [--vocab LIST] [-o OUT.jsonl | --output-dir DIR] [options]"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a recording, a folder or a manifest: path or URL")
    parser.add_argument(
        "--channels",
        type=_channels,
        default="mix",
        metavar="mix|split|N",
        help="average them (default), decode each alone, or take one, counting from 0",
    )
    parser.add_argument(
        "--track", type=options.number(int, 0, 999), metavar="N", help="the audio track, from 0 (default: a player's)"
    )
    group = parser.add_argument_group("output", "Without -o or --output-dir, transcripts go to standard output.")
    either = group.add_mutually_exclusive_group()
    either.add_argument("-o", "--output", metavar="OUT.jsonl", help="one row of JSON for each recording")
    either.add_argument("--output-dir", metavar="DIR", help="files for each recording, in a tree like the input's")
    group.add_argument("--overwrite", action="store_true", help="start again, instead of resuming")
    group.add_argument(
        "--keep-states",
        action="store_true",
        help="store the encoder's states, so that the same command with a changed list redoes only the search",
    )
    options.add_format_options(group)
    options.add_punctuate(group)
    group = parser.add_argument_group("speakers")
    about = "find who speaks when, or read that from a diarizer's RTTM file or a folder of them"
    group.add_argument("--speakers", metavar="auto|PATH", help=about)
    about = "how many speak in each recording, if that is known; it implies --speakers auto"
    group.add_argument("--speaker-count", type=options.number(int, 1, 100), metavar="N", help=about)
    options.add_speaker_model(group)
    vocab_options.add_vocab_options(parser)
    options.add_decode_options(parser)
    options.add_model_options(parser)
    vocab_options.add_rule_options(parser)
    group = parser.add_argument_group("machines")
    count = options.number(int, 1, 4096)
    group.add_argument("--batch-size", type=count, metavar="N", help="windows in a batch (default: by the device)")
    group.add_argument("--workers", type=count, metavar="N", help="processes that read audio (default: by the cores)")
    group.add_argument(
        "--read-timeout",
        type=options.number(float, 0.1, 1e6),
        default=120.0,
        metavar="SECONDS",
        help="give up on a file that yields nothing for so long (default: 120)",
    )
    group.add_argument("--shard", type=_shard, metavar="I/N", help="do share I of N, counting from 0")
    group.add_argument("--distributed", action="store_true", help="learn I and N from jax.distributed")
    group.add_argument("--coordinator", type=_address, metavar="HOST:PORT", help="if that cannot find the cluster")


def run(args: argparse.Namespace) -> int:
    with uncollected():
        from jaxbias import writers
        from jaxbias.engine.reading import Standby
        from jaxbias.jobs.inputs.gathering import AUDIO_SUFFIXES, MANIFEST_SUFFIXES, gather
        from jaxbias.jobs.inputs.manifest import as_read
        from jaxbias.jobs.output.presentation import Presentation

    if str(args.punctuate).lower().endswith(AUDIO_SUFFIXES + MANIFEST_SUFFIXES):
        raise InputError(f"--punctuate would take {args.punctuate} for its model; put the flag after the inputs")
    _settle_speakers(args)
    output = _output(args)
    vocab = vocab_options.read_vocab(args)
    with uncollected():
        inputs = gather(args.inputs, encoding=args.encoding)
    speakers = None if args.speakers is None else writers.read_speakers(args.speakers)
    shown = Presentation(
        writers.Layout(args.paragraphs, args.clean, args.cue_width, args.cue_seconds), speakers=speakers
    )
    shown.check_speakers(inputs.rows)
    has_voices = speakers or args.speaker_model or args.channels == "split"
    if "rttm" in (args.format or ()) and not (has_voices or any(as_read(row.fields)["speaker"] for row in inputs.rows)):
        logger.warning("rttm holds the turns of speakers, so it will be empty; add --speakers auto")
    host = meet(args.coordinator, args.shard) if args.distributed else args.shard or Host()
    if args.distributed or args.shard:  # even 0/1, which is one worker of a pod finishing a job
        logger.info("%s does share %d/%d", socket.gethostname(), *host)
        stand_alone()

    with contextlib.closing((standby := Standby().start()).worker):
        with uncollected():
            from jaxbias.cli.transcriber import Transcriber

        command = Transcriber(args, inputs, vocab, shown, standby)
        failures = command.print() if output is None else command.store(output, host)
    merge.name_all("failed", failures)
    return 1 if failures else 0


def _settle_speakers(args: argparse.Namespace) -> None:
    """Leaves `speakers` set only if they are read from files, and `speaker_model` only if they are to be found."""
    has_options = args.speaker_count or args.speaker_model
    if args.speakers.lower() == "auto" if args.speakers else has_options:
        args.speakers, args.speaker_model = None, args.speaker_model or DEFAULT_SPEAKER_MODEL
    elif has_options:
        raise InputError("--speaker-count and --speaker-model are options of --speakers auto; give that, or drop them")


def _output(args: argparse.Namespace) -> "Output | None":
    """The output that the flags name, once they are known to go together."""
    from jaxbias.io import storage
    from jaxbias.jobs.output.destination import Output

    if args.coordinator and not args.distributed:
        raise InputError("--coordinator is an option of --distributed; add that flag")
    if args.output is None and args.output_dir is None:
        if args.shard or args.distributed or args.overwrite or args.keep_states:
            raise InputError(
                "--shard, --distributed, --overwrite and --keep-states need an output; add -o or --output-dir"
            )
        if args.format and len(args.format) > 1:
            raise InputError("standard output takes one format; add --output-dir, or give one")
        if args.format == ("docx",):
            raise InputError("docx is a file, and cannot be printed; add --output-dir")
        return None
    if args.output_dir is not None:
        output = Output(storage.absolute(args.output_dir), is_folder=True, formats=args.format or ("txt",))
    elif args.format or args.output.lower().endswith(tuple(f".{format}" for format in FORMATS if format != "json")):
        raise InputError("-o writes JSON lines; for another format give --output-dir DIR with --format")
    else:
        output = Output(storage.absolute(args.output))
        if args.paragraphs or args.clean:
            logger.warning("--paragraphs and --clean leave rows as they are; for text, give --output-dir DIR")
    output.check([*args.inputs, *(args.vocab or ()), *filter(None, [args.speakers])], overwrite=args.overwrite)
    return output


def _channels(text: str) -> str | int:
    if not re.fullmatch(r"mix|split|[0-9]{1,3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give mix, split or a channel's number, from 0")
    return int(text) if text.isdigit() else text


def _shard(text: str) -> Host:
    if not (found := re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)) or int(found[1]) >= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give I/N with I from 0 to N-1, such as 0/4")
    return Host(int(found[1]), int(found[2]))


def _address(text: str) -> str:
    if not re.fullmatch(r".+:[0-9]{1,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give host 0's name and a free port, as in node0:8476")
    return text
