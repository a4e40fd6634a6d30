"""Sheets as people head them, and lists as they paste them."""

import argparse

import pytest

from jaxbias.cli import vocab_options
from jaxbias.errors import VocabularyError
from jaxbias.vocabulary import Term, load_vocabulary
from jaxbias.vocabulary.lists import read_lists
from tests.paths import SHARED
from tests.vocabulary.files import workbook, write

KAZOO = Term("kazoo", ["casoo"], 2)
PROSE = (
    "The team moved its dashboards to Grafana last spring, and nobody has looked back since then.\n"
    "Alerts now arrive in Zulip, where the person on call can answer them within a minute or two.\n"
)


def load(tmp_path, name, content, **options):
    """The terms, and the messages about them."""
    listing = read_lists(write(tmp_path / name, content), **options)
    return listing.terms, [finding.message for finding in listing.findings]


@pytest.mark.parametrize(
    ("name", "content", "term"),
    [
        ("a.csv", "Term,Sounds like,Boost\nkazoo,casoo,2\n", KAZOO),
        ("a.csv", "Terms\n\n#;Word or phrase;Boost;Heard as\n1;kazoo;2;casoo\n", KAZOO),
        ("a.xlsx", workbook(A=[["Name", "Pronunciation", "Notes"], ["kazoo", "casoo", "a"]]), Term("kazoo", ["casoo"])),
        ("a.json", [{"term": "kazoo", "sounds_like": ["casoo"], "boost": 2, "note": "a toy"}], KAZOO),
        ("a.csv", "\ufeffwritten,count,kind\nkazoo,3,jargon\n", Term("kazoo")),
        ("a.csv", "sep=,\n# Exported today\nName\nkazoo\n", Term("kazoo")),
        ("a.csv", "Term,Category\nBoost,Product\n", Term("Boost")),
        ("a.csv", "Keywords\nkazoo\n", Term("kazoo")),
        ("a.csv", "written,never\nGoodwin,Goodman|good win\n", Term("Goodwin", never=["Goodman", "good win"])),
        ("a.json", [{"written": "Goodwin", "never": ["Goodman"]}], Term("Goodwin", never=["Goodman"])),
        ("a.csv", "written,readings,weight\n'@home,'=a|b,'-1\n", Term("@home", ["=a", "b"], -1)),
        ("a.csv", "written\n's-Hertogenbosch\n", Term("'s-Hertogenbosch")),
        ("a.csv", "written, readings, weight\nkazoo, casoo\n", Term("kazoo", ["casoo"])),
        ("a.csv", 'written,readings,weight\n"Smith, John",Smyth\n', Term("Smith, John", ["Smyth"])),
    ],
    ids=lambda value: "",
)
def test_these_load_without_a_word(tmp_path, name, content, term):
    assert load(tmp_path, name, content) == ([term], [])


def test_never_is_merged_like_readings(tmp_path):
    terms, _ = load(tmp_path, "a.csv", "written,never\nAda,aid\nAda,adder\n")
    assert terms == [Term("Ada", never=["aid", "adder"])]


def test_the_plainer_of_two_headings_is_read_and_the_other_named(tmp_path):
    terms, [warning] = load(tmp_path, "a.csv", "Name,Term\nAda,kazoo\n")
    assert terms == [Term("kazoo")] and "['Name'] (line 1) are not read" in warning


def test_a_sheet_of_names_beside_a_list_is_left_out(tmp_path):
    terms, [warning] = load(tmp_path, "a.xlsx", workbook(Team=[["Name"], ["Ada"]], List=[["written"], ["kazoo"]]))
    assert terms == [Term("kazoo")] and "['Team'] are left out" in warning


def from_flag(path, columns):
    parser = argparse.ArgumentParser(exit_on_error=False)
    vocab_options.add_vocab_options(parser)
    return vocab_options.listing_of(parser.parse_args(["--vocab", str(path), "--vocab-columns", columns]))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Gewicht;Begriff;Klang, etwa\n2;kazoo;casoo\n", "written=begriff, readings=Klang, etwa,weight=Gewicht"),
        ("Name (EN),Name (DE),Sounds like,Boost\nx,kazoo,casoo,2\n", "written=Name (DE)"),
        ("Term,Alias,A,B,Boost\nkazoo,toy,,casoo,2\n", "readings=A,readings=B"),
        ("7,kazoo,2,casoo,a toy\n", "written=2,weight=3,readings=4"),
    ],
)
def test_a_flag_names_the_columns(tmp_path, content, columns):
    assert from_flag(write(tmp_path / "a.csv", content), columns).terms == [KAZOO]


def test_a_mistake_in_the_columns_is_named(tmp_path):
    path = write(tmp_path / "a.csv", "Term,Klang\nkazoo,casoo\n")
    assert "lacks the headings ['klng']" in from_flag(path, "readings=Klng").findings[0].message
    with pytest.raises(argparse.ArgumentError, match="not FIELD=HEADING; the fields are written, readings"):
        from_flag(path, "Term")
    with pytest.raises(VocabularyError, match="number all that are to be read"):
        from_flag(path, "readings=2")
    with pytest.raises(VocabularyError, match="a column is named for 'term'"):
        load_vocabulary(path, columns={"term": "Term"})


@pytest.mark.parametrize("heading", ["written", "Word", "Name"])
def test_a_heading_among_the_terms_is_a_term(tmp_path, heading):
    words = ["kazoo", "Grafana", heading, "Zulip"]
    assert load(tmp_path, "a.csv", "\n".join(words))[0] == list(map(Term, words))


@pytest.mark.parametrize(
    ("content", "skipped"),
    [("Ada\nwritten\nZulip\n", "(line 1)"), ("Ada,\nBob,\nTerm,Boost\nZulip,\n", "(line 1 to line 2)")],
)
def test_rows_above_the_header_that_may_be_terms_are_named(tmp_path, content, skipped):
    terms, [warning] = load(tmp_path, "a.csv", content)
    assert terms == [Term("Zulip")] and skipped in warning


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.tsv"])
@pytest.mark.parametrize(
    "marks",
    [
        *([mark] * 3 for mark in ("- ", "* ", "•\t", "•", "o   ", "\uf0b7\t", "– ", "- [ ] ")),
        ["1. ", "2. ", "4. "],
        ["9)\t", "10)\t", "11)\t"],
        ["1\t", "2\t", "3\t"],
        ["a. ", "b. ", "c. "],
        ["1. ", "  - ", "2. "],
    ],
    ids=ascii,
)
def test_bullets_and_running_numbers_are_no_part_of_a_term(tmp_path, name, marks):
    words = ["Kazoo", "1. FC Köln", "Grafana"]
    lines = "".join(f"{mark}{word}\n" for mark, word in zip(marks, words, strict=True))
    assert load(tmp_path, name, ("written\n" if name == "a.csv" else "") + lines)[0] == list(map(Term, words))


@pytest.mark.parametrize(
    "content",
    [
        "1. FC Köln",
        "1. FC Köln\n1. FC Nürnberg\n1. FSV Mainz 05\n2. Bundesliga",
        "1. FC Köln\n2. Bundesliga\nWerder\nSchalke",
        "A. Smith\nB. Jones",
        "c. difficile\ne. coli",
        "-ism\n*nix\n+44",
        "o Porto\nLisboa",
    ],
)
def test_what_only_looks_like_a_marker_stays(tmp_path, content):
    assert load(tmp_path, "a.txt", content)[0] == list(map(Term, content.split("\n")))


@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        ("Kazoo – a toy\nZulip – a chat", "(as is 1 more like it); keep the term alone"),
        ("Kazoo = a toy\nAda\nBob\nCy", "keep the term alone"),
        ("Siobhan (shiv-awn)\nAda\nBob\nCy", "column 'readings'"),
        ("Kazoo, Grafana", "give each a line"),
        ("People:\nAda\nBob", "if it is a title"),
        ("We moved all of our dashboards to Grafana.", "jaxbias terms DOC -o terms.csv"),
    ],
)
def test_a_line_that_holds_more_than_a_term_is_named(tmp_path, name, content, remedy):
    warning = load(tmp_path, name, content)[1][-1]
    assert warning.startswith("line 1, ") and remedy in warning


@pytest.mark.parametrize(("name", "form"), [("a.txt", "{}\n"), ("a.csv", "term,boost\n{},2\n"), ("a.json", '["{}"]')])
@pytest.mark.parametrize(
    ("term", "mark"), [("**Ada**", "**"), ("`ls`", "`"), ("<b>Ada</b>", "</b>"), ("R&amp;D", "&amp;")]
)
def test_formatting_in_a_term_is_named(tmp_path, name, form, term, mark):
    warning = load(tmp_path, name, form.format(term))[1][-1]
    assert f"{term!r} would be written with its {mark!r}" in warning


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("written,readings,weight\nSmith, John\n", "in line 2, 'John' is a reading of 'Smith'"),
        ("Name,Pronunciation\nSmith, John\n", "in line 2, 'John' is a reading of 'Smith'"),
        ("Name,Notes,Boost\nAcme, inc.\n", "in line 2, 'inc.' is no part of 'Acme'"),
    ],
)
def test_a_comma_that_lacks_its_quotes_is_named(tmp_path, content, warning):
    [message] = load(tmp_path, "a.csv", content)[1]
    assert message.startswith(warning)


@pytest.mark.parametrize("name", ["a b.pdf", "a b.docx", "a b.PPTX", "a b.html", "a b.md", "a b.txt"])
def test_a_document_is_sent_to_the_terms_command(tmp_path, name):
    with pytest.raises(VocabularyError, match=rf"`jaxbias terms '.*{name}' -o terms\.csv`"):
        load(tmp_path, name, PROSE)
    assert len(load(tmp_path, name, PROSE, format="text")[0]) == 2


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "terms", "warning"),
    [
        ("everyday-headings.csv", [KAZOO], None),
        ("holds-the-word-written.csv", list(map(Term, ["kazoo", "Grafana", "written", "Zulip"])), "every row"),
        ("dash-bullets.csv", [Term("Kazoo"), Term("Grafana")], None),
        ("word-bullets.txt", [Term("Kazoo"), Term("Grafana")], None),
        ("word-bullets-tab.txt", [Term("Kazoo"), Term("Grafana")], None),
        ("unquoted-comma.csv", None, "line 2, 'John' is a reading"),
        ("glossary-dashes.txt", None, "line 1, 'Kazoo – a toy', is read as one term"),
        ("sound-in-brackets.txt", None, "line 1, 'Kazoo (ca-soo)', is read as one term"),
        ("one-line.txt", None, "give each a line"),
    ],
)
def test_the_shared_faults(caplog, name, terms, warning):
    loaded = load_vocabulary(SHARED / "faults" / "lists" / name)
    assert terms is None or loaded == terms
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)
