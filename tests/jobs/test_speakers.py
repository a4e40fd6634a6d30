"""Speakers and documents, through the command."""

from pathlib import Path

import docx
import pytest

import jaxbias
from tests.jobs.jobs import read_rows, transcribe, write_rows
from tests.voices import hear_loudness, record_call

TEXT = "[Speaker 1] open the window\n[Speaker 2] bring more water for all the band\n[Speaker 1] go home\n"


@pytest.fixture(autouse=True)
def call(tmp_path, monkeypatch):
    hear_loudness(monkeypatch)
    monkeypatch.chdir(tmp_path)
    return record_call(tmp_path / "my call.wav")


def test_speakers_are_found_stored_and_written_in_every_format(call, searches, capsys):
    job = call.name, "--speakers", "auto", "--output-dir", "out"
    assert transcribe(*job) == 0
    assert Path("out/my call.wav.txt").read_text() == TEXT
    searches.clear()
    assert transcribe(*job, "--format", "docx,md,rttm") == 0 and not searches
    assert "Date of the file: 20" in Path("out/my call.wav.md").read_text()
    assert [each.text for each in docx.Document("out/my call.wav.docx").paragraphs][-2] == "Speaker 1"

    assert transcribe(call.name, "--speakers", "out/my call.wav.rttm") == 0
    assert capsys.readouterr().out == TEXT
    assert transcribe(*job, "--speaker-count", 3) == 2
    assert "--speaker-count was not given and is now 3" in capsys.readouterr().err


def test_a_span_of_a_recording_has_its_own_speakers(call, tmp_path):
    manifest = write_rows(tmp_path / "rows.jsonl", [{"audio_filepath": call.name, "offset": 2.8}])
    assert transcribe(manifest, "--speaker-count", 2, "-o", "out.jsonl") == 0
    [row] = read_rows(tmp_path / "out.jsonl")
    assert [word["speaker"][-1] for word in row["words"]] == list("111111122")


def test_python_finds_speakers_too(call, tiny):
    [row] = jaxbias.transcribe(call, model=tiny, speakers=True, batch_size=1)
    assert [word["speaker"][-1] for word in row["words"]] == list("111222222211")


def test_a_manifest_names_the_speaker_and_the_document(call, tmp_path, capsys):
    (tmp_path / "rows.csv").write_text("audio_filepath,Speaker,Title,Date\nmy call.wav, Ann  Lee,Q3 call,3 May 2024\n")
    assert transcribe("rows.csv", "--format", "md") == 0
    assert capsys.readouterr().out.startswith(
        "# Q3 call\n\n- Date: 3 May 2024\n- Length: 10 s\n\n## Participants\n\n- **Ann Lee**"
    )


def test_rttm_without_speakers_is_warned_of(call, capsys):
    assert transcribe(call, "--format", "rttm") == 0
    assert "add --speakers auto" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--format", "docx"], "add --output-dir"),
        (["--speakers", "a.rttm", "--speaker-count", 2], "options of --speakers auto"),
        (["--speakers", "auto", "--channels", "split"], "in one channel"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(call, flags, message, capsys):
    assert transcribe(call, *flags) == 2
    assert message in capsys.readouterr().err
