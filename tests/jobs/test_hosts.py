"""Hosts of a TPU pod, with made-up device files and no TPU."""

import os
from unittest import mock

import jax
import pytest

from jaxbias.jobs.inputs import hosts

V4, V6E, TPU7X = "0x005e", "0x006f", "0x0076"


def settings(root, kind, files, **given):
    """The variables after `stand_alone`, on a host with so many device files."""
    for number in range(files):
        device, file = root / f"sys/bus/pci/devices/{number}", "accel" if kind == V4 else "vfio/"
        for path, text in {
            device / "vendor": "0x1ae0",
            device / "device": kind,
            root / f"dev/{file}{number}": "",
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
    with mock.patch.dict(os.environ, given, clear=True):
        hosts.stand_alone(root)
        return dict(os.environ)


@pytest.mark.parametrize(
    ("kind", "files", "given", "bounds"),
    [
        (V4, 4, {}, "2,2,1"),
        (V6E, 8, {}, "2,4,1"),
        (TPU7X, 8, {"TPU_HOST_BOUNDS": "2,2,4"}, "2,2,1"),
        (TPU7X, 2, {}, "1,1,1"),
        (V6E, 8, {"TPU_VISIBLE_CHIPS": "2,3"}, "1,2,1"),
    ],
)
def test_a_host_becomes_a_slice_of_its_own_chips(tmp_path, kind, files, given, bounds):
    found = settings(tmp_path, kind, files, **given)
    assert found["TPU_CHIPS_PER_PROCESS_BOUNDS"] == found["TPU_CHIPS_PER_HOST_BOUNDS"] == bounds
    assert (found["TPU_PROCESS_BOUNDS"], found["TPU_HOST_BOUNDS"], found["CLOUD_TPU_TASK_ID"]) == (
        "1,1,1",
        "1,1,1",
        "0",
    )


@pytest.mark.parametrize(("files", "given"), [(0, {}), (4, {"TPU_PROCESS_BOUNDS": "2,1,1"})])
def test_nothing_is_set_without_chips_or_against_the_users_choice(tmp_path, files, given):
    assert settings(tmp_path, V4, files, **given) == given


def test_a_given_number_outranks_that_of_the_slice(monkeypatch):
    monkeypatch.setattr(jax, "distributed", mock.Mock())
    monkeypatch.setattr(jax, "config", mock.Mock(values=jax.config.values))
    monkeypatch.setattr(jax, "process_index", lambda: 3)
    monkeypatch.setattr(jax, "process_count", lambda: 4)
    assert hosts._ask_cluster("127.0.0.1:1", hosts.Host(1, 4))[0] == (1, 4)
    assert hosts._ask_cluster(None, None)[0] == (3, 4)
