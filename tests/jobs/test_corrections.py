import itertools
import json
import re
import shutil

import pytest

from jaxbias import Term, Transcript, load_vocabulary
from jaxbias.cli import main
from jaxbias.errors import JobError
from jaxbias.jobs.correcting import apply_reviews, correct, locked
from jaxbias.jobs.inputs.manifest import as_read
from jaxbias.jobs.output.destination import Output
from jaxbias.review import read_review
from tests.jobs.jobs import PHRASES, contents, killed_after, read_rows, rerun, texts, transcribe, write_rows
from tests.paths import DATA


def review(project, number, old, new, time=1, **fields):
    """The file that a page saves when `old`, with the space after it, is retyped."""
    row = read_rows(project / "out/transcripts.jsonl")[number]
    start = Transcript.from_row(row).unreviewed().text.index(old)
    decision = {"time": time, "start": start, "end": start + len(old), "kind": "retype", "text": new}
    saved = {
        "version": 1,
        "recording": as_read(row)["audio_filepath"],
        "offset": None,
        "digest": Transcript.from_row(row).digest,
    }
    (path := project / f"{number}.review.json").write_text(json.dumps(saved | {"decisions": [decision]} | fields))
    return str(path)


def test_corrections_reach_every_file_and_survive_reruns_and_merges(project, searches, capsys):
    assert rerun("--format", "vtt") == 0
    (project / "calls").rename(project / "away")
    assert main(["correct", "out", review(project, 1, "sacc ", "Zachary")]) == 0
    (project / "away").rename(project / "calls")
    corrected = contents(project / "out")
    assert all(b"Zachary" in corrected[f"1.wav.{format}"] for format in ("txt", "srt", "vtt", "html"))
    (project / "out/1.wav.srt").unlink()
    assert rerun() == main(["merge", "out"]) == 0
    assert contents(project / "out") == corrected and not searches
    assert read_rows(project / "out/transcripts.jsonl")[1]["pred_text"] == "Zachary went home"
    assert "warning" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fields", "cause"), [({"digest": "0"}, "calls/2.wav was made on other text"), ({"recording": "x.wav"}, "x.wav")]
)
def test_a_review_that_does_not_fit_is_named_and_the_others_are_applied(project, capsys, fields, cause):
    bad, before = review(project, 2, "open ", "shut", **fields), contents(project / "out")
    assert main(["correct", "out", bad]) == 2 and contents(project / "out") == before
    capsys.readouterr()
    assert main(["correct", "out", bad, review(project, 1, "sacc ", "Zachary")]) == 1
    assert re.search(f"2.review.json is not applied: .*{cause}", capsys.readouterr().err)
    assert texts(read_rows(project / "out/transcripts.jsonl"))[1:3] == ["Zachary went home", PHRASES[2]]


@pytest.mark.parametrize("given", ["Downloads", "Downloads/x.review.json"])
def test_the_reviews_that_a_browser_has_numbered_are_found(project, capsys, given):
    (project / "Downloads").mkdir()
    saved = {
        "x.review.json": (1, "sacc ", "Zack"),
        "x.review (1).json": (1, "home", "HOME"),
        "x.review(2).json": (2, "open ", "shut"),
    }
    for name, words in saved.items():
        shutil.move(review(project, *words), project / "Downloads" / name)
    shutil.move(review(project, 3, "more ", "less", recording="other.wav"), project / "Downloads/x.review (3).json")
    assert main(["correct", "out", given]) == 0 and "passed over 1 of the reviews" in capsys.readouterr().err
    assert texts(read_rows(project / "out/transcripts.jsonl"))[1:] == ["Zack went HOME", "shut the window", PHRASES[3]]


def test_an_applied_review_of_version_1_may_be_given_again_after_a_rerun(project):
    assert main(["correct", "out", old := review(project, 1, "sacc ", "Zachary", time=5)]) == 0
    (project / "terms.txt").write_text("kazoo\nZack\n")
    assert rerun("--keep-states") == 0
    assert main(["correct", "out", old, review(project, 2, "open ", "shut")]) == 0
    assert texts(read_rows(project / "out/transcripts.jsonl"))[1:3] == ["Zachary went home", "shut the window"]


def test_corrections_follow_a_row_that_is_redone_or_are_said_to_be_lost(project, monkeypatch, capsys):
    def text():
        [found] = {texts(read_rows(project / "out/transcripts.jsonl"))[1], (project / "out/1.wav.txt").read_text()[:-1]}
        return found

    (project / "terms.txt").write_text("kazoo\nZack\n")
    assert rerun("--keep-states") == 0
    assert main(["correct", "out", review(project, 1, "home", "HOME")]) == 0 and text() == "Zack went HOME"
    (project / "terms.txt").write_text("kazoo\n")
    assert rerun("--keep-states") == 0 and text() == "sacc went HOME"
    monkeypatch.chdir(project := project.rename(project.with_name("renamed")))
    assert rerun("--overwrite") == 0 and text() == "sacc went HOME"
    shutil.copy(project / "calls/2.wav", project / "calls/1.wav")
    assert rerun() == 0 and text() == PHRASES[2]
    assert f"the corrections of {project}/calls/1.wav are not applied" in capsys.readouterr().err


def test_a_job_of_version_2_keeps_its_results_its_corrections_and_its_files(calls, monkeypatch, searches, capsys):
    """It has two recordings, speakers for one and a correction of the other, and was made in another folder."""
    monkeypatch.chdir(shutil.copytree(DATA / "job-v2", calls.parent, dirs_exist_ok=True))
    assert main(["merge", "out"]) == 0
    first, second = read_rows(calls.parent / "out/transcripts.jsonl")
    assert (first["words"][0]["speaker"], second["pred_text"]) == ("Ann", "Zachary went home")
    command = "calls/0.wav", "calls/1.wav", "--output-dir", "out"
    assert transcribe(*command) == 0 and not searches
    assert transcribe(*command, "--overwrite") == 0 and "warning" not in capsys.readouterr().err
    assert [(calls.parent / f"out/{name}.wav.txt").read_text() for name in (0, 1)] == [
        "play the casoo\n",
        "Zachary went home\n",
    ]


def test_recordings_of_one_name_in_two_manifests_keep_their_own_corrections(calls, monkeypatch, capsys):
    monkeypatch.chdir(project := calls.parent)
    manifests = []
    for number in range(3):
        (folder := project / f"day{number}").mkdir()
        shutil.copy(calls / f"{number}.wav", folder / "clip.wav")
        manifests.append(write_rows(folder / "rows.jsonl", [{"audio_filepath": "clip.wav"}]))
    assert transcribe(*manifests, "--output-dir", "out") == 0
    assert main(["correct", "out", review(project, 0, "casoo", "kazoo"), review(project, 1, "sacc ", "Zack")]) == 0
    for flags in [], ["--overwrite"]:
        assert transcribe(*manifests, "--output-dir", "out", *flags) == 0
        assert texts(read_rows(project / "out/transcripts.jsonl")) == ["play the kazoo", "Zack went home", PHRASES[2]]
    assert "warning" not in capsys.readouterr().err


@pytest.mark.parametrize("language", ["English", 7])
def test_a_row_is_corrected_and_teaches_however_its_manifest_was_typed(calls, monkeypatch, language):
    monkeypatch.chdir(project := calls.parent)
    manifest = write_rows(project / "rows.jsonl", [{"Audio_Filepath": "calls/1.wav", "language": language}])
    assert transcribe(manifest, "--output-dir", "out", "--clean") == 0
    assert main(["correct", "out", review(project, 0, "sacc ", "Zachary"), "--learn", "terms.csv"]) == 0
    assert load_vocabulary(project / "terms.csv") == [Term("Zachary", ["sacc"])]
    assert read_rows(project / "out/transcripts.jsonl")[0]["language"] == language


@pytest.mark.parametrize("name", ["renamed.wav", "june/1.wav"])
def test_corrections_follow_a_recording_that_is_renamed_and_then_tagged(project, searches, capsys, name):
    assert main(["correct", "out", review(project, 1, "sacc ", "Zachary")]) == 0
    (project / "calls/june").mkdir()
    moved = (project / "calls/1.wav").rename(project / "calls" / name)
    assert rerun() == 0 and not searches and "warning" not in capsys.readouterr().err
    assert (project / f"out/{name}.txt").read_text() == "Zachary went home\n" and not list(project.glob("out/1.*"))
    moved.write_bytes(moved.read_bytes() + b"LIST\4\0\0\0INFO")
    assert rerun() == 0 and len(searches) == 1
    moved.rename(project / "calls/last.wav")
    assert rerun("--overwrite") == 0
    assert (project / "out/last.wav.txt").read_text() == "Zachary went home\n"
    assert texts(read_rows(project / "out/transcripts.jsonl"))[-1] == "Zachary went home"


@pytest.mark.parametrize("mend", [rerun, lambda: main(["merge", "out"])], ids=["transcribe", "merge"])
def test_the_formats_agree_again_wherever_correct_was_killed(project, mend):
    for writes in itertools.count():
        word = f"Zachary{writes}"
        saved = review(project, 1, "sacc ", word, time=writes + 1)
        with killed_after(writes) as outcome:
            main(["correct", "out", saved])
        assert mend() == 0
        names = "1.wav.txt", "1.wav.srt", "1.wav.html", "transcripts.jsonl"
        [is_corrected] = {word in (project / "out" / name).read_text() for name in names}
        if not outcome.killed:
            break
    assert is_corrected and writes > 5


def test_decisions_can_be_applied_one_at_a_time_under_the_lock(project):
    first, second = (read_review(review(project, 1, *words)) for words in [("sacc ", "Zack"), ("home", "HOME")])
    with locked(Output.existing("out")) as job:
        for each, text in (first, "Zack went home\n"), (second, "Zack went HOME\n"):
            apply_reviews(job, [each])
            assert (project / "out/1.wav.txt").read_text() == text
        with pytest.raises(JobError, match="is in use"):
            correct(Output.existing("out"), [first])
    assert len(list(project.glob("out/.jaxbias/corrections/*"))) == 1
