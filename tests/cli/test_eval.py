import csv
import json

import pytest

from jaxbias.cli import main

ROWS = [
    {"text": "ask jean valjean now", "plain_text": "Ask John Valgene now.", "pred_text": "Ask Jean Valjean now."},
    {"text": "javert came home", "plain_text": "Chaver came home.", "pred_text": "Chaver came Cosette."},
    {"text": "run kubectl", "plain_text": "Run cube control.", "pred_text": "Run kubectl.", "terms": ["kubectl"]},
]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rows, *flags, terms=("Jean Valjean", "Javert", "Cosette"), status=0):
        lines = "".join(f"{json.dumps(row)}\r\n" for row in rows)
        (tmp_path / "out.jsonl").write_text(lines, "utf-8-sig")
        (tmp_path / "terms.txt").write_text("\n".join(terms))
        assert main(["eval", "out.jsonl", *["--vocab", "terms.txt"] * bool(terms), *flags]) == status
        return capsys.readouterr()

    return run


def test_the_table_shows_before_and_after_and_what_was_written_instead(run):
    assert run(ROWS).out.splitlines() == [
        "rows: 3, words: 9, listed words: 4, spoiled words: 1",
        "",
        "          WER  U-WER   B-WER  Precision  Recall      F  Exact recall",
        "plain   55.56  20.00  100.00          -    0.00   0.00          0.00",
        "biased  22.22  20.00   25.00      66.67   66.67  66.67         66.67",
        "",
        "Term     Spoken  Hits  False alarms  Written instead",
        "Cosette       0     0             1",
        "Javert        1     0             0  chaver",
    ]
    assert "1 more with mistakes" in run(ROWS, "--top", "1").out


def test_what_a_person_typed_is_not_credited_to_the_list(run):
    review = {
        "decisions": [{"time": 1, "start": 0, "end": 6, "kind": "retype", "text": "Javert"}],
        "edits": [],
        "suggestions": [],
        "words": [],
    }
    rows = [
        {
            "text": "Javert came",
            "plain_text": "Chaver came",
            "pred_text": "Javert came",
            "words": [],
            "edits": [],
            "review": review,
        }
    ]
    assert "reviewed rows: 1, scored as the list left them" in run(rows).out
    assert [json.loads(run(rows, "--json", *flags).out)["recall"] for flags in ([], ["--corrected"])] == [0, 100]


def test_json_has_the_rates_and_every_term(run):
    report = json.loads(run(ROWS, "--json").out)
    assert [report[key] for key in ("wer", "u_wer", "b_wer", "f")] == pytest.approx(
        [200 / 9, 20, 25, 200 / 3], abs=1e-3
    )
    assert (report["plain"]["b_wer"], report["plain"]["precision"]) == (100, None)
    assert [term["term"] for term in report["terms"]] == ["Cosette", "Javert", "Jean Valjean", "kubectl"]
    assert report["terms"][1]["instead"] == {"chaver": 1}


def test_a_word_is_spoiled_if_it_was_right_without_the_list(run):
    rows = [
        {"text": "the sales force grew", "plain_text": "The sales force grew.", "pred_text": "The Salesforce grew."},
        {"text": "ask marius", "plain_text": "Ask Marry us.", "pred_text": "Ask Javert."},
    ]
    assert json.loads(run(rows, "--json").out)["spoiled"] == 2


def test_another_tools_output_needs_no_plain_text_and_no_list(run):
    report = json.loads(run([{"text": 42, "pred_text": "42"}], "--json", terms=()).out)
    assert (report["wer"], report["b_wer"], report["plain"], report["spoiled"]) == (0, None, None, None)


def test_numbers_are_compared_by_value_on_request(run):
    rows = [{"text": "five dollars", "pred_text": "$5"}]
    assert [json.loads(run(rows, "--json", *flags).out)["wer"] for flags in ([], ["--numbers"])] == [100, 0]


def test_rows_that_cannot_be_scored_are_counted(run):
    out, err = run([*ROWS, {"text": "lost", "error": "a.wav is empty"}, {"pred_text": "Hello."}], "--json")
    assert (json.loads(out)["rows"], json.loads(out)["skipped"]) == (3, 2)
    assert "1 of 5 rows failed" in err and "1 of 5 rows have no 'text'" in err


def test_terms_stay_text_in_the_sheet_and_the_terminal(run, tmp_path):
    terms = ["=SUM(A1)", "[bold]", "@home", "Smith, John", "a\u202eb"]
    out, _ = run([{"text": " ".join(terms), "pred_text": "", "terms": terms}], "--csv", "terms.csv", terms=())
    with (tmp_path / "terms.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {line["term"] for line in csv.DictReader(file)} == {"'=SUM(A1)", "'@home", *terms[1::2], terms[4]}
    assert "[bold]" in out and "a\\u202eb" in out


def test_counts_replace_earlier_counts_and_no_other_file(run, tmp_path):
    run(ROWS[:1], "--csv", "counts.csv")
    run(ROWS, "--csv", "counts.csv")
    assert "kubectl" in (tmp_path / "counts.csv").read_text("utf-8")
    (tmp_path / "names.csv").write_text("term,readings\nJavert,\n")
    assert "holds no such counts" in run(ROWS, "--csv", "names.csv", status=2).err
    assert (tmp_path / "names.csv").read_text() == "term,readings\nJavert,\n"


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([], [], "no transcript with a reference"),
        ([{"pred_text": "Hello."}], [], "no transcript with a reference"),
        ([{"audio_filepath": "a.wav", "text": "hello"}], [], "line 1: it has no 'pred_text'"),
        ([ROWS[0], {"text": ["a"], "pred_text": "a"}], [], "line 2: the text is ['a']"),
        ([ROWS[0] | {"terms": [{"weight": 1}]}], ["--strict"], "line 1: term 1: "),
        (ROWS, ["--csv", "./terms.txt"], "would overwrite an input"),
    ],
)
def test_bad_input_is_named(run, rows, flags, message):
    assert message in run(rows, *flags, status=2).err
