import pytest

import jaxbias
from jaxbias.punctuation import punctuator
from support.tones import heard
from tests.jobs.jobs import PHRASES, read_rows, texts, transcribe
from tests.punctuation.planted import planted


@pytest.mark.parametrize("named", [[], ["some/model"]])
def test_the_flag_punctuates_before_the_written_forms(calls, terms, tmp_path, monkeypatch, named):
    models = {next(iter(named), None): planted({"play": "LOWER_COMMA", "the": "LOWER_O", "casoo": "UPPER_O"})}
    monkeypatch.setattr(punctuator, "load_punctuator", models.pop)
    assert transcribe(calls / "0.wav", "--vocab", terms, "-o", tmp_path / "out.jsonl", "--punctuate", *named) == 0
    [row] = read_rows(tmp_path / "out.jsonl")
    assert (row["plain_text"], row["pred_text"]) == ("Play, the Casoo.", "Play, the kazoo.")
    assert "punctuation_error" not in row


def test_a_missing_model_costs_one_warning_and_no_transcript(calls, tmp_path, capsys):
    assert transcribe(calls, "-o", tmp_path / "out.jsonl", "--punctuate", tmp_path) == 0
    rows = read_rows(tmp_path / "out.jsonl")
    assert texts(rows) == [*map(heard, PHRASES)]
    assert all("has no config.json" in row["punctuation_error"] for row in rows)
    assert capsys.readouterr().err.count("without punctuation") == 1


def test_a_punctuator_that_fails_or_changes_words_leaves_those_rows_bare(tiny, calls, caplog):
    answers = {"sacc went home": "Zack went home.", "open the window": "Open the window."}
    rows = list(jaxbias.transcribe(calls, model=tiny, punctuate=answers.__getitem__, batch_size=1))
    assert texts(rows) == ["play the casoo", "sacc went home", "Open the window.", "bring more water"]
    assert ["punctuation_error" in row for row in rows] == [True, True, False, True]
    assert caplog.text.count("without punctuation") == 1
