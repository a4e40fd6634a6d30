"""Serves OpenAI's transcription API. A request may bring terms of its own, in `prompt`, `keywords` or `terms`."""

import argparse
import dataclasses
import gc
import importlib.util
import logging
import os
import re
import signal
from pathlib import Path
from typing import TYPE_CHECKING

from jaxbias.cli import options, vocab_options
from jaxbias.errors import InputError
from jaxbias.io.hub import DEFAULT_SPEAKER_MODEL
from jaxbias.server.limits import Limits

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from jaxbias.tables import VocabTables
    from jaxbias.vocabulary.lists import Listing

_EXTRA = "language_data", "prometheus_client", "pydantic", "python_multipart", "starlette", "uvicorn", "websockets"
_LIMITS = {
    "megabytes": (options.number(float, 0.001), "of a request"),
    "minutes": (options.number(float, 0.001), "of a recording"),
    "terms": (options.number(int, 0, 20_000), "and readings in a request"),
    "requests": (options.number(int, 1), "under way at once"),
    "sessions": (options.number(int, 0), "of live audio at once"),
}
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]*")
_ANY_SITE = "*", "null"  # Every site can take the origin "null", in a sandboxed frame.
_READ_TIMEOUT = 30.0  # An upload lies on a local disk.

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--model M] [--vocab LIST] [--host H] [--port P] [options]"
    group = parser.add_argument_group("address", "Any but a loopback address needs a key, or --no-api-key.")
    group.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    group.add_argument("--port", type=options.number(int, 0, 65535), default=8000, help="default: 8000; 0 is any")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--api-key", metavar="KEY", help="that clients must send (default: $JAXBIAS_API_KEY)")
    either.add_argument("--no-api-key", action="store_true", help="answer anyone who can reach the address")
    group.add_argument(
        "--allow-origin",
        type=_origin,
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let its web pages in, such as http://localhost:3000; may be repeated (default: none)",
    )
    group = parser.add_argument_group("limits")
    for name, (kind, about) in _LIMITS.items():
        about = f"{name} {about} (default: %(default)g)"
        group.add_argument(f"--max-{name}", type=kind, default=getattr(Limits, name), metavar="N", help=about)
    vocab_options.add_vocab_options(parser)
    options.add_decode_options(parser)
    options.add_model_options(parser)
    vocab_options.add_rule_options(parser)
    options.add_punctuate(parser)
    options.add_speaker_model(parser)
    group = parser.add_argument_group("machine")
    count = options.number(int, 1, 4096)
    group.add_argument("--batch-size", type=count, metavar="N", help="windows in a batch (default: by the device)")
    group.add_argument("--workers", type=options.number(int, 1, 32), metavar="N", help="processes that read uploads")
    group.add_argument(
        "--warm-up",
        type=options.number(float, 0),
        default=30.0,
        metavar="SECONDS",
        help="compile for clips up to this long before turning ready (default: 30)",
    )


def run(args: argparse.Namespace) -> None:
    if missing := next((name for name in _EXTRA if not importlib.util.find_spec(name)), None):
        raise InputError(f"serving needs the package {missing}; install it with pip install 'jaxbias[serve]'")
    from jaxbias.server import listening

    may_be_open = bool(_key(args) or args.no_api_key)
    if not may_be_open and (origin := next((each for each in args.allow_origin if each in _ANY_SITE), None)):
        raise InputError(f"--allow-origin {origin} lets any site in; set a key with --api-key, or give --no-api-key")
    with listening.listen(args.host, args.port, beyond_loopback=may_be_open) as listener:
        server = listening.http_server(app_for(args))
        gc.freeze()  # The cycle collector need not walk the modules and the model again.
        logger.info("listening at %s, and warming up", listening.base_url(listener))
        before = signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))  # It is no failure.
        try:
            server.run([listener])
        finally:
            signal.signal(signal.SIGTERM, before)


def app_for(args: argparse.Namespace) -> "Starlette":
    from jaxbias.engine import devices
    from jaxbias.engine.sources import SourceOptions
    from jaxbias.punctuation.choosing import punctuator_for
    from jaxbias.server.app import make_app
    from jaxbias.server.dispatcher import Dispatcher
    from jaxbias.server.reloading import ListWatcher

    def with_list(vocab: "Listing | VocabTables | None") -> SourceOptions:
        tables = vocab_options.compile_vocab(vocab, model.tokenizer, args)
        return SourceOptions(decoding=options.decode_options(args), tables=tables, rule=vocab_options.rule_of(args))

    watcher = ListWatcher(args.vocab or (), lambda: with_list(vocab_options.read_vocab(args)))
    vocab = vocab_options.read_vocab(args)
    model = devices.open_model(args.model, args.dtype)
    model.decoder.speaking(args.language)
    resources = devices.choose_resources(batch_size=args.batch_size, read_timeout=_READ_TIMEOUT)
    resources = dataclasses.replace(resources, readers=args.workers or min(max(resources.readers, 2), 8))
    limits = Limits(**{name: getattr(args, f"max_{name}") for name in _LIMITS})
    punctuate, speaker_model = punctuator_for(args.punctuate), args.speaker_model or DEFAULT_SPEAKER_MODEL
    dispatcher = Dispatcher(model, with_list(vocab), resources, limits, punctuate, speaker_model)
    name = Path(args.model).resolve().name if Path(args.model).exists() else args.model
    return make_app(
        dispatcher, watcher, name=name, key=_key(args), origins=args.allow_origin, warm_seconds=args.warm_up
    )


def _origin(typed: str) -> str:
    """As a browser writes it: in lower case, with no final slash, and with no port that is its scheme's own."""
    origin = re.sub("(?<!/)/$", "", typed.strip().lower())
    if not (origin in _ANY_SITE or _ORIGIN.fullmatch(origin)):
        raise argparse.ArgumentTypeError(
            f"{typed!r} is no origin; give one such as http://localhost:3000, with no path"
        )
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


def _key(args: argparse.Namespace) -> str | None:
    """A key that is empty by mistake, as from a variable that is not set, must not leave the server open."""
    key = os.environ.get("JAXBIAS_API_KEY") if args.api_key is None else args.api_key
    if key is None or args.no_api_key:
        return None
    if not ((key := key.strip()) and key.isascii() and key.isprintable()):
        raise InputError("the API key is empty, or is not plain ASCII; give another, or --no-api-key")
    return key
