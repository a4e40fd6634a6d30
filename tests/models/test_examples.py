"""Runs what is in examples/ as a user would. The README's own command is a step of .ci/run."""

import os
import subprocess
import sys

import pytest

from tests.paths import ROOT


def run(*arguments, **variables):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def test_an_own_transducer_is_biased_inside_shard_map():
    assert run("examples/own_transducer.py", JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="2") == [
        "no list: ['ping selda', 'restart cubernetes']",
        "with the list: ['ping zelda', 'restart kubernetes']",
        "decode_batch: ['ping Zelda', 'restart Kubernetes']",
    ]


@pytest.mark.torch
@pytest.mark.download
def test_a_list_mends_the_logits_of_wav2vec2():
    assert run("examples/wav2vec2_logits.py")[:3] == [
        "no list:       KEITLAND MOVE THE GRAFFARNA ALERTS TO ZILIP AND MICHELL IS TESTING PIDANTIC ON HETSER",
        "with the list: Kaitlyn MOVE THE Grafana ALERTS TO Zulip AND MICHELL IS TESTING Pydantic ON Hetzner",
        " 0.02 s  KEITLAND -> Kaitlyn",
    ]
