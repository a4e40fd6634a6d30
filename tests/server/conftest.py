import contextlib
import dataclasses
import os
import signal
import threading

import anyio
import pytest

from jaxbias.audio.activity import Loudness
from jaxbias.engine import devices, engine, reading
from jaxbias.server import dispatcher
from jaxbias.server.realtime import session
from support.serving import TINY, serving, until
from tests.jobs.jobs import record

LONG_TEXT = "play the kazoo and then open the window for zack " * 8  # 63 s, which is about twelve windows
ORIGINS = ["--allow-origin", "HTTPS://Notes.example:443/", "--allow-origin", "app://obsidian.md"]
LIMITS = ["--max-megabytes", 12, "--max-minutes", 4, "--max-terms", 20, "--max-requests", 6, "--max-sessions", 4]


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "terms.txt").write_text("kazoo\n")
    return folder


@pytest.fixture(scope="package")
def clip(folder):
    return record(folder / "clip.wav", "zack has a kazoo")


@pytest.fixture(scope="package")
def long(folder):
    return record(folder / "long.wav", LONG_TEXT)


@pytest.fixture(scope="package")
def served(folder, tiny):
    """A ready server whose list holds "kazoo". A file that begins with "crash" ends its reader.

    It and `jaxbias transcribe` get a model with short windows of one length, so that little is compiled.
    """
    model = dataclasses.replace(tiny, max_seconds=7.68, padded_length=lambda _: 122880)
    told, warm_up = threading.Event(), dispatcher.Dispatcher.warm_up

    async def warm_up_when_told(*args):
        await anyio.to_thread.run_sync(told.wait, 300)
        await warm_up(*args)

    class Fragile(reading.Reader):
        def read(self, row):
            with open(row.path, "rb") as file:  # noqa: PTH123
                if file.read(5) == b"crash":
                    os.kill(os.getpid(), signal.SIGKILL)
            return super().read(row)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatcher, "Reader", Fragile)
        patch.setattr(session, "voice_detector", Loudness)  # Tones are no voice.
        patch.setattr(dispatcher, "_LONG_RECORDINGS", 2)
        patch.setattr(devices, "open_model", lambda *_: model)
        patch.setattr(dispatcher.Dispatcher, "warm_up", warm_up_when_told)
        with serving(*TINY, "--vocab", folder / "terms.txt", *LIMITS, *ORIGINS) as served:
            served.first_health = served.get("/health")
            told.set()
            until(served.is_ready)
            yield served


class Gate:
    """Holds up the batches that `stops` picks by their requests, until it is opened."""

    def __init__(self):
        self.stops, self.opened = lambda requests: True, threading.Event()
        self.held, self.passed, self.futures = [], [], []


@pytest.fixture
def gate(served, monkeypatch):
    gate, run_batch, submit = Gate(), engine.run_batch, engine.Engine.submit

    def gated(batch, requests, *args):
        if gate.stops(requests) and not gate.opened.is_set():
            gate.held.append(requests)
            gate.opened.wait(300)
        gate.passed.append(requests)
        return run_batch(batch, requests, *args)

    def noted(*args, **options):
        gate.futures.append(future := submit(*args, **options))
        return future

    monkeypatch.setattr(engine, "run_batch", gated)
    monkeypatch.setattr(engine.Engine, "submit", noted)
    with contextlib.ExitStack() as after:
        after.callback(until, lambda: served.metric("requests_under_way") == 0)
        after.callback(gate.opened.set)
        yield gate
