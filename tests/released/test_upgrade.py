"""A stored job of each version opens whole, however its upgrade is interrupted."""

import itertools
import json
import shutil
import socket
import time
from pathlib import Path

import pytest

from jaxbias.cli import main
from jaxbias.engine import devices
from jaxbias.jobs.state.store import VERSION
from tests.jobs.jobs import PHRASES, contents, killed_after, read_rows, texts, transcribe
from tests.paths import DATA

FLAGS = "--vocab", "terms.txt", "--output-dir", "out", "--format", "txt,srt", "--keep-states"
RIGHT = ["play the kazoo", "Zachary went HOME", *PHRASES[2:]]


@pytest.fixture
def sample(calls, monkeypatch):
    monkeypatch.chdir(calls.parent)
    Path("terms.txt").write_text("kazoo\n")
    return lambda name: shutil.copytree(DATA / name, calls.parent, dirs_exist_ok=True)


def tree(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["corrected-job-v2", "corrected-job-v3"])
def test_a_job_resumes_with_its_corrections_and_its_kept_states(sample, name, searches, monkeypatch, capsys):
    sample(name)
    Path("calls/1.wav").rename("calls/1b.wav")
    assert transcribe("calls", *FLAGS) == 0
    said = capsys.readouterr().err
    assert "3 done before, 1 left" in said and "warning" not in said and len(searches) == 1
    assert texts(read_rows(Path("out/transcripts.jsonl"))) == RIGHT
    Path("terms.txt").write_text("Zack\n")
    monkeypatch.setattr(devices, "open_model", lambda *_: pytest.fail("the encoder was loaded"))
    assert transcribe("calls", *FLAGS) == 0
    assert [file.read_text() for file in sorted(Path("out").glob("*.txt"))] == [
        f"{text}\n" for text in ["play the casoo", *RIGHT[1:]]
    ]


@pytest.mark.parametrize("job", ["corrected-job-v2/out", "released-0.1/local"])
def test_an_upgrade_that_is_killed_at_any_write_ends_like_one_that_is_not(tmp_path, job):
    calm = shutil.copytree(DATA / job, tmp_path / "out")
    before, status, expected = contents(calm), main(["merge", str(calm)]), tree(calm)
    assert contents(calm)["transcripts.jsonl"] == before["transcripts.jsonl"]
    assert set(before.values()) <= set(expected.values())  # each file is in its place, or backed up
    assert {json.loads(file.read_text().split("\n")[0])["version"] for file in calm.glob(".*/*.jsonl")} == {VERSION}
    for changes in itertools.count():
        shutil.rmtree(calm)
        shutil.copytree(DATA / job, calm)
        with killed_after(changes) as outcome:
            main(["merge", str(calm)])
        assert main(["merge", str(calm)]) == status and tree(calm) == expected
        if not outcome.killed:
            break
    assert changes > 5


@pytest.mark.parametrize("damaged", ["plan.jsonl", "part-*"])
def test_a_damaged_job_that_is_started_again_keeps_its_corrections(sample, damaged):
    sample("corrected-job-v2")
    for file in Path("out/.jaxbias").glob("corrections-*"):  # as if it had been made here
        file.write_text(file.read_text().replace("/tmp/jaxbias-sample", str(Path.cwd())))
    min(Path("out/.jaxbias").glob(damaged)).write_text("")
    assert transcribe("calls", *FLAGS, "--overwrite") == 0
    assert texts(read_rows(Path("out/transcripts.jsonl"))) == RIGHT


def test_an_upgrade_removes_the_signatures_that_were_stored(sample):
    sample("corrected-job-v2")
    assert "secret" in Path("signed.jsonl").read_text()
    assert main(["merge", "signed.jsonl"]) == 0 and texts(read_rows(Path("signed.jsonl"))) == RIGHT[:1]
    assert b"secret" not in b"".join([Path("signed.jsonl").read_bytes(), *tree("signed.jsonl.parts").values()])


def test_a_job_is_not_upgraded_under_a_run_of_the_earlier_release(sample, capsys):
    sample("corrected-job-v2")
    claim = {"version": 2, "work": "a", "host": f"not-{socket.gethostname()}", "pid": 1, "until": time.time() + 60}
    Path("out/.jaxbias/running").mkdir(exist_ok=True)
    Path("out/.jaxbias/running/other.json").write_text(json.dumps(claim))
    before = tree("out")
    assert main(["merge", "out"]) == 2 and "is in use" in capsys.readouterr().err and tree("out") == before
