"""What whole texts are paid under real tables, when every token costs the same."""

import jax
import numpy as np
import pytest

from jaxbias import Term, Tokenizer, compile_vocabulary
from jaxbias.search import Bias
from jaxbias.search.refund import refunded

PIECES = ["<|end|>", "▁the", "▁um", "brella", "▁jean", "ette", "▁val", "je", "an", "ska", "jean", ",", "▁", *"romeu"]
TOKENIZER = Tokenizer.from_pieces([*PIECES, *"vljant"])
NAMES = {"val": 1, "valjean": 1, "jerome": 1}


@jax.jit
def step(arrays, state, room, written, token, cost):
    bias = Bias(arrays, None, jax.numpy.ones(2))
    gains, rooms = refunded(bias, state, room, -cost * np.ones(len(TOKENIZER), np.float32), written, 0)
    return gains[token] + cost, bias.advance(state, token), rooms[token]


def paid(weights, text, cost):
    arrays = compile_vocabulary([Term(term, weight=weight) for term, weight in weights.items()], TOKENIZER).arrays
    total, state, room = 0.0, np.zeros(2, np.int32), np.float32(0)
    written = np.full(8, len(TOKENIZER))
    for place, token in enumerate(map(PIECES.index, [*text.split(), "<|end|>"])):
        bonus, state, room = step(arrays, state, room, written.copy(), token, cost)
        written[place] = token
        total += float(bonus)
    return total


@pytest.mark.parametrize(
    ("weights", "text", "cheap", "dear"),
    [
        pytest.param(NAMES, "▁the ▁val je an , ▁the", 2.7, 7, id="a term"),
        pytest.param(NAMES, "▁val jean ▁val jean", 1.8, 7, id="a repetition"),
        pytest.param({"um": 1, "jean": 1}, "▁um ▁jean", 1.8, 6, id="each of two"),
        pytest.param(NAMES, "▁val je ska ▁the", 0, 0, id="a word that begins with a term"),
        pytest.param({"jean valjean": 1}, "▁the ▁jean ▁val jean", 2.7, 12, id="a phrase"),
        pytest.param({"jean valjean": 1}, "▁jean ▁val ▁the", 0, 0, id="half a phrase"),
        pytest.param({"jean": 1, "jean valjean": 1}, "▁jean ▁val jean", 2.7, 12, id="no cost twice"),
        pytest.param({"um": -2}, "▁the ▁um ▁the", -4, -4, id="a suppressed term"),
        pytest.param({"um": -2}, "▁um brella", 0, 0, id="a word that begins with one"),
        pytest.param({"jean": -2, "jeanette": 1}, "▁jean ette", 1.8, 8, id="a term that begins with one"),
        pytest.param({"valjean": 1, "um": -2}, "▁val jean ▁um", 1.8 - 4, 7 - 4, id="one after a term"),
    ],
)
def test_a_term_is_paid_its_bonus_up_to_nine_tenths_of_its_cost(weights, text, cheap, dear):
    assert paid(weights, text, 1.0) == pytest.approx(cheap, abs=1e-4)
    assert paid(weights, text, 100.0) == pytest.approx(dear, abs=1e-3)
