"""Text, spreadsheets and JSON, as people save them."""

import datetime
import json
import unicodedata

import pytest

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary import Term, load_vocabulary
from jaxbias.vocabulary.lists import read_lists
from tests.vocabulary.files import workbook, write

TERMS = [
    Term("kubectl", ["cube control", "cube cuddle"], 1.5),
    Term("Zoë O'Neil"),
    Term("Smith, John", weight=-2),
    *map(Term, ["NA", "null", "007"]),
]
ROWS = [
    ["kubectl", "cube control|cube cuddle", 1.5],
    ["Zoë O'Neil"],
    ["Smith, John", None, -2],
    ["NA"],
    ["null"],
    ["007"],
]
HEADER = ["written", "readings", "weight"]
REST = "NA\nnull\n007\n"
CSV = f'written,readings,weight\nkubectl,cube control|cube cuddle,1.5\nZoë O\'Neil,,\n"Smith, John",,-2\n{REST}'
TSV = f"written\treadings\tweight\nkubectl\tcube control|cube cuddle\t1.5\nZoë O'Neil\nSmith, John\t\t-2\n{REST}"
OBJECTS = [{"written": term.written, "readings": term.readings, "weight": term.weight} for term in TERMS]
CLEAN = {
    "a.txt": "".join(f"{term.written}\n" for term in TERMS),
    "a.csv": CSV,
    "a.tsv": TSV,
    "a.json": json.dumps(OBJECTS, indent=1, ensure_ascii=False),
}
AS_SAVED = {
    "clean": lambda text: text,
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "stray spaces": lambda text: text.replace("kubectl", "  kubectl ").replace("Zoë ", "Zoë   "),
    "non-breaking spaces": lambda text: text.replace("kubectl", "kubectl\u00a0").replace("Zoë ", "Zoë\u00a0"),
    "invisible marks": lambda text: text.replace("kubectl", "\u200bkube\u00adctl"),
    "code fence": lambda text: f"```text\n{text}\n```\n",
    "curly apostrophes": lambda text: text.replace("'", "’"),
    "an accent for an apostrophe": lambda text: text.replace("'", "´"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.mark.parametrize("change", AS_SAVED)
@pytest.mark.parametrize("name", CLEAN)
def test_a_file_as_saved_equals_the_clean_one(tmp_path, caplog, name, change):
    expected = [Term(term.written) for term in TERMS] if name == "a.txt" else TERMS
    assert load_vocabulary(write(tmp_path / name, AS_SAVED[change](CLEAN[name]))) == expected
    assert not caplog.messages


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("semicolons.csv", TSV.replace("\t", ";").replace("1.5", "1,5")),
        ("TABS.CSV", TSV),
        ("headings.csv", CSV.replace("written,readings,weight", " Written Form,READING, Weight (optional)")),
        ("title.csv", "Our terms, 2024\n,,\n" + CSV),
        ("written title.csv", "Written (by Ada)\n" + CSV),
        ("sep.csv", "sep=;\n" + TSV.replace("\t", ";")),
        ("twice.csv", CSV + CSV),
        ("fullwidth.csv", CSV.replace("1.5", "１．５")),
        ("minus.csv", CSV.replace("-2", "−2")),
        ("a.xlsx", workbook(Terms=[["Our terms"], [], HEADER, *ROWS])),
        ("order.xlsx", workbook(Terms=[[None, *[*row, None, None][2::-1], "note"] for row in [HEADER, *ROWS]])),
        ("sheets.xlsx", workbook(Notes=[["by Ada"]], One=[HEADER, *ROWS[:2]], Two=[HEADER, *ROWS[2:]])),
        ("wrapped.json", {"Terms": [*OBJECTS[:3], "NA", {"Written": "null", "id": 5}, "007"]}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_other_layouts(tmp_path, name, content):
    assert load_vocabulary(write(tmp_path / name, content)) == TERMS


def test_readings_may_have_several_columns_and_other_columns_are_named(tmp_path, caplog):
    path = write(tmp_path / "a.csv", "wieght,reading 1,written,reading 2\n2,a da,Ada,aida\n")
    assert load_vocabulary(path) == [Term("Ada", ["a da", "aida"])]
    assert not caplog.messages  # only `jaxbias check` names them
    assert "['wieght'] (line 1) are not read" in read_lists(path).findings[0].message


def test_other_keys_are_named_once(tmp_path):
    path = write(tmp_path / "a.json", [{"written": "Ada", "wieght": 2}, {"written": "Bob", "wieght": 1}])
    assert load_vocabulary(path) == [Term("Ada"), Term("Bob")]
    assert ["the keys ['wieght'] are not read" in found.message for found in read_lists(path).findings] == [True]


def test_readings_joined_by_another_mark_are_named(tmp_path, caplog):
    path = write(tmp_path / "a.tsv", "written\treadings\nAda\taida, ay da\nSmith, John\tsmyth, john\n")
    assert [term.readings for term in load_vocabulary(path)] == [("aida, ay da",), ("smyth, john",)]
    assert caplog.messages == [
        f"{path}, line 2: 'aida, ay da' is read as one reading; in a cell, put | between several"
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "written\nSmith, John\nAda\n"),
        ("a.csv", '"Smith, John"\nAda\n'),
        ("a.tsv", "Smith, John\nAda\n"),
        ("a.xlsx", workbook(A=[["Smith, John"], ["Ada"]])),
    ],
    ids=["header", "quoted", "tsv", "xlsx"],
)
def test_a_lone_column_stays_whole(tmp_path, name, content):
    assert load_vocabulary(write(tmp_path / name, content)) == [Term("Smith, John"), Term("Ada")]


def test_cells_are_read_as_they_are_shown(tmp_path):
    def edit(book):
        book["A"]["A2"].number_format = "000"
        book["Old"].sheet_state = "hidden"

    content = workbook(edit, A=[["written"], [7], [747], [True]], Old=[["written"], ["gone"]])
    assert load_vocabulary(write(tmp_path / "a.xlsx", content)) == [Term("007"), Term("747"), Term("TRUE")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    path = write(tmp_path / "a.csv", CSV.encode(encoding))
    with pytest.raises(VocabularyError, match=r"a\.csv: line \d is not utf-8.*--encoding"):
        load_vocabulary(path)
    assert load_vocabulary(path, encoding=encoding) == TERMS


def test_repeats_are_merged_across_files_and_the_later_wins(tmp_path, caplog):
    first = write(tmp_path / "a.csv", "written,readings,weight\nAda,aida,2\nCoca Cola\nada,ay da\n")
    second = write(tmp_path / "b.csv", "written,weight\nCoca-Cola\nAda,0.5\n")
    assert load_vocabulary([first, second]) == [Term("Ada", ["aida", "ay da"], 0.5), Term("Coca-Cola")]
    assert caplog.messages == [
        f"{second}, line 2: 'Coca-Cola' replaces 'Coca Cola' ({first}, line 3); keep one",
        f"{second}, line 3: the weight of 'Ada' replaces 2 ({first}, line 2)",
    ]


@pytest.mark.parametrize(
    ("count", "extra", "keep", "first"),
    [
        (20, "", False, "acme a"),
        (20, "007\n東京", False, "acme a"),
        (19, "ACME A", False, "ACME A"),
        (20, "Ada", False, "ACME A"),
        (20, "", True, "ACME A"),
    ],
)
def test_a_long_list_all_in_capitals_says_nothing_about_case(tmp_path, count, extra, keep, first):
    path = write(tmp_path / "a.txt", "".join(f"ACME {chr(65 + number)}\n" for number in range(count)) + extra)
    assert load_vocabulary(path, keep_capitals=keep)[0].written == first


def test_an_empty_list_is_legal_and_said_to_be_empty(tmp_path, caplog):
    assert load_vocabulary(write(tmp_path / "a.txt", "\n")) == []
    assert "holds no terms" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.txt", None, ": cannot read the list .*check the path"),
        ("a.xls", "", ": .xls files cannot be read; save it as"),
        ("a.txt", "Ada\n".encode("utf-16-le"), ": it holds NUL.*--encoding"),
        ("a.txt", "Ada\n\nB\x07ob\n", r", line 3: .*U\+0007; remove it"),
        ("a.csv", "written,weight\nAda,high\nBob,inf\n", ", line 2: the weight of 'Ada' is 'high'.*all 2 errors"),
        ("a.csv", "written,weight\n,2\n", ", line 2: a written form is empty"),
        ("a.csv", "written,weight\nAda,1,5\n", ", line 2: the row has more cells.*quotes"),
        ("a.csv", 'written,weight\nAda\n"Bob,1\nCy\n', ": line 3 is not valid CSV.*quotation"),
        ("a.csv", "Begriff,Art\nAcme,Company\nAda,Name\n", ": no row has a heading .*line 1 has several.*-columns"),
        ("a.csv", "Phrase,DisplayAs\nV.X.,VX\n", ": line 1 has the headings of Amazon.*--vocab-format aws"),
        ("a.csv", "written,weight,Weight\n", ": line 1 has two columns for 'weight'"),
        ("a.xlsx", "written\n", ": it cannot be read as a workbook"),
        ("a.xlsx", workbook(A=[["written"], [datetime.date(2024, 3, 1)]]), ", sheet 'A', row 2: .*is a date"),
        ("a.xlsx", workbook(A=[["written"], ["#NAME?"]]), ", sheet 'A', row 2: the cell #NAME"),
        ("a.json", '["Ada",\n"Bob" "Cy"]', ": it is not valid JSON.*line 2"),
        ("a.json", {"phrases": []}, ": it does not hold an array of terms.*--vocab-format"),
        ("a.json", ["Ada", {"text": "Bob"}], r", item 2: a term has the keys \['text'\] but not 'written'"),
        ("a.json", [{"written": "Ada", "readings": [7]}], ", item 1: a reading of 'Ada' is 7"),
    ],
    ids=lambda value: value if isinstance(value, str) and value[:1] in ":," else "",
)
def test_bad_files_are_named_with_the_line_and_the_remedy(tmp_path, name, content, message):
    if content is not None:
        write(tmp_path / name, content)
    with pytest.raises(VocabularyError, match=name + message):
        load_vocabulary(tmp_path / name)


@pytest.mark.parametrize(("options", "message"), [({"format": "kaldi"}, "one of text"), ({"encoding": "hex"}, "check")])
def test_bad_options(tmp_path, options, message):
    with pytest.raises(VocabularyError, match=message):
        load_vocabulary(write(tmp_path / "a.txt", "Ada"), **options)


def test_a_bad_entry_can_be_skipped_unless_no_term_is_left(tmp_path, caplog):
    listing = read_lists(write(tmp_path / "a.json", ["Ada", *range(25)]))
    listing.report(strict=False)
    assert listing.terms == [Term("Ada")]
    assert caplog.messages[0].startswith(f"skipping {tmp_path / 'a.json'}, item 2: ")
    assert caplog.messages[20:] == ["and 5 more, which `jaxbias check` lists"]
    with pytest.raises(VocabularyError, match="item 1"):
        read_lists(write(tmp_path / "a.json", [7])).report(strict=False)
