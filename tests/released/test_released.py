"""What was written against a release, or stored by one, keeps working."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxbias
from tests.jobs.jobs import PHRASES, read_rows, record, texts, transcribe
from tests.paths import DATA, ROOT, TINY_MODEL
from tests.tones import speak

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
