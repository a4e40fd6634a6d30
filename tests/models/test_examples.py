"""Runs what is in examples/ as a user would."""

import json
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


@pytest.mark.download
def test_the_list_mends_the_clip():
    command = "-m jaxbias transcribe examples/standup.flac --vocab examples/terms.txt --dtype float32 --format json"
    row = json.loads("".join(run(*command.split())))
    assert row["plain_text"] == "Kitlin moved the Grafarna alerts to Zulip, and Mikkel is testing Pydantic on Hetzner."
    assert row["pred_text"] == "Kaitlyn moved the Grafana alerts to Zulip, and Mikkel is testing Pydantic on Hetzner."
