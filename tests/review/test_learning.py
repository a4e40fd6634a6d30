import concurrent.futures
import csv
import shutil
from pathlib import Path

import openpyxl
import pytest

from jaxbias import InputError, Term, load_vocabulary
from jaxbias.review import Learner, ListSheet, corrected_like
from tests.paths import DATA
from tests.review.reviews import corrected
from tests.writers.rows import marked_up

ROW = marked_up(
    "We ran [cube control>kubectl], and [James Goodman>James Gutmann] met [val John?Valjean] at co set's inn."
)
REVIEWED = corrected(ROW, ("kubectl", "accept"), ("James", "reject"), ("val", "accept"), ("co set's", "Cosette's"))
LEARNED = [Term("Valjean", ["val John"]), Term("Cosette", ["co set"]), Term("James Gutmann", never=["James Goodman"])]


def teach(path, row=REVIEWED, encoding="utf-8", recording="call"):
    """The terms that are new or changed."""
    learner = Learner(path, encoding)
    before = ListSheet(path, encoding).terms
    learner.learn({recording: row})
    return [term for term in ListSheet(learner.path, encoding).terms if term not in before]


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
        *(",Cosette,co set,", ",James Gutmann,,James Goodman"),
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
    Learner(path, columns=columns).learn({"call": REVIEWED})
    assert load_vocabulary(path, columns=columns) == [LEARNED[0], Term("Bad"), *LEARNED[1:]]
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
    assert [term.written for term in load_vocabulary(tmp_path / "terms.csv")[::21]] == ["name 0", "cosette"]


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
        ("Ask Shivon now", [("Ask Shivon", "Ask Siobhan")], [Term("Siobhan", ["Shivon"])]),
        ("Mark Rees came", [("Mark Rees", "Mark Ruiz")], [Term("Mark Ruiz", ["Mark Rees"])]),
        ("The two Jaggers came", [("Jaggers", "Javerts")], []),
        ("It is stationary now", [("stationary", "stationery")], []),
        ("In [rust?Rust] we trust", [("rust", "accept")], [Term("Rust")]),
        (
            "In [electronics and energy?Electronics and Energy] we grew",
            [("energy", "accept")],
            [Term("Electronics and Energy", weight=1.1)],
        ),
        ("We met and left", [("and", "Anne")], [Term("Anne")]),
        ("We met apex today", [("apex", "Apex")], [Term("Apex")]),
        ("Ask [Goodman>Gutmann] now", [("Gutmann", "Gutmann,")], []),
        (
            "Ask [Goodman>Gutmann] now",
            [("Gutmann", "Goodmen")],
            [Term("Goodmen", ["Goodman"]), Term("Gutmann", never=["Goodman"])],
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


def test_a_copy_of_a_workbook_keeps_its_other_columns(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [["Our names"], ["Term", "Owner", "Weight"], ["Valjean", "Ann", -1]]),
        (book.create_sheet(), [["Note", "Term"], ["new", "Javert"]]),
    ):
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    teach(tmp_path / "terms.xlsx", corrected(ROW, ("co set's", "Cosette's")))
    assert (tmp_path / "terms.csv").read_text("utf-8-sig").splitlines() == [
        *("Term,Owner,Weight,Note,readings", "Valjean,Ann,-1,,", "Javert,,,new,", "Cosette,,,,co set"),
    ]


ASK = marked_up("Ask Kiever about [Goodman>Gutmann] now")


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "terms.csv").write_text("written,readings,never,note\nGutmann,,,\n")
    return path


@pytest.mark.parametrize("typo", ["Caoimh", "CAoimhe"])
def test_a_lesson_is_withdrawn_with_its_decision(path, typo):
    typed, row = path.read_text(), corrected(ASK, ("Kiever", typo), ("Gutmann", "reject"))
    assert teach(path, row) == [Term("Gutmann", never=["Goodman"]), Term(typo, ["Kiever"])]
    teach(path, row := corrected(row, ("Kiever", "Caoimhe"), ("Gutmann", "accept")))
    assert load_vocabulary(path) == [Term("Gutmann"), Term("Caoimhe", ["Kiever"])]
    assert Learner(path).learn({"call": corrected(row, ("Kiever", "undo"))}).withdrawn == [
        "withdrew 'Caoimhe'",
        "withdrew 'Caoimhe', for 'Kiever'",
    ]
    assert path.read_text() == typed


def test_lessons_outlast_the_rerun_that_they_have_mended(path):
    teach(path, row := corrected(ASK, ("Kiever", "Caoimhe"), ("Gutmann", "reject")))
    learned = path.read_text()
    row = corrected_like(row, marked_up("Ask [Kiever>Caoimhe] about Goodman now"))
    for each in row, corrected(row, ("Caoimhe", "accept"), ("now", "later")):
        assert teach(path, each) == [] and path.read_text() == learned
    teach(path, corrected(row, ("Caoimhe", "Keeva")))
    assert load_vocabulary(path) == [Term("Gutmann", never=["Goodman"]), Term("Keeva", ["Kiever"])]


def test_a_decision_that_a_rerun_has_widened_teaches_nothing_against_its_neighbour(path):
    row = corrected(marked_up("She stopped as [elgins>Xeljanz]"), ("as", ""))
    assert teach(path, corrected_like(row, marked_up("She stopped [as elgins>Xeljanz]"))) == []


def test_a_lesson_stays_while_any_recording_teaches_it(path):
    row = corrected(ASK, ("Kiever", "Caoimhe"))
    for recording, each in ("a", row), ("b", row), ("a", corrected(row, ("Kiever", "undo"))):
        teach(path, each, recording=recording)
        assert Term("Caoimhe", ["Kiever"]) in load_vocabulary(path)


def test_a_typo_that_spread_to_another_recording_leaves_no_row(path):
    teach(path, first := corrected(ASK, ("Kiever", "Caoimh")), recording="a")
    teach(path, corrected(marked_up("Thank [Kiever>Caoimh] now"), ("Caoimh", "Caoimhe")), recording="b")
    teach(path, corrected(first, ("Kiever", "Caoimhe")), recording="a")
    assert load_vocabulary(path) == [Term("Gutmann"), Term("Caoimhe", ["Kiever"])]


def test_what_a_person_types_into_the_list_or_deletes_from_it_stays_so(path):
    path.write_text("written,readings,never,note\nGutmann,,Goodman,\n")
    teach(path, row := corrected(ASK, ("Kiever", "Caoimhe"), ("Gutmann", "reject"), ("now", "Nowak"), ("Ask", "Asch")))
    path.write_text("written,readings,never,note\nGutmann,,Goodman,\nCaoimhe,Kiever|keeva,,\nAsch,,,our boss\n")
    before = path.read_text()
    teach(path, row := corrected(row, ("about", "on")))
    assert path.read_text() == before
    teach(path, corrected(row, ("Ask Kiever about Gutmann now", "undo")))
    assert path.read_text() == before.replace("Kiever|", "")


def test_each_new_decision_is_said_to_teach_something_or_why_not(path):
    row = marked_up("Ask Kiever about [Goodman>Gutmann] and there dog")
    row = corrected(row, ("Kiever", "Caoimhe"), ("Gutmann", "accept"), ("and", "Anne"), ("there", "their"))
    assert Learner(path).learn({"call": row}).notes["call"] == [
        "retyped 'Kiever' as 'Caoimhe': learned 'Caoimhe', for 'Kiever'",
        "accepted 'Gutmann': nothing to learn, as the edit was right",
        "retyped 'and' as 'Anne': learned 'Anne', but no more, as 'and' cannot always stand for it",
        "retyped 'there' as 'their': nothing to learn, as it brings no name or rare word",
    ]


def test_a_decision_is_reported_once_even_before_the_list_exists(tmp_path):
    learner, row = Learner(tmp_path / "new.csv"), corrected(ASK, ("now", "later"))
    assert [len(learner.learn({"call": row}).notes["call"]) for _ in range(2)] == [1, 0]


def test_a_listed_phrase_that_is_retyped_for_its_capitals_is_not_learned_word_by_word(path):
    path.write_text("written\nElectronics and Energy\n")
    row = corrected(
        marked_up("In electronics and energy we grew"), ("electronics and energy", "Electronics and Energy")
    )
    assert teach(path, row) == [Term("Electronics and Energy", weight=1.1)]


def test_two_that_teach_one_list_at_once_both_count(path):
    names = {f"Kiever{letter}": f"Caoimhe{letter * 4}" for letter in "bcdfghjk"}
    learners = {heard: Learner(path) for heard in names}

    def learn(heard):
        learners[heard].learn({heard: corrected(marked_up(f"Ask {heard} now"), (heard, names[heard]))})

    with concurrent.futures.ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(learn, names))
    assert {term.written for term in load_vocabulary(path)} == {"Gutmann", *names.values()}


def test_what_version_1_has_learned_can_be_withdrawn(path):
    path.write_text("written,readings\nGutmann,\nCaoimhe,Kiever\n")
    shutil.copy(DATA / "learned-v1.json", memory := path.with_name(".terms.csv.learned.json"))
    teach(path, ASK)
    assert load_vocabulary(path) == [Term("Gutmann")]
    for content, cause in ('{"version": 2}', "upgrade"), ("[", "is damaged; delete it"):
        memory.write_text(content)
        with pytest.raises(InputError, match=cause):
            Learner(path)
