"""Transcribes recordings of any length. With an output, running the same command again does only what is left."""

import argparse
import contextlib
import gc
import re
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxbias.cli import merge, options, vocab_options
from jaxbias.errors import InputError
from jaxbias.jobs.hosts import Host, meet, stand_alone
from jaxbias.vocabulary.frequency import word_frequencies

if TYPE_CHECKING:
    from jaxbias.jobs.output import Output

FORMATS = ("txt", "json", "srt", "vtt", "html")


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
    group = parser.add_argument_group("output", "Without -o or --output-dir, transcripts go to standard output.")
    either = group.add_mutually_exclusive_group()
    either.add_argument("-o", "--output", metavar="OUT.jsonl", help="one row of JSON for each recording")
    either.add_argument("--output-dir", metavar="DIR", help="files for each recording, in a tree like the input's")
    group.add_argument("--format", type=_formats, help=f"any of {','.join(FORMATS)} (default: txt)")
    group.add_argument("--overwrite", action="store_true", help="start again, instead of resuming")
    group.add_argument(
        "--punctuate",
        nargs="?",
        const=True,
        metavar="MODEL",
        help="restore punctuation and capitals, for models that write neither (default: the bundled English model)",
    )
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
    from jaxbias.jobs.inputs import AUDIO_SUFFIXES, MANIFEST_SUFFIXES, gather
    from jaxbias.jobs.job import Job, identify_model
    from jaxbias.jobs.options import JobOptions

    if str(args.punctuate).lower().endswith(AUDIO_SUFFIXES + MANIFEST_SUFFIXES):
        raise InputError(f"--punctuate would take {args.punctuate} for its model; put the flag after the inputs")
    output = _output(args)
    vocab = vocab_options.read_vocab(args)
    with _uncollected():
        inputs = gather(args.inputs, encoding=args.encoding)
    if args.language and (vocab or any(row.has_terms for row in inputs.rows)):
        word_frequencies(args.language)  # refuses a mistyped code before the model loads
    host = meet(args.coordinator, args.shard) if args.distributed else args.shard or Host()
    if args.distributed or args.shard:  # even 0/1, which is one worker of a pod finishing a job
        stand_alone()

    with _uncollected():
        from jaxbias.engine import devices
        from jaxbias.jobs import running

        dtype = args.dtype or devices.choose_dtype()
        model = devices.open_model(args.model, dtype)
        tables = vocab_options.compile_vocab(vocab, model.tokenizer, args)
    decoding = JobOptions(
        decoding=options.decode_options(args),
        tables=tables,
        rule=vocab_options.rule_of(args),
        strict=args.strict,
        channels=args.channels,
        punctuate=args.punctuate,
    )
    resources = devices.choose_resources(
        batch_size=args.batch_size, workers=args.workers, read_timeout=args.read_timeout
    )
    if output is None:
        report = running.print_rows(inputs.rows, model, decoding, resources, (args.format or ["txt"])[0])
    else:
        punctuator = identify_model(args.punctuate) if isinstance(args.punctuate, str) else args.punctuate
        named = {"--model": identify_model(args.model), "--dtype": dtype, "--punctuate": punctuator}
        with _uncollected():
            job = Job(output, inputs, decoding, named, host=host, overwrite=args.overwrite)
        if job.skipped:
            merge.say(f"resuming: {job.skipped:,} done before, {len(job.rows):,} left")
        with _terminable():
            report = running.run_job(job, model, decoding, resources)
            if host.total == 1:
                output.merge()
            else:
                merge.say(
                    f"share {host.number}/{host.total} has ended; when all have, run `jaxbias merge` on the output"
                )
    merge.say(report.summary)
    merge.name_all("failed", report.failures)
    return 1 if report.failures else 0


def _output(args: argparse.Namespace) -> "Output | None":
    """The output that the flags name, once they are known to go together."""
    from jaxbias.io import storage
    from jaxbias.jobs.output import Output

    if args.coordinator and not args.distributed:
        raise InputError("--coordinator is an option of --distributed; add that flag")
    if args.output is None and args.output_dir is None:
        if args.shard or args.distributed or args.overwrite:
            raise InputError("--shard, --distributed and --overwrite need an output; add -o or --output-dir")
        if args.format and len(args.format) > 1:
            raise InputError("standard output takes one format; add --output-dir, or give one")
        return None
    if args.output_dir is not None:
        output = Output(storage.absolute(args.output_dir), is_folder=True, formats=args.format or ("txt",))
    elif args.format or args.output.lower().endswith(tuple(f".{format}" for format in FORMATS if format != "json")):
        raise InputError("-o writes JSON lines; for another format give --output-dir DIR with --format")
    else:
        output = Output(storage.absolute(args.output))
    output.check([*args.inputs, *(args.vocab or ())], overwrite=args.overwrite)
    return output


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Rows, modules and tables live as long as the command, and the cycle collector would walk them again and again."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


@contextlib.contextmanager
def _terminable() -> Iterator[None]:
    """Makes SIGTERM unwind as Ctrl-C does, so that finished rows are committed."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _channels(text: str) -> str | int:
    if not re.fullmatch(r"mix|split|[0-9]{1,3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give mix, split or a channel's number, from 0")
    return int(text) if text.isdigit() else text


def _formats(text: str) -> tuple[str, ...]:
    formats = tuple(dict.fromkeys(re.findall(r"[^\s,.]+", text.lower())))
    if not formats or not set(formats) <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give any of {','.join(FORMATS)}")
    return formats


def _shard(text: str) -> Host:
    if not (found := re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)) or int(found[1]) >= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give I/N with I from 0 to N-1, such as 0/4")
    return Host(int(found[1]), int(found[2]))


def _address(text: str) -> str:
    if not re.fullmatch(r".+:[0-9]{1,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} will not do; give host 0's name and a free port, as in node0:8476")
    return text
