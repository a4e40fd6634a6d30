import tomllib

import pytest

from jaxbias import load_punctuator
from jaxbias.evaluation.punctuation import punctuation_f1
from jaxbias.io.bundled import bundled
from tests.paths import ROOT, SHARED


def test_no_model_needs_to_be_named():
    written = load_punctuator()("what do you expect for the next quarter in china")
    assert written == "What do you expect for the next quarter in China?"


def test_the_wheel_takes_the_model_and_it_is_small():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    folder = bundled("punctuation-en").relative_to(ROOT).as_posix()
    assert wheel["force-include"][folder] == f"jaxbias/{folder}"
    assert sum(path.stat().st_size for path in bundled("punctuation-en").iterdir()) < 10e6


@pytest.mark.shared
def test_f1_on_calls_that_training_never_saw():
    calls = sorted((SHARED / "earnings" / "test").glob("*.txt"))[:2]  # the benchmark takes them all
    scores = punctuation_f1([call.read_text(encoding="utf-8") for call in calls], load_punctuator().batch)
    assert scores["full stops"] >= 0.45
    assert scores["commas"] >= 0.45
    assert scores["capitals"] >= 0.60
