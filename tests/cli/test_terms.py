import csv
import threading

import filelock
import pytest

from jaxbias import Term, load_vocabulary
from jaxbias.cli import main
from jaxbias.review.memory import locked
from tests.paths import ROOT

EXAMPLE = ROOT / "examples" / "update.md"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def terms(*arguments):
    return main(["terms", *map(str, arguments)])


def test_the_example_gives_the_example_list(caplog):
    assert terms(EXAMPLE, "-o", "terms.csv") == 0
    assert {*load_vocabulary("terms.csv")} == {*load_vocabulary(ROOT / "examples" / "terms.txt")}
    assert not [record for record in caplog.records if record.levelname != "INFO"]


def test_the_best_terms_go_to_standard_output(capsys):
    assert terms(EXAMPLE, "--max-terms", 2) == 0
    assert capsys.readouterr() == (
        "written,count,kind,readings\nGrafana,1,name,\nHetzner,1,name,\n",
        "jaxbias: --max-terms 6 would keep all the terms\n",
    )


@pytest.mark.parametrize(
    ("name", "before", "added"),
    [
        ("a.csv", "Client;Term;Sounds like\r\nAcme;grafana;\r\nAcme;Hetzner Online;hetzner\r\n", ";Zulip;\r\n"),
        ("a.txt", "Grafana\n\nHetzner\n", "Zulip\n"),
    ],
)
def test_new_terms_are_added_to_a_list_once(tmp_path, name, before, added):
    (tmp_path / "notes.md").write_text("We moved Grafana and Zulip to Hetzner.")
    (tmp_path / name).write_bytes(before.encode())
    for _ in range(2):
        assert terms(".", "--into", name) == 0
        assert (tmp_path / name).read_bytes().decode() == before + added


def test_it_waits_for_a_list_that_is_learning_and_keeps_what_that_learned(tmp_path, monkeypatch):
    (listed := tmp_path / "terms.csv").write_text("written\nkazoo\n")
    (tmp_path / "notes.md").write_text("We moved to Zulip.")
    adding, asked, acquire = (
        threading.Thread(target=terms, args=["notes.md", "--into", listed]),
        threading.Event(),
        filelock.FileLock.acquire,
    )
    with locked(listed):
        monkeypatch.setattr(filelock.FileLock, "acquire", lambda lock: asked.set() or acquire(lock))
        adding.start()
        assert asked.wait(60)
        listed.write_text("written\nkazoo\nAoife\n")
    adding.join()
    assert listed.read_text() == "written\nkazoo\nAoife\nZulip\n"


def test_a_workbook_is_not_rewritten(capsys):
    assert terms(EXAMPLE, "--into", "terms.xlsx") == 2
    assert "save it as .csv" in capsys.readouterr().err


def test_no_cell_acts_as_a_formula(tmp_path):
    (tmp_path / "a.txt").write_text("We saw =Zulip, +Grafana, @Hetzner, -Pydantic and =HYPERLINK(A1).")
    assert terms("a.txt", "-o", "terms.csv") == 0
    rows = list(csv.reader((tmp_path / "terms.csv").read_text("utf-8-sig").splitlines()))
    assert {row[0] for row in rows[1:]} == {"Zulip", "Grafana", "Hetzner", "Pydantic"}


def test_an_edited_list_is_replaced_only_on_request(tmp_path, capsys):
    path = tmp_path / "terms.csv"
    assert terms(EXAMPLE, "-o", path) == terms(EXAMPLE, "-o", path) == 0
    made = path.read_bytes()
    path.write_bytes(edited := made + b"kubectl\n")
    assert terms(EXAMPLE, "-o", path) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert path.read_bytes() == edited
    assert terms(EXAMPLE, "-o", path, "--overwrite") == 0
    assert path.read_bytes() == made


@pytest.mark.parametrize("given", ["staff.csv", "."])
def test_a_document_is_never_overwritten(tmp_path, capsys, given):
    (tmp_path / "staff.csv").write_text("Kaitlyn,Zulip\n")
    assert terms(given, EXAMPLE, "-o", tmp_path / "staff.csv", "--overwrite") == 2
    assert "is one of the documents" in capsys.readouterr().err
    assert (tmp_path / "staff.csv").read_text() == "Kaitlyn,Zulip\n"


def test_a_folder_goes_on_past_bad_files_and_does_not_read_its_own_list(tmp_path, capsys):
    for name in "good.txt", "broken.docx", "photo.png", "~$open.docx", ".hidden.txt":
        (tmp_path / name).write_text("We like Zulip.")
    for _ in range(2):
        assert terms(".", "good.txt", "-o", "terms.csv") == 1
        assert (tmp_path / "terms.csv").read_text("utf-8-sig") == "written,count,kind,readings\nZulip,1,name,\n"
        other, broken, _ = capsys.readouterr().err.splitlines()
        assert other.endswith("other formats: photo.png")
        assert "skipping broken.docx" in broken


def test_a_text_in_another_language_is_noticed(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("Wir haben gestern lange über die neuen Pläne gesprochen, sagte Kaitlyn. " * 5)
    assert terms("a.txt") == 0
    assert "--language" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.pdf"], "there is no file or folder"),
        (["plain.txt"], "has no names"),
        ([EXAMPLE, "-o", "terms.xlsx"], "is a CSV file"),
        ([EXAMPLE, "--max-terms", "0"], "1 or more"),
    ],
)
def test_mistakes(tmp_path, capsys, arguments, message):
    (tmp_path / "plain.txt").write_text("Nothing here is special.")
    assert terms(*arguments) == 2
    assert message in capsys.readouterr().err


def test_signs_that_no_model_writes_get_a_reading(tmp_path):
    (tmp_path / "a.txt").write_text("We write C++ every day.")
    assert terms("a.txt", "-o", "terms.csv") == 0
    assert load_vocabulary("terms.csv") == [Term("C++", ["C plus plus"])]
