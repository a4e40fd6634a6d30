"""The command as real processes: killed, signalled, out of room, and on several devices and hosts.

Each start takes seconds, so a job is killed once, and only one on disk is stopped in the other ways too.
JAXBIAS_TEST_KILLS=20 kills both that often, and stops both in every way. What a signal keeps is tested in
test_signals.py, where its moment can be chosen.
"""

import json
import os
import random
import resource
import signal
import socket
import time
from pathlib import Path

import pytest

from jaxbias.cli import main
from jaxbias.io import storage
from jaxbias.jobs.inputs.gathering import gather, share
from jaxbias.jobs.output.destination import Output
from tests.jobs.jobs import PHRASES, committed, finish, read_rows, start, transcribe, write_rows

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("JAXBIAS_TEST_KILLS", "1"))
STRETCH = 100  # the rows that each run may add


def many(calls, count, seconds=None):
    """A manifest of `count` files, which are the four calls again and again, and the rows of an undisturbed run."""
    transcribe(calls, "-o", calls.parent / "calm.jsonl")
    calm = read_rows(calls.parent / "calm.jsonl")
    names = [f"copy{number}.wav" for number in range(count)]
    for number, name in enumerate(names):
        (calls.parent / name).hardlink_to(calls / f"{number % len(PHRASES)}.wav")
    given = [{"audio_filepath": name, "duration": seconds} for name in names]
    expected = [calm[number % len(PHRASES)] | row for number, row in enumerate(given)]
    return write_rows(calls.parent / "in.jsonl", given), expected


def barred(paths):
    """Puts pipes, which no run gets past however fast it is, in place of `paths`. Each step gives one its file back."""
    for path in paths:
        path.rename(path.with_suffix(".aside"))
        os.mkfifo(path)
    return (path.with_suffix(".aside").replace(path) for path in paths)


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, finish(process)
        time.sleep(0.05)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("remote", [False, True], ids=["disk", "s3"])
def test_however_a_job_is_stopped_a_rerun_ends_with_every_row_once(calls, cache, request, remote):
    if remote:
        request.getfixturevalue("s3")
    out = "s3://bucket/stopped.jsonl" if remote else str(calls.parent / "out.jsonl")
    signals = [signal.SIGTERM, signal.SIGINT] if KILLS > 1 or not remote else []
    manifest, expected = many(calls, STRETCH * (KILLS + len(signals) + 2))
    opened = barred([calls.parent / row["audio_filepath"] for row in expected[::STRETCH]])
    args = [manifest, "-o", out, "--workers", 1]
    parts, chance, lifetime = Output(out).store.parts, random.Random(remote), 0.0
    for turn, number in enumerate(signals + [signal.SIGKILL] * KILLS):
        next(opened)
        before, started = len(parts()), time.monotonic()
        process = start(*args, cache=cache, process_group=0)
        if turn % 2 and number == signal.SIGKILL:  # at any moment of its start
            time.sleep(chance.uniform(0, lifetime))
        else:
            wait_for(lambda before=before: len(parts()) > before, process)
            lifetime = time.monotonic() - started
            time.sleep(chance.uniform(0, 0.6))
        os.killpg(process.pid, number)
        assert finish(process)[0] == (-number if number == signal.SIGKILL else 128 + number)

    if signals:
        next(opened)
        process = start(*args, cache=cache)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200, 200))  # the kernel refuses to write more
        status, messages = finish(process)
        assert status == 1 and "cannot write" in messages

    assert 0 < len(committed(out)) < len(expected)
    list(opened)
    assert transcribe(manifest, "-o", out) == 0
    assert [json.loads(line) for line in storage.read(out).splitlines()] == expected
    assert len(committed(out)) == len(expected)


def test_eight_devices_give_the_text_of_one(calls, cache, tmp_path, terms):
    given = [
        {"audio_filepath": f"{row % 4}.wav", "offset": row / 1000, "terms": ["Zack"][: row % 3]} for row in range(11)
    ]
    args = [write_rows(calls / "in.jsonl", given), "--vocab", terms]
    eight = {"XLA_FLAGS": "--xla_force_host_platform_device_count=8", "JAX_LOG_COMPILES": "1"}
    process = start(*args, "-o", tmp_path / "eight.jsonl", cache=cache, env=eight)
    assert transcribe(*args, "-o", tmp_path / "one.jsonl") == 0
    status, messages = finish(process)
    assert status == 0 and "float32[8," in messages
    one, eight = ([row["pred_text"] for row in read_rows(tmp_path / f"{name}.jsonl")] for name in ("one", "eight"))
    assert one == eight and {"play the kazoo", "Zack went home", "sacc went home"} < set(one)


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "early"])
def test_a_host_finishes_its_share_whatever_becomes_of_host_0(calls, cache, killed):
    out, (manifest, expected) = calls.parent / "out.jsonl", many(calls, 40, seconds=100)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    args = [manifest, "-o", out, "--distributed", "--coordinator", address, "--shard"]
    env = {"JAX_COORDINATOR_BIND_ADDRESS": address, "JAX_PLATFORMS": "cpu"}
    rows = gather([manifest]).rows
    opened = barred([Path(rows[place].path) for place in share(rows, 0, 2)] if killed else [])
    first, second = (start(*args, f"{host}/2", cache=cache, env=env) for host in (0, 1))
    try:
        wait_for(Output(str(out)).store.has_plan, first)
        second.send_signal(signal.SIGSTOP)  # so that it does its work after host 0 has gone
        if killed:
            first.kill()
        assert finish(first)[0] == (-signal.SIGKILL if killed else 0)
        second.send_signal(signal.SIGCONT)
        status, messages = finish(second)
        assert status == 0 and f"{socket.gethostname()} does share 1/2" in messages
    finally:
        first.kill()
        second.kill()
    assert main(["merge", str(out)]) == killed
    assert sum("pred_text" in row for row in read_rows(out)) == (20 if killed else 40)
    list(opened)
    assert transcribe(manifest, "-o", out) == 0
    assert read_rows(out) == expected and len(committed(out)) == 40
    assert list(cache.glob("jaxbias/*/*-cache"))
