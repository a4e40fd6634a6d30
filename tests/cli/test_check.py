import json
import string

import pytest

from jaxbias.cli import main
from tests.paths import SHARED


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pieces = ["<pad>", "|", *string.ascii_lowercase]
    (tmp_path / "vocab.json").write_text(json.dumps({piece: token for token, piece in enumerate(pieces)}))

    def run(rows, *flags):
        (tmp_path / "a.csv").write_text("\n".join(["written,readings,weight", *rows]), "utf-8")
        status = main(["check", "a.csv", "--tokenizer", "vocab.json", *flags])
        return status, capsys.readouterr().out.splitlines()

    return run


def test_all_problems_are_reported_at_once_and_the_gravest_first(check):
    rows = ["Rust", "Jonn,john", "Quillon,,high", "東京", "kubectl,cube control", "Kubecuddle,cube control"]
    status, lines = check([*rows, "Kristin", "Christin", "Lyft", "LaTeX"], "--no-sounds")
    expected = [
        ("a.csv, line 4: error: the weight of 'Quillon' is 'high'", ""),
        ("a.csv, line 5: error: the model cannot write '東京'", ""),
        ("a.csv, line 7: error: 'cube control' stands for both 'kubectl' and 'Kubecuddle'", ""),
        ("a.csv: warning: terms that sound the same", ": 'Kristin' and 'Christin' (line 9)"),
        ("a.csv: warning: terms spelled like", ": 'john' for 'Jonn' (line 3), 'Rust' (line 2), 'LaTeX' (line 11)"),
        ("a.csv: warning: terms sounding like", "'Lyft' like 'lift' (line 10)"),
        ("terms: 9, errors: 3, warnings: 3", ""),
    ]
    assert status == 1
    for line, (start, end) in zip(lines, expected, strict=True):
        assert line.startswith(start) and line.endswith(end)


def test_what_the_guard_handles_is_not_warned_of(check):
    rows = ["EPS", "FX", "GPT-4", "AT&T", "Monro Inc.", "um,,-1", "Goodwin", "latex", "business", "Health Care"]
    rows += ["Rust,,1.5", "Rust Foundation", "C++,c plus plus"]
    assert check(rows, "--no-sounds") == (0, ["terms: 13, errors: 0, warnings: 0"])


def test_symbols_need_a_reading_even_if_the_model_has_them(check, tmp_path):
    (tmp_path / "vocab.json").write_text(json.dumps({"c": 0, "+": 1, "3": 2, "m": 3}))
    status, (warning, _) = check(["C++", "3M"], "--language", "de", "--no-sounds")
    assert status == 0
    assert warning.endswith("need a reading that spells how they are spoken: 'C++' (line 2), '3M' (line 3)")


@pytest.mark.parametrize(
    ("term", "flags", "status"), [("Valjean", ["--strict"], 0), ("Rust", [], 0), ("Rust", ["--strict"], 1)]
)
def test_warnings_fail_only_when_strict(check, term, flags, status):
    assert check([term], *flags)[0] == status


def test_a_long_warning_is_cut_unless_all_is_asked_for(check, monkeypatch):
    monkeypatch.setattr("jaxbias.cli.check.MOST_NAMED", 1)
    assert check(["Rust", "Apple"], "--no-sounds")[1][0].endswith("'Apple' (line 3), and 1 more, which --all shows")
    assert check(["Rust", "Apple"], "--no-sounds", "--all")[1][0].endswith("'Apple' (line 3), 'Rust' (line 2)")


def test_the_extra_for_japanese_is_named_where_it_is_missing(check, tmp_path, monkeypatch):
    (tmp_path / "vocab.json").write_text(json.dumps({"円": 0, "高": 1}))
    assert check(["円高"], "--language", "ja")[1][0].endswith("is expected to sound like en-da-ka")
    monkeypatch.setattr("jaxbias.vocabulary.japanese.is_read", lambda language: False)
    assert check(["円高"], "--language", "ja")[1][1].endswith("pip install 'jaxbias[japanese]'")


@pytest.mark.shared
def test_a_real_glossary_gets_a_few_warnings(check, capsys):
    glossary = SHARED / "faults" / "lists" / "analyst-glossary.csv"
    main(["check", str(glossary), "--tokenizer", "vocab.json"])
    out = capsys.readouterr().out
    assert len(out.splitlines()) <= 15 and "'Consumer'" in out and "'EPS'" not in out


def test_sounds_are_shown_for_a_short_list_or_when_asked(check):
    assert check(["Phoebe,fay bay"])[1][0] == "a.csv, line 2: 'Phoebe' is expected to sound like fee-bee or fay bay"
    long = [f"Zorb{first}{second}ax" for first in "aeiou" for second in string.ascii_lowercase]
    shown = [sum("expected to sound" in line for line in check(long, *flags)[1]) for flags in ([], ["--sounds"])]
    assert shown == [0, len(long)]


def test_a_term_cannot_steer_the_terminal(check):
    _, lines = check(["\x1b[2Jx", "\u202e[bold]"])
    assert all(map(str.isprintable, lines))
    assert "[bold]" in "".join(lines)
