import io
import json
import subprocess
import sys

import pytest

from jaxbias.cli import COMMANDS, main
from jaxbias.engine import devices
from tests.jobs.jobs import record, transcribe, write_rows


def test_one_recording_prints_its_text_alone(tmp_path, capsys):
    (tmp_path / "terms.txt").write_text("kazoo\n")
    assert transcribe(record(tmp_path / "a.wav", "play the kazoo"), "--vocab", tmp_path / "terms.txt") == 0
    printed = capsys.readouterr()
    assert printed.out == "play the kazoo\n"
    assert all(stage in printed.err for stage in ("reading", "formatting"))


@pytest.mark.parametrize("dtype", ["bfloat16", "int8"])
def test_the_command_takes_each_dtype(dtype, tmp_path, capsys):
    assert transcribe(record(tmp_path / "a.wav", "open the window"), "--dtype", dtype) == 0
    assert capsys.readouterr().out == "open the window\n"


def test_names_stay_text_on_the_terminal_and_whole_in_json(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good, bad = "[bold]\x1b[2J\udcff.wav", "two\nlines\u202e.wav"
    record(tmp_path / "a.wav", "open the window").rename(good)
    (tmp_path / bad).touch()
    assert transcribe(good, bad) == 1
    printed = capsys.readouterr()
    assert printed.out == "[bold]\\x1b[2J\\udcff.wav\topen the window\n"
    assert f"failed: {tmp_path}/two\\nlines\\u202e.wav is empty" in printed.err
    assert transcribe(good, bad, "--format", "json") == 1
    assert [json.loads(line)["audio_filepath"] for line in capsys.readouterr().out.splitlines()] == [good, bad]


def test_piped_output_is_utf_8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "ascii"))
    record(tmp_path / "a.wav", "open the window")
    given = write_rows(tmp_path / "in.jsonl", [{"audio_filepath": "a.wav", "speaker": "Zoë"}])
    assert transcribe(given, "--format", "json") == 0
    assert json.loads(pipe.getvalue())["speaker"] == "Zoë"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("typo.wav", "cannot read typo.wav"),
        ("nosuch://bucket/a.wav", "check the address"),
        ("a.wav --vocab typo.txt", "typo.txt"),
        ("a.wav --vocb a.txt", "unrecognized arguments: --vocb"),
        ("a.wav --beam 65", "from 1 to 64"),
        ("a.wav --strength nan", "0 or more"),
        ("a.wav --rule speling", "speling"),
        ("a.wav --language English", "'English'"),
        ("in.jsonl --language xx", "'xx'"),
        ("--punctuate a.wav in.jsonl", "put the flag after the inputs"),
        ("a.wav --channels left", "mix, split"),
        ("a.wav --output-dir out --format srt,pdf", "any of txt"),
        ("a.wav --format txt,srt", "add --output-dir"),
        ("a.wav -o out.srt", "give --output-dir"),
        ("a.wav -o out.jsonl --shard 2/2", "from 0 to N-1"),
        ("a.wav --shard 0/2", "need an output"),
        ("a.wav -o .", "is not a file"),
        ("a.wav --output-dir a.wav/out", "cannot write in"),
        ("in.jsonl -o in.jsonl --overwrite", "also an input"),
        ("a.wav -o in.jsonl", "no job there to resume"),
    ],
)
def test_a_mistake_fails_before_the_model_loads(tmp_path, monkeypatch, capsys, args, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(devices, "load_model")
    (tmp_path / "a.wav").touch()
    write_rows(tmp_path / "in.jsonl", [{"audio_filepath": "a.wav", "terms": ["Zack"]}])
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(["transcribe", *args.split()]))
    assert message in capsys.readouterr().err


def test_help_and_merging_import_nothing_slow():
    script = f"""
import contextlib, sys
from jaxbias.cli import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
assert not {{"jax", "numpy", "av", "fsspec"}} & set(sys.modules)
assert main(["merge", "no-such-job"]) == 2
import jaxbias.jobs.correcting, jaxbias.jobs.pipeline.finishing, jaxbias.engine.reading
assert "jax" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("usage: jaxbias") == len(COMMANDS)
