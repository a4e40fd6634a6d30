import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

from benchmarks.idle import covered, idle_share
from tests.paths import ROOT


def test_time_is_counted_once_and_only_while_watching():
    assert covered([(30, 50), (0, 12), (14, 20), (15, 16), (18, 22), (60, 70)], 10, 40) == 2 + 8 + 10


def test_the_profiler_tells_work_from_rest():
    square, matrix = jax.jit(lambda x: x @ x), np.eye(256, dtype=np.float32)
    square(matrix).block_until_ready()
    assert idle_share(0.05) == 1
    with ThreadPoolExecutor(1) as thread:
        idle = thread.submit(idle_share, 0.5)
        while not idle.done():
            square(matrix).block_until_ready()
    assert 0 < idle.result() < 1


@pytest.mark.slow
def test_a_whole_job_is_timed():
    command = [sys.executable, "-m", "benchmarks.accelerator", "--tiny", "--hours=0.01", "--beams=4"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert re.search(r"2 files, 60 s\nbeam 4: .* s of audio a second; .* idle for \d+%", run.stdout)
