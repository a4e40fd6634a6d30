"""A job follows recordings that move, and redoes those that change."""

import os
import shutil

from jaxbias.jobs import stamps
from tests.jobs.jobs import PHRASES, contents, read_rows, record, rerun, texts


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
    shutil.copy2(project / "calls/2.wav", project / "calls/0.wav")
    (project / "calls/1.wav").write_bytes(b"not audio")
    os.utime(project / "calls/3.wav")
    assert rerun() == 1
    assert "2 of the recordings changed" in capsys.readouterr().err and len(searches) == 1
    assert texts(read_rows(project / "out/transcripts.jsonl")) == [PHRASES[2], None, *PHRASES[2:]]
    assert (project / "out/0.wav.txt").read_text() == f"{PHRASES[2]}\n" and not list(project.glob("out/1.*"))


def test_a_change_shows_even_if_the_size_and_the_date_stay(tmp_path):
    (file := tmp_path / "a.wav").write_bytes(bytes(1 << 20))
    stamp, status = stamps.stamp_of(str(file)), file.stat()
    while stamps.storage.version(str(file)) == stamp[:2]:  # the clock of a file system ticks slowly
        file.write_bytes(bytes(700_000) + b"\1" + bytes((1 << 20) - 700_001))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    [now] = stamps.changed([(str(file), stamp), (str(tmp_path / "deleted.wav"), stamp)]).values()
    assert now.size == stamp.size and not stamps.same_content(stamp, now)
