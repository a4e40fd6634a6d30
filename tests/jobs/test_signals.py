"""Ctrl-C and SIGTERM, raised at chosen points of a job."""

import math
import os
import signal
import threading

import pytest

from jaxbias.jobs import job
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.jobs.state.store import Store
from tests.jobs.jobs import PHRASES, committed, transcribe

pytestmark = pytest.mark.usefixtures("ctrl_c")

either_signal = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])


def status_of(*args):
    try:
        return transcribe(*args)
    except SystemExit as exit:
        return exit.code


@pytest.fixture
def after_commit(monkeypatch):
    """Has a function called just after the first part is written, with one row in it and the others waiting."""

    def arrange(function):
        put, commit = Pipeline._put, Store.commit
        first, writing, ended = threading.Lock(), threading.Event(), threading.Semaphore(0)

        def put_in_turn(pipeline, into, item):
            is_result = into is pipeline._results
            assert not is_result or first.acquire(blocking=False) or writing.wait(200)
            put(pipeline, into, item)
            if is_result:
                ended.release(len(item))

        def commit_slowly(*args):
            commit(*args)
            if not writing.is_set():
                writing.set()
                assert all(ended.acquire(timeout=200) for _ in PHRASES)
                function()

        monkeypatch.setattr(job, "_FIRST_PAUSE", 0.0)
        monkeypatch.setattr(Pipeline, "_put", put_in_turn)
        monkeypatch.setattr(Store, "commit", commit_slowly)

    return arrange


@either_signal
def test_a_signal_stops_the_work_and_keeps_what_waited_for_a_commit(calls, tmp_path, monkeypatch, number):
    add = job.Job.add

    def add_and_signal(self, results):
        add(self, results)
        if results:
            signal.raise_signal(number)

    (calls / "1.wav").unlink()
    os.mkfifo(calls / "1.wav")  # a job that went on would give this up in the end, and do the rest
    monkeypatch.setattr(job, "_FIRST_PAUSE", math.inf)
    monkeypatch.setattr(job.Job, "add", add_and_signal)
    assert status_of(calls, "-o", tmp_path / "out.jsonl", "--workers", 1, "--read-timeout", 30) == 128 + number
    assert len(committed(tmp_path / "out.jsonl")) == 1


@either_signal
def test_a_signal_during_a_commit_neither_repeats_nor_loses_a_row(calls, tmp_path, after_commit, number):
    after_commit(lambda: signal.raise_signal(number))
    assert status_of(calls, "-o", tmp_path / "out.jsonl") == 128 + number
    keys = committed(tmp_path / "out.jsonl")
    assert len(keys) == len(set(keys)) == len(PHRASES)


@either_signal
def test_a_signal_counts_even_where_python_swallows_exceptions(calls, tmp_path, after_commit, number):
    class Signalling:
        def __del__(self):
            signal.raise_signal(number)

    after_commit(Signalling)
    assert status_of(calls, "-o", tmp_path / "out.jsonl") == 128 + number


def test_a_signal_counts_even_if_the_job_fails_at_the_same_time(calls, tmp_path, after_commit):
    after_commit(lambda: (signal.raise_signal(signal.SIGTERM), open(tmp_path)))  # noqa: PTH123, SIM115
    assert status_of(calls, "-o", tmp_path / "out.jsonl") == 143


def test_a_second_ctrl_c_breaks_into_a_commit(calls, tmp_path, after_commit):
    survived = []

    def press_twice():
        for press in 1, 2:
            signal.raise_signal(signal.SIGINT)
            survived.append(press)

    after_commit(press_twice)
    assert (status_of(calls, "-o", tmp_path / "out.jsonl"), survived) == (130, [1])
    assert len(committed(tmp_path / "out.jsonl")) == 1  # it is not begun again


def test_an_ignored_ctrl_c_stays_ignored(calls, tmp_path, after_commit):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    handlers = []
    after_commit(lambda: handlers.append(signal.getsignal(signal.SIGINT)))
    assert (status_of(calls, "-o", tmp_path / "out.jsonl"), handlers) == (0, [signal.SIG_IGN])
