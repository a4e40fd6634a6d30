import json

import pytest

from jaxbias.cli import main
from jaxbias.engine.devices import Resources
from jaxbias.evaluation import Score, tuning
from jaxbias.evaluation.tuning import Trial, Tuning
from jaxbias.models import Model
from support.audio_files import write_audio
from support.tones import speak
from tests.paths import TINY_MODEL

TEXTS = ["play the kazoo for me", "tell zack to come home"]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tuning, "choose_resources", lambda: Resources(batch_size=1))  # which other tests have compiled
    (tmp_path / "terms.txt").write_text("kazoo\nZack\n")
    for number, text in enumerate(TEXTS):
        write_audio(tmp_path / f"{number}.wav", speak(text))

    def run(rows, *flags, status=0, model=TINY_MODEL):
        (tmp_path / "clips.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        assert main(["tune", "clips.jsonl", "--model", str(model), "--dtype", "float32", *flags]) == status
        return capsys.readouterr()

    return run


def labelled():
    return [{"audio_filepath": f"{number}.wav", "text": text} for number, text in enumerate(TEXTS)]


def test_the_sweep_encodes_once_and_finds_the_strength_that_works(run, monkeypatch):
    encoded, encode = [], Model.encode
    monkeypatch.setattr(Model, "encode", lambda self, clips, gate: encoded.extend(clips) or encode(self, clips))
    found = json.loads(run(labelled(), "--vocab", "terms.txt", "--beams", "4", "--strengths", "0, 2", "--json").out)
    assert len(encoded) == len(TEXTS)
    assert [(trial["strength"], trial["b_wer"]) for trial in found["trials"]] == [(0, 100), (2, 0)]
    assert (found["plain"]["wer"], found["recommended"]["flags"]) == (20, "--beam 4 --strength 2")


def test_bad_and_unlabelled_rows_are_left_out(run, tmp_path):
    write_audio(tmp_path / "huge.wav", speak(TEXTS[0]) * 1e38, codec="pcm_f32le")
    rows = [
        *labelled(),
        {"audio_filepath": "huge.wav", "text": "loud"},
        {"audio_filepath": "gone.wav", "text": "lost"},
        {"audio_filepath": "0.wav"},
    ]
    out, err = run(rows, "--vocab", "terms.txt", "--beams", "4", status=1)
    assert "gone.wav" in err and err.count("not finite") == 1 and "1 of 5 rows have no 'text'" in err
    assert out.count("\n", 0, out.index("\n\n")) == 7  # no list, and six strengths
    assert out.endswith("(the defaults)\n")


def test_rows_own_terms_are_enough(run):
    rows = [row | {"terms": [term]} for row, term in zip(labelled(), ["kazoo", "Zack"], strict=True)]
    found = json.loads(run(rows, "--beams", "4", "--json").out)
    assert (found["plain"]["b_wer"], found["recommended"]["b_wer"]) == (100, 0)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (labelled(), [], "no terms to tune"),
        ([{"audio_filepath": "0.wav"}], ["--vocab", "terms.txt"], "no row with a reference"),
        ([{"audio_filepath": "0.wav", "text": {}}], ["--vocab", "terms.txt"], "line 1: the text is {}"),
    ],
)
def test_mistakes_show_before_the_model_loads(run, rows, flags, message):
    assert message in run(rows, *flags, status=2, model="./no-such-model").err


def scored(other_errors, listed_errors):
    return Score(1100, other_errors + listed_errors, 100, listed_errors, {})


def test_the_trade_off_is_drawn_and_the_fewest_errors_win():
    trials = [
        Trial(4, 0.8, True, scored(20, 10)),
        Trial(4, 1.2, False, scored(21, 5)),
        Trial(4, 2, False, scored(40, 4)),
    ]
    _, plot, advice = Tuning(scored(20, 17), trials, 9).to_text().split("\n\n")
    lines = plot.splitlines()
    assert [lines[1], lines[8], lines[13], lines[14]] == [
        " 17.00 | 0",
        "       | a",
        "       |    b*",
        "  4.00 | " + "c".rjust(60),
    ]
    assert advice.splitlines() == [
        "The best setting makes 26 errors against the defaults' 30, in 1,100 words.",
        "Recommended: --beam 4 --strength 1.2",
    ]


def test_a_list_that_only_harms_is_said_to():
    assert "more errors than no list" in Tuning(scored(20, 5), [Trial(4, 1, True, scored(25, 5))], 9).to_text()
