"""Sheets of which not every row is wanted: those of other clients, and totals."""

import pytest

from jaxbias.cli import main
from jaxbias.review import ListSheet
from jaxbias.vocabulary import Term, load_vocabulary
from jaxbias.vocabulary.lists import read_lists
from tests.vocabulary.files import write

CLIENTS = """Term,Client,Team
Zelvora,Acme,red
Quillon,Globex,red
Okafor,"Globex, acme ",blue
Grafana,,red
Total,Ａcme.,blue
"""


@pytest.mark.parametrize(
    ("where", "written"),
    [
        ({"client": "ACME"}, "Zelvora Okafor Total"),
        ({"Client": ["Globex", ""]}, "Quillon Okafor Grafana"),
        ({"Client": "Acme", "Team": "red"}, "Zelvora"),
    ],
)
def test_rows_are_chosen_by_their_cells(tmp_path, caplog, where, written):
    paths = [write(tmp_path / "a.csv", CLIENTS), write(tmp_path / "common.txt", "Zulip\n")]
    assert load_vocabulary(paths, where=where) == [*map(Term, written.split()), Term("Zulip")]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vocab a.csv --where Client=Acme --where Client=Acne", "no row has 'Acne' under 'client'"),
        ("--vocab a.csv --where Customer=Acme", "no list has rows under the heading 'customer'"),
        ("--where Client=Acme", "give a sheet to --vocab"),
    ],
)
def test_a_slip_in_the_choice_is_refused(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", CLIENTS)
    assert main(["eval", "out.jsonl", *flags.split()]) == 2
    assert cause in capsys.readouterr().err


def test_a_sheet_without_the_column_is_named(tmp_path, caplog):
    paths = [write(tmp_path / "a.csv", CLIENTS), write(tmp_path / "b.csv", "Term,Customer\nZulip,Globex\n")]
    assert Term("Zulip") in load_vocabulary(paths, where={"Client": "Acme"})
    assert "b.csv: line 1 lacks the headings ['client']" in caplog.text


@pytest.mark.parametrize("last", ["Total,,", "SUM:,,3.5", ",Grand total,=SUM(C2:C3)", "Total: 2 terms", "2,Summe,"])
def test_a_last_row_of_totals_is_skipped(tmp_path, last):
    listing = read_lists(write(tmp_path / "a.csv", f"term,notes,weight\nTotal,,\nZelvora,,\n{last}\n,,\n"))
    assert listing.terms == [Term("Total"), Term("Zelvora")]
    assert ["line 4 seems to hold totals" in finding.message for finding in listing.findings] == [True]


@pytest.mark.parametrize("last", ["TotalEnergies,,", "Total Recall,,", "Total,toe tal,"])
def test_a_last_term_is_no_total(tmp_path, last):
    assert len(load_vocabulary(write(tmp_path / "a.csv", f"term,readings,weight\nZelvora,,\n{last}\n"))) == 2


def test_a_sheet_grows_for_one_client_and_above_its_totals(tmp_path):
    path = write(tmp_path / "a.csv", "Term,Client\nZelvora,Acme\nQuillon,Globex\nTotal,2\n")
    ListSheet(path, where={"client": "Acme"}).save([Term("Quillon"), Term("Zelvora", ["sell vora"])])
    rows = ["Term,Client,readings", "Zelvora,Acme,sell vora", "Quillon,Globex,", "Quillon,Acme,", "Total,2,"]
    assert path.read_text("utf-8-sig").splitlines() == rows
