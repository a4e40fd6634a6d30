import numpy as np
import pytest

from jaxbias import Term, Tokenizer, VocabTables, compile_vocabulary
from jaxbias.tables.device import to_device
from jaxbias.transcript import Draft, Mark, TimedText
from tests.cases import cases
from tests.spelled import BYTES, hear, undo

both_forms = pytest.mark.parametrize("dense", [True, False], ids=["dense", "packed"])


def timed(words):
    texts = (f" {text}".encode() for text, _, _ in words)
    return TimedText.from_tokens(texts, (Mark(start, end, 0.0) for _, start, end in words))


def bonus_after(emitted, tables, dense):
    arrays = to_device(tables, dense=dense)
    state = arrays.start()
    for token in emitted:
        state = arrays.advance(state, token)
    return np.asarray(arrays.bonus(state))


@cases("guard")
def test_guard(case):
    tables = compile_vocabulary(case["terms"], BYTES)
    result = Draft(timed(case["plain"]), timed(case["biased"]), [], tables).finish()
    assert result.text == case["expect"]
    assert undo(result) == result.plain_text == " ".join(word for word, _, _ in case["plain"])


@pytest.mark.parametrize("beam_size", [1, 4])
@cases("written-forms", "kana")
def test_written_forms(case, beam_size):
    result = hear(case["heard"], [Term(**term) for term in case["terms"]], beam_size=beam_size)
    assert result.text == case["expect"]
    assert undo(result) == result.plain_text == case["heard"]


@both_forms
@cases("token-rule")
def test_token_rule(case, dense):
    tables = VocabTables.from_token_sequences(case["sequences"], Tokenizer.from_pieces("abc", blank_id=3))
    scores = np.array(case["logits"]) + case["strength"] * bonus_after(case["emitted"], tables, dense)
    assert scores.argmax() == case["pick"]


@both_forms
@cases("progressive")
def test_progressive_rule(case, dense):
    tables = VocabTables.from_token_sequences(
        [hotword["tokens"] for hotword in case["hotwords"]],
        Tokenizer.from_pieces("abcdefghij", blank_id=10),
        weights=[hotword["weight"] for hotword in case["hotwords"]],
        rule="progressive",
    )
    expected = [case["bonus"].get(str(token), 0) for token in range(11)]
    np.testing.assert_allclose(bonus_after(case["emitted"], tables, dense), expected, atol=1e-5)
