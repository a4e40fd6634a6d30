import csv
from pathlib import Path

import openpyxl
import pytest

from jaxbias import InputError, Term, load_vocabulary
from jaxbias.review import ListSheet, learn
from tests.review.reviews import corrected
from tests.writers.rows import marked_up

ROW = marked_up(
    "We ran [cube control>kubectl], and [James Goodman>James Gutmann] met [val John?Valjean] at co set's inn."
)
REVIEWED = corrected(ROW, ("kubectl", "accept"), ("James", "reject"), ("val", "accept"), ("co set's", "Cosette's"))
LEARNED = [Term("James Gutmann", never=["James Goodman"]), Term("Valjean", ["val John"]), Term("Cosette", ["co set"])]


def teach(path, row=REVIEWED, encoding="utf-8"):
    return learn(ListSheet(path, encoding), [row])


def test_a_missing_list_is_made_and_learns_nothing_twice(tmp_path):
    assert teach(tmp_path / "new.csv") == load_vocabulary(tmp_path / "new.csv") == LEARNED
    saved = (tmp_path / "new.csv").read_bytes()
    assert teach(tmp_path / "new.csv") == [] and (tmp_path / "new.csv").read_bytes() == saved


@pytest.mark.parametrize(
    ("separator", "encoding", "end"), [(",", "utf-8", "\n"), (";", "cp1252", "\r\n"), ("\t", "utf-8-sig", "\r\n")]
)
def test_other_rows_and_columns_stay(tmp_path, separator, encoding, end):
    def sheet(*lines):
        return "".join(line.replace(",", separator) + end for line in lines).encode(encoding)

    path = tmp_path / "terms.csv"
    path.write_bytes(sheet("Our names", "", "Note,Written,Reading", '"é, ""so""",Javert,', "=1+1,valjean,val jon"))
    teach(path, encoding=encoding.removesuffix("-sig"))
    assert path.read_bytes() == sheet(
        *("Our names", "", "Note,Written,Reading,never", '"é, ""so""",Javert,,', "=1+1,valjean,val jon|val John,"),
        *(",James Gutmann,,James Goodman", ",Cosette,co set,"),
    )


@pytest.mark.parametrize("content", ["written\nAcme, Inc.\n", '"Acme, Inc."\n\n', 'written,weight\n"Acme, Inc."'])
def test_a_list_of_one_column_or_no_header_gains_them(tmp_path, content):
    (tmp_path / "terms.csv").write_text(content)
    teach(tmp_path / "terms.csv")
    assert load_vocabulary(tmp_path / "terms.csv") == [Term("Acme, Inc."), *LEARNED]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Terms\n\nName;Term;Sounds like\nAnn;Valjean;\nBo;Bad;\n", None),
        ("term\n- Valjean\n- Bad\n", None),
        ("Begriff,Klang\nValjean,\nBad,\n", {"written": "Begriff", "readings": "Klang"}),
    ],
)
def test_the_rows_and_columns_are_those_that_the_list_is_read_from(tmp_path, content, columns):
    (path := tmp_path / "terms.csv").write_text(content)
    learn(ListSheet(path, columns=columns), [REVIEWED])
    assert load_vocabulary(path, columns=columns) == [LEARNED[1], Term("Bad"), LEARNED[0], LEARNED[2]]
    assert path.read_text().count("Valjean") == 1


def test_a_copied_weight_may_be_negative(tmp_path):
    (tmp_path / "terms.json").write_text('[{"written": "darn", "weight": -1}]')
    teach(tmp_path / "terms.json")
    assert load_vocabulary(tmp_path / "terms.csv")[0] == Term("darn", weight=-1)


def test_a_german_noun_is_no_name(tmp_path):
    row = corrected(marked_up("Die Sohne sieht Maier", language="de"), ("Sohne", "Sonne"), ("Maier", "Meyer"))
    assert teach(tmp_path / "terms.csv", row) == [Term("Meyer", ["Maier"])]


def test_a_list_in_capitals_goes_on_saying_nothing_about_case(tmp_path, caplog):
    (tmp_path / "terms.csv").write_text("WRITTEN\n" + "".join(f"NAME {number}\n" for number in range(20)))
    teach(tmp_path / "terms.csv")
    assert "so new terms are too" in caplog.text
    assert [term.written for term in load_vocabulary(tmp_path / "terms.csv")[::22]] == ["name 0", "cosette"]


@pytest.mark.parametrize("name", ["terms.txt", "terms.xlsx"])
def test_another_kind_of_list_is_copied_once_and_left_alone(tmp_path, name):
    book = openpyxl.Workbook()
    book.active.append(["written"])
    book.active.append(["Javert"])
    book.save(tmp_path / "terms.xlsx")
    (tmp_path / "terms.txt").write_text("Javert\n")
    before = (tmp_path / name).read_bytes()
    assert teach(tmp_path / name) == LEARNED
    assert load_vocabulary(tmp_path / "terms.csv") == [Term("Javert"), *LEARNED]
    assert (tmp_path / name).read_bytes() == before
    with pytest.raises(InputError, match=r"give .*terms\.csv"):
        teach(tmp_path / name)


@pytest.mark.parametrize(
    "typed", ["=SUM(A1)", "+Pluz", "-Minuz", "@Home", 'A"B,C', ".NET", "C++", "<b>Ok</b>", "U.S.X."]
)
def test_a_learned_cell_is_no_formula_and_reads_back_as_typed(tmp_path, typed):
    teach(tmp_path / "terms.csv", corrected(marked_up("Ask kazoo now"), ("kazoo", typed)))
    assert load_vocabulary(tmp_path / "terms.csv") == [Term(typed, ["kazoo"])]
    with (tmp_path / "terms.csv").open(encoding="utf-8-sig") as file:
        assert not any(cell.startswith(("=", "+", "-", "@")) for row in csv.reader(file) for cell in row)


@pytest.mark.parametrize(
    ("text", "decisions", "learned"),
    [
        ("Go. Their it is, twenty of affect", [("Their", "There"), ("is,", "is."), ("twenty", "20"), ("of", "")], []),
        ("Ask James Goodman, now", [("James Goodman", "James Gutmann,")], [Term("James Gutmann", ["James Goodman"])]),
        ("I use pie torch and the rest", [("use pie torch and the", "used pytorch and a")], [Term("pytorch")]),
        (
            "Sack came. Effect it on Sunday",
            [("Sack", "Zack"), ("Effect", "Affect"), ("Sunday", "Monday")],
            [Term("Zack", ["Sack"]), Term("Monday")],
        ),
        ("We met and left", [("and", "Anne")], [Term("Anne")]),
        ("We met apex today", [("apex", "Apex")], [Term("Apex")]),
        ("Ask [Goodman>Gutmann] now", [("Gutmann", "Gutmann,")], []),
        (
            "Ask [Goodman>Gutmann] now",
            [("Gutmann", "Goodmen")],
            [Term("Gutmann", never=["Goodman"]), Term("Goodmen", ["Goodman"])],
        ),
        ("Ask Javert or java now", [("Javert", "Javier"), ("java", "Jav")], [Term("Javier")]),
        ("[Ann>Javert] or [Ann>Javert].", [("Javert ", "accept"), ("Javert.", "reject")], []),
    ],
)
def test_only_terms_are_learned_and_the_list_stays_sound(tmp_path, text, decisions, learned):
    (tmp_path / "terms.csv").write_text("written,readings\nJavert,jav|java\n")
    assert teach(tmp_path / "terms.csv", corrected(marked_up(text), *decisions)) == learned


@pytest.mark.parametrize(
    ("name", "encoding", "cause"), [("", "utf-8", "is a folder"), ("a.csv", "ansi-1", "--encoding")]
)
def test_a_list_that_cannot_be_made_is_refused(tmp_path, monkeypatch, name, encoding, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        ListSheet(Path(name), encoding)
