"""What the tests of jobs share: recordings that the tiny model can read, and ways to run the command."""

import contextlib
import json
import os
import subprocess
import sys
import types

import pytest

from jaxbias.cli import main
from jaxbias.io import storage
from jaxbias.jobs.output.destination import Output
from support.audio_files import write_audio
from support.tones import speak
from tests.paths import ROOT, TINY_MODEL

# Of like length and in one size of batch, so that few programs are compiled.
PHRASES = ["play the kazoo", "zack went home", "open the window", "bring more water"]
TINY = ["--model", TINY_MODEL, "--dtype", "float32", "--batch-size", 1]
FORMATS = ["--format", "txt,srt,html"]


def record(path, text):
    return write_audio(path, speak(text))


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def texts(rows):
    return [row.get("pred_text") for row in rows]


def committed(out):
    """The key of each stored result, as often as it is stored."""
    store = Output(str(out)).store
    headers = [header for _, header in store.headers(store.parts())]
    fresh = [header for header in headers if header["results"] or header["failed"]]  # the others only note new dates
    return [key for header in fresh for key in [*header["done"], *header["failed"]]]


def transcribe(*args):
    """Runs the command in this process, where compiled programs outlive it."""
    return main(["transcribe", *map(str, [*TINY, *args])])


def start(*args, cache, env=(), **options):
    """Starts the command as a process, which keeps compiled programs in `cache`."""
    env = os.environ | {"XDG_CACHE_HOME": str(cache), "JAX_ENABLE_COMPILATION_CACHE": "true"} | dict(env)
    command = [sys.executable, "-m", "jaxbias", "transcribe", *map(str, [*TINY, *args])]
    return subprocess.Popen(command, env=env, cwd=ROOT, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    """The exit status and the messages of a started command."""
    try:
        messages = process.communicate(timeout=300)[1]
    finally:
        process.kill()
    assert "Traceback" not in messages, messages
    return process.returncode, messages


def rerun(*args, inputs="calls"):
    """Runs the command of the `project` fixture again, with further flags."""
    return transcribe(inputs, "--vocab", "terms.txt", "--output-dir", "out", *FORMATS, *args)


def contents(folder):
    """The files of an output folder, without the job's state."""
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(changes):
    """Ends the block once so many files have been written or removed, and lets no cleaning up change any more."""
    outcome = types.SimpleNamespace(killed=False, left=changes)

    def counted(change):
        def call(path, *args):
            if "/running/" not in path:  # a claim lapses with its process
                if not outcome.left:
                    outcome.killed = True
                    raise Killed
                outcome.left -= 1
            return change(path, *args)

        return call

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        for name in "write", "remove":
            patch.setattr(storage, name, counted(getattr(storage, name)))
        yield outcome
