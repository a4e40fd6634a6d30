"""Opens a job's transcripts in a browser, and applies each decision to its files as it is made. Ctrl-C ends it."""

import argparse
import contextlib
import importlib.util
import logging
import secrets
import signal
import socket
import threading
import webbrowser

from jaxbias.cli import options
from jaxbias.cli.correct import add_learning, open_learner
from jaxbias.errors import InputError

_HOST = "127.0.0.1"
_USUAL_PORT = 8642  # a browser keeps unsent decisions by the port, and so finds them again after a restart

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="what `jaxbias transcribe` had after -o or --output-dir")
    about = f"on {_HOST} (default: {_USUAL_PORT}, or any if that is taken)"
    parser.add_argument("--port", type=options.number(int, 0, 65535), help=about)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_learning(parser)


def run(args: argparse.Namespace) -> None:
    if missing := next((name for name in ("starlette", "uvicorn") if not importlib.util.find_spec(name)), None):
        raise InputError(f"reviewing needs the package {missing}; install it with pip install 'jaxbias[serve]'")
    from jaxbias.jobs.output.destination import Output
    from jaxbias.jobs.reviewing import OpenJob
    from jaxbias.review.serving import make_app
    from jaxbias.server.listening import http_server

    job, token = OpenJob(Output.existing(args.output), open_learner(args)), secrets.token_urlsafe(24)
    with _listen(args.port) as listener, contextlib.ExitStack() as stack:
        stack.callback(job.merge)
        job.catch_up()
        port = listener.getsockname()[1]
        server, address = http_server(make_app(job, port, token)), f"http://{_HOST}:{port}/{token}/"
        server.config.timeout_graceful_shutdown = 2  # a paused player leaves its request open
        for number in signal.SIGINT, signal.SIGTERM:  # either is the usual end, and no failure
            stack.callback(
                signal.signal, number, signal.signal(number, lambda *_: setattr(server, "should_exit", True))
            )
        logger.info("reviewing at %s until Ctrl-C", address)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])


def _listen(port: int | None) -> socket.socket:
    from jaxbias.server.listening import listen

    if port is None:
        with contextlib.suppress(InputError):
            return listen(_HOST, _USUAL_PORT, beyond_loopback=False)
    return listen(_HOST, port or 0, beyond_loopback=False)
