"""A job replaces only what it wrote itself, and no two jobs share an output."""

import errno
import json
import os
import socket
import subprocess
import sys
import time

import pytest

from jaxbias.cli import main
from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs import running, stored
from jaxbias.jobs.output.ledger import Ledger
from jaxbias.jobs.state.claims import claim
from tests.jobs.jobs import contents, killed_after, read_rows, rerun, transcribe, write_rows

OWN = ["0.wav.txt", "0.wav.srt", "0.wav.html", "transcripts.jsonl", "index.html"]


def test_changed_files_are_kept_until_they_are_deleted(project, capsys, searches):
    before = contents(out := project / "out")
    for name in OWN:
        (out / name).write_bytes(before[name].replace(b"kazoo", b"Kazoo"))
    changed = contents(out)
    assert rerun("--format", "txt,srt,html,vtt") == 0
    said = capsys.readouterr().err
    assert all(f"{out / name} is kept" in said for name in OWN) and said.count("is kept") == len(OWN)
    assert main(["merge", "out"]) == 0
    assert "wrote" not in capsys.readouterr().err.replace("did not write", "")
    assert not searches and rerun("--overwrite") == 0
    searches.clear()
    assert changed.items() < contents(out).items() and (out / "0.wav.vtt").exists()
    for name in OWN:
        (out / name).unlink()
    assert rerun() == 0
    assert before.items() < contents(out).items() and not searches


def test_files_keep_their_permissions_however_they_are_rewritten(project):
    files = [file for file in project.glob("out/**/*") if file.is_file() and not file.name.startswith("part-")]
    for file in files:
        file.chmod(0o600)
    before = contents(project / "out")
    (project / "calls/0.wav").write_bytes((project / "calls/3.wav").read_bytes())
    assert rerun("--paragraphs") == 0
    assert all(contents(project / "out")[name] != before[name] for name in OWN)
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def test_a_change_of_style_that_was_killed_is_undone_by_the_old_command(project):
    before, rttm = contents(project / "out"), project / "0.rttm"
    rttm.write_text("SPEAKER 0 1 0 3 <NA> <NA> Ann <NA> <NA>\n")
    assert rerun() == 0
    with killed_after(3):  # the plan, a ledger and one file
        rerun("--speakers", rttm)
    assert contents(project / "out") != before
    assert rerun() == 0 and contents(project / "out") == before


def test_a_first_run_keeps_what_the_folder_holds_even_with_overwrite(calls, tmp_path, capsys):
    (out := tmp_path / "site").mkdir()
    for name in "index.html", "0.wav.txt":
        (out / name).write_text("mine")
    assert transcribe(calls / "0.wav", "--output-dir", out, "--format", "txt,html", "--overwrite") == 0
    assert (out / "index.html").read_text() == (out / "0.wav.txt").read_text() == "mine"
    assert capsys.readouterr().err.count("is kept") == 2 and (out / "0.wav.html").exists()


def test_a_kill_between_the_ledger_and_the_file_leaves_the_file_the_job_s_own(tmp_path, monkeypatch):
    def write(content):
        Ledger.read(str(tmp_path), "a").write({"txt": (str(tmp_path / "a.txt"), content)})

    write(b"first")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(
            storage, "write", lambda path, *a, w=storage.write: sys.exit() if "a.txt" in path else w(path, *a)
        )
        write(b"second")
    write(b"third")
    assert (tmp_path / "a.txt").read_bytes() == b"third"


@pytest.mark.parametrize("name", ["0.wav", "new.MP3", "take"])
def test_overwrite_never_replaces_a_recording(calls, name, capsys):
    (calls / "take").write_bytes((calls / "0.wav").read_bytes())
    before = contents(calls)
    assert transcribe(calls, "-o", calls / name, "--overwrite") == 2
    assert name in capsys.readouterr().err and contents(calls) == before


def test_a_run_with_other_inputs_is_refused_and_another_share_is_not(calls, tmp_path, monkeypatch, capsys):
    out, run_job, meanwhile = tmp_path / "out.jsonl", running.run_job, []

    def interrupted(*args):
        monkeypatch.setattr(running, "run_job", run_job)
        meanwhile.append(transcribe(calls / "0.wav", "-o", out))
        meanwhile.append(transcribe(calls / "0.wav", "-o", out, "--overwrite"))
        meanwhile.append(transcribe(calls, "-o", out, "--shard", "1/2"))
        return run_job(*args)

    monkeypatch.setattr(running, "run_job", interrupted)
    assert transcribe(calls, "-o", out, "--shard", "0/2") == 0
    assert meanwhile == [2, 2, 0] and "is in use by a run with other inputs" in capsys.readouterr().err
    assert main(["merge", str(out)]) == 0 and len(read_rows(out)) == 4
    assert transcribe(calls / "0.wav", "-o", out) == 0


@pytest.mark.parametrize(
    ("host", "seconds", "stands"), [("another", 60, True), ("another", -1, False), (socket.gethostname(), 60, False)]
)
def test_a_killed_run_s_claim_lapses_and_on_its_own_host_at_once(tmp_path, host, seconds, stands):
    with subprocess.Popen(["true"]) as ended:
        pass
    left = {"version": 2, "work": "a", "host": host, "pid": ended.pid, "since": 0, "until": time.time() + seconds}
    storage.write(f"{tmp_path}/running/left.json", [json.dumps(left).encode()])
    try:
        with claim(str(tmp_path), "b", "out"):
            refused = False
    except JobError:
        refused = True
    assert refused == stands and os.listdir(tmp_path / "running") == ["left.json"] * stands  # noqa: PTH208


def test_a_failed_write_names_its_file(project, monkeypatch, capsys):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(stored.tempfile, "TemporaryFile", full)
        assert main(["merge", "out"]) == 1
    assert f"cannot write {project}/out/transcripts.jsonl (No space left" in capsys.readouterr().err
    (project / "out/1.wav.vtt").mkdir()
    assert rerun("--format", "vtt") == 1
    assert f"cannot write {project}/out/1.wav.vtt (Is a directory" in capsys.readouterr().err
    monkeypatch.setattr(running.tqdm, "write", lambda text, end="\n", file=None: full())
    assert transcribe("calls/0.wav") == 1
    assert "cannot write the standard output (No space left" in capsys.readouterr().err


def test_any_manifest_gives_valid_json_and_pages(project):
    line = '{"Audio_Filepath": "calls/0.wav", "offset": "0.125", "snr": NaN, "peak": 1e999, "review": "yes"}'
    (project / "in.jsonl").write_text(line)
    assert rerun("--format", "json,html", inputs="in.jsonl") == 0
    for name in "transcripts.jsonl", "0.wav.0.125s.json":
        row = json.loads((project / "out" / name).read_text(), parse_constant=pytest.fail)
        assert (row["snr"], row["peak"], row["offset"], row["review"]) == (None, "1e999", "0.125", "yes")
    assert "calls/0.wav" in (project / "out/index.html").read_text()


def test_a_row_s_own_language_reaches_the_engine_and_stays_as_typed(project, searches):
    write_rows(project / "in.jsonl", [{"audio_filepath": "calls/2.wav", "language": "de-AT"}])
    assert rerun(inputs="in.jsonl") == 0
    assert [request.options.language for [request] in searches] == ["de"]
    assert (project / "out/transcripts.jsonl").read_text().count('"language"') == 1
    assert read_rows(project / "out/transcripts.jsonl")[0]["language"] == "de-AT"
