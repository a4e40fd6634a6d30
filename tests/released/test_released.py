"""What was written against a release, or stored by one, keeps working."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxbias
from support.tones import speak
from tests.jobs.jobs import PHRASES, contents, read_rows, record, texts, transcribe
from tests.paths import DATA, ROOT, TINY_MODEL

RIGHT = ["play the kazoo", "Zack went home", *PHRASES[2:]]


@pytest.fixture
def stored(s3, tmp_path, monkeypatch):
    """The stored files as the working directory, and their recordings in the bucket."""
    for number, phrase in enumerate(PHRASES):
        s3.upload_file(str(record(tmp_path / "calls" / f"{number}.wav", phrase)), "bucket", f"released/{number}.wav")
    monkeypatch.chdir(shutil.copytree(DATA / "released-0.1", tmp_path, dirs_exist_ok=True))


def test_a_program_with_every_released_name_and_flag(tmp_path):
    command = [sys.executable, str(Path(__file__).with_name("program.py")), str(ROOT)]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=900)
    assert ended.stdout == "all is well\n", ended.stderr


@pytest.mark.parametrize("name", ["tables.npz", "progressive.npz"])
def test_stored_tables_decode(name):
    model, tables = jaxbias.load_model(TINY_MODEL), jaxbias.VocabTables.load(DATA / "released-0.1" / name)
    assert jaxbias.decode_batch(model.encode([speak(PHRASES[0])]), tables)[0].text == RIGHT[0]


def test_a_finished_job_gains_a_format_without_decoding(stored, capsys):
    before = read_rows(Path("finished/transcripts.jsonl"))
    flags = "--vocab", "terms.txt", "--output-dir", "finished", "--format", "txt,srt,html,vtt"
    assert transcribe("s3://bucket/released", *flags) == 0
    assert "4 done before, 0 left" in capsys.readouterr().err
    assert read_rows(Path("finished/transcripts.jsonl")) == before
    assert RIGHT[1] in Path("finished/1.wav.vtt").read_text()


def test_a_half_finished_job_does_the_rest(stored, capsys):
    assert transcribe("s3://bucket/released", "--vocab", "tables.npz", "-o", "half.jsonl") == 0
    assert "2 done before, 2 left" in capsys.readouterr().err
    assert texts(read_rows(Path("half.jsonl"))) == RIGHT


@pytest.fixture
def local(calls, tmp_path, monkeypatch):
    """The job that was made in /project, and the flags of its command."""
    monkeypatch.chdir(shutil.copytree(DATA / "released-0.1", tmp_path, dirs_exist_ok=True))
    return "calls", "--vocab", "terms.txt", "--output-dir", "local", "--format", "txt,srt,html"


def test_a_job_resumes_in_another_folder_and_from_then_on_notices_a_change(local, searches, capsys):
    before = contents(Path("local"))
    assert transcribe(*local, "--paragraphs") == 0
    after = contents(Path("local"))
    assert "warning" not in capsys.readouterr().err and not searches
    assert {name for name in after if after[name] != before[name]} == {name for name in before if "html" in name}
    shutil.copy("calls/2.wav", "calls/3.wav")
    assert transcribe(*local) == 0
    assert Path("local/3.wav.txt").read_text() == f"{RIGHT[2]}\n" and not Path("local/_elsewhere").exists()


def test_what_was_changed_by_hand_since_is_kept(local, capsys):
    changes = {
        "0.wav.txt": ("kazoo", "Kazoo"),
        "0.wav.srt": ("kazoo", "kazoo!"),
        "1.wav.srt": (",240 -->", ",200 -->"),
        "0.wav.html": (">play ", ">Play "),
        "1.wav.html": ("</header>", "<p>A note</p>\n</header>"),
        "index.html": ("</table>\n</main>", "</table>\nChecked\n</main>"),
        "transcripts.jsonl": ('"calls/1.wav",', '"calls/1.wav", "checked": true,'),
    }
    for name, change in changes.items():
        Path("local", name).write_text(Path("local", name).read_text("utf-8").replace(*change), "utf-8")
    before = contents(Path("local"))
    assert transcribe(*local[:-1], "txt,vtt") == 0
    after = contents(Path("local"))
    assert all(after[name] == before[name] for name in changes) and after["2.wav.html"] != before["2.wav.html"]
    assert capsys.readouterr().err.count("is kept") == len(changes)


@pytest.mark.parametrize(
    ("listed", "status"), [("kazoo\nC#\nZack\n", 0), ("kazoo\nZack\nwindow\n", 2), ("kazoo\nC#\n", 2)]
)
def test_a_term_that_was_skipped_does_not_stop_a_job_but_a_new_one_does(local, searches, listed, status):
    Path("terms.txt").write_text(listed)
    assert [transcribe(*local), transcribe(*local)] == [status, status] and not searches


def test_a_job_with_a_misread_list_and_a_careless_manifest_resumes(calls, tmp_path, monkeypatch, searches, capsys):
    monkeypatch.chdir(shutil.copytree(DATA / "released-0.1-misread", tmp_path, dirs_exist_ok=True))
    command = "in.jsonl", "--vocab", "bullets.txt", "--vocab", "sheet.csv", "--output-dir", "out", "--channels", "split"
    assert transcribe(*command, "--format", "txt,json,srt,vtt,html") == 0
    assert "is kept" not in capsys.readouterr().err and not searches
    assert "NaN" not in Path("out/transcripts.jsonl").read_text() + Path("out/0.wav.json").read_text()
