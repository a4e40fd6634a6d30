"""What was written against a release, or stored by one, keeps working."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import jaxbias
from jaxbias.cli import main
from jaxbias.jobs.upgrade.lists import read_as_then, usable_then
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


def backups(folder):
    return {file.stem: file.read_bytes() for file in Path(folder).glob("*.bak")}


def test_a_job_resumes_in_another_folder_and_from_then_on_notices_a_change(local, searches, capsys):
    before = contents(Path("local"))
    assert transcribe(*local, "--paragraphs") == 0
    after = contents(Path("local"))
    pages = [name for name in before if "html" in name]
    assert capsys.readouterr().err.count("warning") == 1 and not searches
    assert backups("local") == {name: before[name] for name in pages}
    assert [name for name in before if after[name] != before[name]] == pages
    assert transcribe(*local) == 0
    assert contents(Path("local")).keys() == after.keys() and "warning" not in capsys.readouterr().err
    shutil.copy("calls/2.wav", "calls/3.wav")
    assert transcribe(*local) == 0
    assert Path("local/3.wav.txt").read_text() == f"{RIGHT[2]}\n" and not Path("local/_elsewhere").exists()


def test_what_was_changed_by_hand_since_is_backed_up(local, capsys):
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
    assert backups("local") == {name: before[name] for name in changes}
    assert all(after[name] != before[name] for name in changes) and capsys.readouterr().err.count("warning") == 1


@pytest.mark.parametrize("change", [lambda rows: rows[1:], lambda rows: rows[::-1]], ids=["deleted", "sorted"])
def test_rows_that_were_deleted_or_sorted_are_backed_up(local, change):
    rows = Path("local/transcripts.jsonl")
    rows.write_text(changed := "".join(change(rows.read_text().splitlines(keepends=True))))
    assert transcribe(*local) == 0 and texts(read_rows(rows)) == RIGHT
    assert Path(f"{rows}.bak").read_text() == changed


def test_a_backup_is_as_private_as_its_file_and_replaces_nothing(local):
    own = {"0.wav.html.bak": b"my copy", "0.wav.docx": b"my document"}
    for name, content in own.items():
        Path("local", name).write_bytes(content)
    Path("local/0.wav.html").chmod(0o600)
    page = Path("local/0.wav.html").read_bytes()
    assert transcribe(*local) == 0
    assert contents(Path("local")).items() >= (own | {"0.wav.html.2.bak": page}).items()
    assert Path("local/0.wav.html.2.bak").stat().st_mode & 0o777 == 0o600


def test_a_page_whose_result_was_never_stored_is_backed_up(local, searches):
    max(Path("local/.jaxbias").glob("part-*")).unlink()
    before = contents(Path("local"))
    assert transcribe(*local) == 0 and searches
    after, kept = contents(Path("local")), backups("local")
    assert all(kept[name] == before[name] != after[name] for name in before if "html" in name)


@pytest.mark.parametrize("listed", ["kazoo\nZach\n", "kazoo\nC#\n", "kazoo\nZack\nR2D2\n", "kazoo\nZack\nAT&T\n"])
def test_a_half_finished_job_takes_no_other_list(stored, listed, capsys):
    Path("terms.txt").write_text(listed)
    assert transcribe("s3://bucket/released", "--vocab", "terms.txt", "-o", "half.jsonl") == 2
    assert "--vocab was 2 terms" in capsys.readouterr().err and not Path("half.jsonl").exists()


def test_a_half_finished_job_goes_on_with_a_term_that_was_skipped(stored, capsys):
    Path("terms.txt").write_text("kazoo\nC#\nZack\n")
    assert transcribe("s3://bucket/released", "--vocab", "terms.txt", "-o", "half.jsonl") == 0
    assert "2 done before, 2 left" in capsys.readouterr().err and texts(read_rows(Path("half.jsonl"))) == RIGHT


@pytest.fixture
def misread(calls, tmp_path, monkeypatch):
    """The job whose lists are read otherwise today, and the flags of its command."""
    monkeypatch.chdir(shutil.copytree(DATA / "released-0.1-misread", tmp_path, dirs_exist_ok=True))
    lists = "--vocab", "bullets.txt", "--vocab", "sheet.csv"
    return "in.jsonl", *lists, "--output-dir", "out", "--channels", "split", "--format", "txt,json,srt,vtt,html"


def test_a_job_with_a_misread_list_and_a_careless_manifest_resumes(misread, searches, capsys):
    assert main(["merge", "out"]) == 0
    assert "NaN" not in Path("out/transcripts.jsonl").read_text() + Path("out/0.wav.json").read_text()
    assert [transcribe(*misread), transcribe(*misread)] == [0, 0] and not searches
    said = capsys.readouterr().err
    assert said.count("2 done before, 0 left") == 2 and said.count("an earlier release") == 1 and "is kept" not in said
    Path("bullets.txt").write_text(Path("bullets.txt").read_text().replace("C#", "F#"))
    assert transcribe(*misread) == 2  # today's digest is stored by now, and it covers that term


@pytest.mark.parametrize(
    ("name", "change", "flags"),
    [
        ("bullets.txt", ("Zack", "Zach"), ()),
        ("bullets.txt", ("- AT&T\n", ""), ()),
        ("sheet.csv", ("Windoh", "Windo"), ()),
        ("sheet.csv", ("", ""), ("--vocab-columns", "written=Sounds like")),
    ],
)
def test_a_misread_list_that_has_changed_is_refused(misread, name, change, flags, capsys):
    Path(name).write_text(Path(name).read_text("utf-8").replace(*change), "utf-8")
    assert transcribe(*misread, *flags) == 2 and "--vocab was 4 terms" in capsys.readouterr().err


def test_a_further_list_is_refused_although_the_release_could_not_have_read_it(misread, capsys):
    Path("more.csv").write_text("Term;Sounds like\nCosette;cause it\n")
    assert transcribe(*misread, "--vocab", "more.csv") == 2 and "--vocab was 4 terms" in capsys.readouterr().err


def test_terms_are_skipped_as_the_release_skipped_them():
    kept = [*map(jaxbias.Term, ["AT&T", "R2D2", "Node.js", "Yahoo!"]), jaxbias.Term("C++", ["see plus plus"])]
    skipped = [*map(jaxbias.Term, ["C#", "A10", "1990s", "and/or", "Ærø"]), jaxbias.Term("Cpp", ["see plus plus"])]
    assert usable_then([*kept, *skipped], jaxbias.load_tokenizer(TINY_MODEL)) == kept


@pytest.mark.parametrize(
    ("format", "content", "terms"),
    [
        ("assemblyai", {"keyterms_prompt": ["Kazoo"]}, [jaxbias.Term("keyterms_prompt", ["Kazoo"])]),
        ("assemblyai", {"word_boost": ["A"], "custom_spelling": {"Zack": ["sac"]}}, [jaxbias.Term("Zack", ["sac"])]),
        ("google", {"phrases": ["Zack", "${a}"], "class": {"name": "a", "items": ["Kazoo"]}}, [jaxbias.Term("Zack")]),
        ("json", {"terms": [{"written": "Zack", "sounds_like": ["sac"]}]}, [jaxbias.Term("Zack")]),
        ("xlsx", [["written", "Sounds like", "weight"], ["Zack", "sac", 2]], [jaxbias.Term("Zack", weight=2)]),
    ],
)
def test_other_lists_can_be_read_as_the_release_misread_them(tmp_path, format, content, terms):
    (path := tmp_path / f"list.{format}").write_text(json.dumps(content))
    if format == "xlsx":
        book = openpyxl.Workbook()
        for row in content:
            book.active.append(row)
        book.save(path)
    assert read_as_then([str(path)], format, encoding="utf-8", keep_capitals=False) == terms
