"""How a long command treats its own process."""

import contextlib
import gc
import signal
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Rows, modules and tables live as long as the command, and the cycle collector would walk them again and again."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


@contextlib.contextmanager
def terminable() -> Iterator[None]:
    """Makes SIGTERM unwind as Ctrl-C does, so that finished rows are committed."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
