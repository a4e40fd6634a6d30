import json
import string

import pytest

from jaxbias.cli import main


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


def test_all_problems_are_reported_at_once(check):
    problems = {
        "Quillon,,high": "error: the weight of 'Quillon' is 'high'",
        "東京": "error: the model cannot write '東京'",
        "Kubecuddle,cube control": "error: 'cube control' stands for both 'kubectl' and 'Kubecuddle'",
        "Kz": "warning: 'Kz' is very short",
        "business": "warning: 'business' is an ordinary word",
        "Jonn,john": "warning: the reading 'john' is an ordinary word",
        "GPT-4": "warning: 'GPT-4' has digits, read as in 'GPT-four'",
    }
    fine = ["kubectl,cube control", "C++,c plus plus", "AT&T", "Monro Inc.", "um,,-1"]
    status, (*lines, summary) = check([*fine, *problems])
    assert (status, summary) == (1, "terms: 11, errors: 3, warnings: 4")
    for number, message in enumerate(problems.values(), 2 + len(fine)):
        assert sum(line.startswith(f"a.csv, line {number}: {message}") for line in lines) == 1


def test_symbols_need_a_reading_even_if_the_model_has_them(check, tmp_path):
    (tmp_path / "vocab.json").write_text(json.dumps({"c": 0, "+": 1, "3": 2, "m": 3}))
    status, lines = check(["C++", "3M"], "--language", "de", "--no-sounds")
    assert (status, ["has digits or symbols; add a reading" in line for line in lines]) == (0, [True, True, False])


@pytest.mark.parametrize(
    ("term", "flags", "status"), [("Valjean", ["--strict"], 0), ("Xu", [], 0), ("Xu", ["--strict"], 1)]
)
def test_warnings_fail_only_when_strict(check, term, flags, status):
    assert check([term], *flags)[0] == status


@pytest.mark.parametrize(
    ("row", "collision"),
    [
        ("Rust", "'Rust' is spelled like the ordinary word 'rust'"),
        ("LaTeX", "'LaTeX' is spelled like the ordinary word 'latex'"),
        ("Lyft", "'Lyft' sounds like the ordinary word 'lift'"),
        ("Zorblax,sneak", "the reading 'sneak' is an ordinary word"),
    ],
)
def test_collisions_with_ordinary_words_are_named(check, row, collision):
    status, (warning, _) = check([row], "--no-sounds")
    assert status == 0
    assert warning.startswith(f"a.csv, line 2: warning: {collision}")
    assert warning.endswith("only where the context shows that the name is meant; a weight above 1 forces it")


@pytest.mark.parametrize("row", ["Goodwin", "latex", "Rust,,1.5", "Rust,,-1", "Rust Foundation"])
def test_names_and_forced_terms_do_not_collide(check, row):
    assert check([row], "--no-sounds") == (0, ["terms: 1, errors: 0, warnings: 0"])


def test_sounds_are_shown_for_a_short_list_or_when_asked(check):
    assert check(["Phoebe,fay bay"])[1][0] == "a.csv, line 2: 'Phoebe' is expected to sound like fee-bee or fay bay"
    long = [f"Zorb{first}{second}ax" for first in "aeiou" for second in string.ascii_lowercase]
    shown = [sum("expected to sound" in line for line in check(long, *flags)[1]) for flags in ([], ["--sounds"])]
    assert shown == [0, len(long)]


def test_a_term_cannot_steer_the_terminal(check):
    _, lines = check(["\x1b[2Jx", "\u202e[bold]"])
    assert all(map(str.isprintable, lines))
    assert "[bold]" in "".join(lines)
