"""What was written against a release, or stored by one, keeps working."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxbias
from jaxbias.cli import main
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
    kept = re.findall(r"local/(\S+) is kept", capsys.readouterr().err)
    assert after == before and not searches and sorted(kept) == sorted(name for name in before if "html" in name)
    for name in kept:
        Path("local", name).unlink()
    assert transcribe(*local) == 0
    assert contents(Path("local")).keys() == before.keys() and "warning" not in capsys.readouterr().err
    shutil.copy("calls/2.wav", "calls/3.wav")
    assert transcribe(*local) == 0
    assert Path("local/3.wav.txt").read_text() == f"{RIGHT[2]}\n" and not Path("local/_elsewhere").exists()


def test_what_was_changed_by_hand_since_is_kept(local, capsys):
    changes = {
        "0.wav.txt": ("kazoo", "Kazoo"),
        "0.wav.srt": ("kazoo", "kazoo!"),
        "1.wav.srt": (",240 -->", ",200 -->"),
        "2.wav.srt": ("open the", "open\nthe"),
        "2.wav.html": ("<style>", "<style>p { color: red }"),
        "3.wav.html": ("<p dir", '<p style="color: red" dir'),
        "0.wav.html": (">play ", ">Play "),
        "1.wav.html": ("</header>", "<p>A note</p>\n</header>"),
        "index.html": ("</table>\n</main>", "</table>\nChecked\n</main>"),
        "transcripts.jsonl": ('"calls/1.wav",', '"calls/1.wav", "checked": true,'),
    }
    for name, change in changes.items():
        Path("local", name).write_text(Path("local", name).read_text("utf-8").replace(*change), "utf-8")
    before = contents(Path("local"))
    assert transcribe(*local[:-1], "txt,vtt", "--cue-width", 10) == 0
    after = contents(Path("local"))
    assert all(after[name] == before[name] for name in changes) and after["3.wav.srt"] != before["3.wav.srt"]
    assert capsys.readouterr().err.count("is kept") == len(changes)


@pytest.mark.parametrize("change", [lambda rows: rows[1:], lambda rows: rows[::-1]], ids=["deleted", "sorted"])
def test_rows_that_were_deleted_or_sorted_stay_so(local, change):
    rows = Path("local/transcripts.jsonl")
    rows.write_text(changed := "".join(change(rows.read_text().splitlines(keepends=True))))
    assert transcribe(*local) == 0 and rows.read_text() == changed


@pytest.mark.parametrize("listed", ["kazoo\nZach\n", "kazoo\nC#\nZack\n"])
def test_a_half_finished_job_takes_no_other_list(stored, listed, capsys):
    Path("terms.txt").write_text(listed)
    assert transcribe("s3://bucket/released", "--vocab", "terms.txt", "-o", "half.jsonl") == 2
    assert "compile it with that release" in capsys.readouterr().err and not Path("half.jsonl").exists()


def test_a_job_with_a_misread_list_and_a_careless_manifest_opens(calls, tmp_path, monkeypatch, searches, capsys):
    monkeypatch.chdir(shutil.copytree(DATA / "released-0.1-misread", tmp_path, dirs_exist_ok=True))
    command = "in.jsonl", "--output-dir", "out", "--channels", "split"
    assert transcribe(*command, "--vocab", "bullets.txt", "--vocab", "sheet.csv") == 2
    assert main(["merge", "out"]) == 0 and "NaN" not in Path("out/transcripts.jsonl").read_text()
    as_read = ["- kazoo", "- Zack", "- AT&T", "Windoh"]
    jaxbias.compile_vocabulary(as_read, jaxbias.load_tokenizer(TINY_MODEL)).save("old.npz")
    assert transcribe(*command, "--vocab", "old.npz") == 0
    assert "2 done before, 0 left" in capsys.readouterr().err and not searches
