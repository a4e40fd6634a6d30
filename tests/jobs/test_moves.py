"""A job follows recordings that move, and redoes those that change."""

import os
import shutil

from jaxbias.jobs.inputs import stamps
from tests.jobs.jobs import PHRASES, contents, read_rows, record, rerun, texts, write_rows


def test_a_project_resumes_however_often_it_is_copied_or_renamed(project, tmp_path, monkeypatch, searches, capsys):
    before = contents(project / "out")
    for name in "renamed", "project", "again":
        assert rerun() == 0
        monkeypatch.chdir(project := project.rename(tmp_path / name))
    assert rerun() == 0
    assert contents(project / "out") == before and "warning" not in capsys.readouterr().err
    (project / "calls").rename(project / "audio")
    assert rerun(inputs=project / "audio") == 0
    assert "../audio/0.wav" in (project / "out/0.wav.html").read_text() and not searches
    record(project / "audio/4.wav", PHRASES[2])
    assert rerun(inputs=project / "audio") == 0
    assert (project / "out/4.wav.txt").exists() and not (project / "out/_elsewhere").exists() and len(searches) == 1


def test_other_recordings_with_the_same_names_are_not_taken_for_moved_ones(project):
    record(project / "tuesday/0.wav", PHRASES[2])
    shutil.rmtree(project / "calls")
    assert rerun(inputs="tuesday") == 0
    assert texts(read_rows(project / "out/transcripts.jsonl")) == [PHRASES[2]]
    assert (project / "out/0.wav.txt").read_text() == "play the kazoo\n"


def test_a_replaced_recording_is_redone_and_its_old_text_goes(project, searches, capsys):
    assert rerun() == 0
    shutil.copy2(project / "calls/2.wav", project / "calls/0.wav")
    (project / "calls/1.wav").write_bytes(b"not audio")
    os.utime(project / "calls/3.wav")
    assert rerun() == 1
    assert "2 of the recordings changed" in capsys.readouterr().err and len(searches) == 1
    assert texts(read_rows(project / "out/transcripts.jsonl")) == [PHRASES[2], None, *PHRASES[2:]]
    assert (project / "out/0.wav.txt").read_text() == f"{PHRASES[2]}\n" and not list(project.glob("out/1.*"))


def test_any_change_shows_in_a_large_file_even_if_its_size_and_date_stay(tmp_path):
    with (path := tmp_path / "a.wav").open("wb") as file:
        file.truncate(300 << 20)  # sparse
    before, status = stamps.stamp_of(str(path)), path.stat()
    with path.open("r+b") as file:
        file.seek(70_000)  # between the first two of 4,096 evenly spaced blocks
        file.write(b"\1")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not before.still_holds(stamps.stamp_of(str(path)))


def test_rows_that_share_a_name_keep_their_files_when_the_project_moves(project, monkeypatch):
    write_rows(project / "in.jsonl", [{"audio_filepath": "calls/0.wav", "duration": d} for d in (None, 1.55)])
    assert rerun(inputs="in.jsonl") == 0
    before = contents(project / "out")
    for name in "second", "third":
        monkeypatch.chdir(project := project.rename(project.with_name(name)))
        assert rerun(inputs="in.jsonl") == 0
    assert contents(project / "out") == before and len(list(project.glob("out/0.wav*.txt"))) == 2
