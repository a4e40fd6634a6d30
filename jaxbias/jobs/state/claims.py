"""Keeps two runs of different work from using one output at once. The shares of one job run side by side.

Buckets have no locks, and those of a cluster's disks may not reach across hosts. So each run leaves a small file,
renews it while it lives, and looks for the others'. Whichever of two runs looks last is sure to see the other.
"""

import contextlib
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.state.store import VERSION

LIFE_SECONDS = 120.0  # how long the claim of a run that was killed on another host stands

_RENEW_SECONDS = 30.0
_TIE_SECONDS = 1.0  # the time that a later run gets to withdraw

_held: set[str] = set()


@contextlib.contextmanager
def claim(state: str, work: str, output: str) -> Iterator[None]:
    """Raises JobError if a run with other `work` has a claim in the folder `state`. `output` is for the message."""
    name, ended = f"{uuid.uuid4().hex}.json", threading.Event()
    folder = f"{state}/running"
    mine = {"version": VERSION, "work": work, "host": socket.gethostname(), "pid": os.getpid(), "since": time.time()}

    def write() -> None:
        storage.write(f"{folder}/{name}", [json.dumps(mine | {"until": time.time() + LIFE_SECONDS}).encode()])

    def renew() -> None:
        while not ended.wait(_RENEW_SECONDS):
            with contextlib.suppress(OSError):  # the job's own writes will report it
                write()

    def rivals() -> list[dict[str, Any]]:
        return [other for other in living(state) if other["work"] != work]

    def withdraw() -> None:
        _held.discard(name)
        with contextlib.suppress(OSError):
            storage.remove(f"{folder}/{name}")

    with contextlib.ExitStack() as stack:
        _held.add(name)
        stack.callback(withdraw)
        write()
        if (others := rivals()) and all(other["since"] > mine["since"] for other in others):
            time.sleep(_TIE_SECONDS)
            others = rivals()
        if others:
            raise in_use(output, others[0])
        (renewing := threading.Thread(target=renew, name="jaxbias_claim", daemon=True)).start()
        stack.callback(renewing.join)
        stack.callback(ended.set)
        yield


def living(state: str) -> Iterator[dict[str, Any]]:
    """The claims of the runs that are alive. The others are cleared away."""
    for name in (name for name in storage.versions(f"{state}/running") if name.endswith(".json")):
        with contextlib.suppress(FileNotFoundError, ValueError):  # it has just ended, or is being written
            if _lives(name, other := json.loads(storage.read(f"{state}/running/{name}"))):
                yield other
            else:
                storage.remove(f"{state}/running/{name}")


def in_use(output: str, rival: dict[str, Any]) -> JobError:
    return JobError(
        f"{output} is in use by a run with other inputs or settings (process {rival['pid']} on {rival['host']}); "
        "wait until it ends, or give another output. "
        f"If it was killed, this passes within {LIFE_SECONDS / 60:g} minutes"
    )


def _lives(name: str, claim: dict[str, Any]) -> bool:
    if claim["until"] < time.time():
        return False
    if claim["host"] != socket.gethostname():
        return True
    if claim["pid"] == os.getpid():  # a container gives each run the same number
        return name in _held
    with contextlib.suppress(PermissionError):  # it is another user's
        try:
            os.kill(claim["pid"], 0)
        except ProcessLookupError:
            return False
    return True
