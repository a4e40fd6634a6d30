import subprocess
import sys

from tests.paths import ROOT

# A fresh interpreter, because what goes wrong here does so for the first worker of a process alone.
SIGNALLED = """
import os, signal
from jaxbias.engine.workers import Worker

signal.signal(signal.SIGINT, signal.default_int_handler)
for worker in Worker(), Worker():
    process = worker.call(os.getpid)
    for number in signal.SIGINT, signal.SIGTERM:
        os.kill(process, number)
        print(worker.call(os.getpid) == process)
    worker.close()
"""


def test_every_worker_leaves_ctrl_c_and_sigterm_to_its_parent():
    done = subprocess.run([sys.executable, "-c", SIGNALLED], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == (["True"] * 4, "")
