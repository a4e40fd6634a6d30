import json
import shutil

import pytest

from jaxbias.cli import main
from jaxbias.io import storage
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.plan import key_of
from support.tones import heard
from tests.jobs.jobs import PHRASES, read_rows, record, texts, transcribe, write_rows
from tests.paths import DATA, TINY_MODEL

PLAIN = [heard(phrase) for phrase in PHRASES]


def test_a_rerun_does_only_what_failed_or_is_new_or_has_changed(calls, tmp_path, searches):
    out, given = tmp_path / "out.jsonl", [{"audio_filepath": f"{name}.wav"} for name in (0, 1, "late", 0)]
    assert transcribe(write_rows(calls / "in.jsonl", given), "-o", out) == 1
    assert (texts(read_rows(out)), len(searches)) == ([*PLAIN[:2], None, PLAIN[0]], 2)
    parts = {part: part.read_bytes() for part in tmp_path.glob("out.jsonl.parts/part-*")}

    record(calls / "late.wav", PHRASES[2])
    given[0]["text"], given[1]["duration"] = "a reference", 2.5
    assert transcribe(write_rows(calls / "in.jsonl", [{"audio_filepath": "3.wav"}, *given]), "-o", out) == 0
    assert (texts(read_rows(out)), len(searches)) == ([PLAIN[3], *PLAIN[:3], PLAIN[0]], 5)
    assert read_rows(out)[1]["text"] == "a reference"
    assert parts and all(part.read_bytes() == content for part, content in parts.items())


def test_other_settings_stop_the_job_until_it_is_overwritten(calls, tmp_path, terms, capsys):
    out = tmp_path / "out.jsonl"
    transcribe(calls, "-o", out)
    moved, retrained = (shutil.copytree(TINY_MODEL, tmp_path / name) for name in ("moved", "retrained"))
    (retrained / "model.safetensors").write_bytes((moved / "model.safetensors").read_bytes()[:-4] + bytes(4))
    searching = ["--beam", 4], ["--strength", 1], ["--no-guard"]
    for change in ["--vocab", terms], *searching, ["--model", retrained], ["--punctuate", tmp_path]:
        assert transcribe(calls, "-o", out, *change) == 2
        assert f"other settings: {change[0]} was" in capsys.readouterr().err
    assert transcribe(calls, "-o", out, "--model", moved, "--batch-size", 3) == 0
    assert texts(read_rows(out)) == PLAIN
    assert transcribe(calls, "-o", out, "--vocab", terms, "--overwrite") == 0
    assert texts(read_rows(out)) == [PHRASES[0], *PLAIN[1:]]


def test_shares_merge_in_order_and_the_number_of_hosts_may_change(calls, tmp_path, searches, capsys):
    out = tmp_path / "out.jsonl"
    assert transcribe(calls, "-o", out, "--shard", "1/2") == 0
    assert main(["merge", str(out)]) == 1
    assert texts(read_rows(out)).count(None) == 2
    missing = [row["audio_filepath"] for row in read_rows(out) if "error" in row]
    assert [line.partition("missing: ")[2] for line in capsys.readouterr().err.splitlines()[-2:]] == missing
    for shard in "0/3", "1/3", "2/3":
        assert transcribe(calls, "-o", out, "--shard", shard) == 0
    shutil.rmtree(calls)
    assert main(["merge", str(out)]) == 0
    assert (texts(read_rows(out)), len(searches)) == (PLAIN, 4)


def test_a_late_host_that_overwrites_spares_the_work_of_an_early_one(calls, tmp_path):
    for shard in "0/2", "1/2":
        transcribe(calls, "-o", tmp_path / "out.jsonl", "--shard", shard, "--overwrite")
    assert main(["merge", str(tmp_path / "out.jsonl")]) == 0


def test_a_folder_mirrors_the_input_and_gains_formats_without_decoding(tmp_path, searches, capsys):
    names, out = ["a/x.wav", "b/x.wav", "a/x.flac.wav"], tmp_path / "out"
    for name, phrase in zip(names, PHRASES, strict=False):
        record(tmp_path / "in" / name, phrase)
    assert transcribe(tmp_path / "in", "--output-dir", out) == 0
    assert [(out / f"{name}.txt").read_text() for name in names] == [f"{text}\n" for text in PLAIN[:3]]
    (out / "a/x.wav.txt").unlink()
    assert transcribe(tmp_path / "in/a", "--output-dir", out, "--format", "txt,json,srt,vtt,html") == 0
    assert f"loses 1 of an earlier run's files, such as {tmp_path}/in/b/x.wav" in capsys.readouterr().err
    assert {file.suffix for file in out.glob("a/x.wav.*")} == {".txt", ".json", ".srt", ".vtt", ".html"}
    assert json.loads((out / "a/x.wav.json").read_text()) in read_rows(out / "transcripts.jsonl")
    assert 'href="a/x.wav.html"' in (out / "index.html").read_text()
    assert len(searches) == 3


def test_files_follow_a_row_that_changes_and_changes_back(calls, tmp_path):
    for row, text in ({}, PLAIN[2]), ({"duration": 1.55}, "open the"), ({}, PLAIN[2]):
        given = write_rows(calls / "in.jsonl", [{"audio_filepath": "2.wav", **row}])
        transcribe(given, "--output-dir", tmp_path / "out")
        assert (tmp_path / "out/2.wav.txt").read_text() == f"{text}\n"


def test_a_full_disk_stops_the_job_and_a_rerun_completes_it(calls, tmp_path, monkeypatch, capsys):
    out, fsync = tmp_path / "out", storage.os.fsync
    for room in range(1, 5):
        left = [fsync] * room

        def fill(descriptor, left=left):
            if not left:
                raise OSError(28, "No space left on device")
            left.pop()(descriptor)

        monkeypatch.setattr(storage.os, "fsync", fill)
        assert transcribe(calls, "--output-dir", out, "--overwrite") == 1
        assert "(No space left on device)" in capsys.readouterr().err
    monkeypatch.undo()
    assert transcribe(calls, "--output-dir", out) == 0
    assert texts(read_rows(out / "transcripts.jsonl")) == PLAIN
    assert [file.read_text() for file in sorted(out.glob("*.txt"))] == [f"{text}\n" for text in PLAIN]
    assert not list(out.rglob("*.unfinished"))


@pytest.fixture
def stored(tmp_path):
    """A job as version 1 stores it. One row is done after failing once, one has failed and one is missing."""
    shutil.copytree(DATA / "job-v1", tmp_path / "out.jsonl.parts")
    return tmp_path / "out.jsonl"


def test_a_job_of_version_1_still_merges(stored):
    assert main(["merge", str(stored)]) == 1
    done, failed, missing = read_rows(stored)
    assert (done["audio_filepath"], done["pred_text"], done["edits"][0]["term"]) == ("a.wav", "play the kazoo", "kazoo")
    assert "/calls/b.wav is empty" in failed["error"]
    assert "/calls/c.wav from 1.5 s has not been transcribed" in missing["error"]


def test_a_job_of_version_1_that_has_written_its_rows_opens_and_knows_them(stored, capsys):
    main(["merge", str(stored)])
    shutil.rmtree(f"{stored}.parts")
    shutil.copytree(DATA / "job-v1", f"{stored}.parts")
    assert main(["merge", str(stored)]) == 1 and capsys.readouterr().err.count(f"wrote {stored}") == 2
    assert Output(str(stored)).ledger.digests["rows"]


def test_rows_still_have_the_keys_of_version_1():
    entries = read_rows(DATA / "job-v1/plan.jsonl")[1:]
    rows = [Row(path, json.dumps(f), f.get("offset", 0.0), None, "terms" in f) for _, path, _, f in entries]
    assert [key_of(row, "mix") for row in rows] == [entry[0] for entry in entries]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-9], "is damaged"),
        (lambda _: b"", "is damaged"),
        (lambda content: content.replace(b'"version": 1', b'"version": 4'), "upgrade jaxbias"),
    ],
)
def test_a_spoilt_part_is_named(stored, spoil, message, capsys):
    part = max(stored.parent.glob("*/part-*"))
    part.write_bytes(spoil(part.read_bytes()))
    assert main(["merge", str(stored)]) == 2
    assert f"{part.name} " in (said := capsys.readouterr().err) and message in said
