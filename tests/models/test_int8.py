import re

import jax
import numpy as np
import pytest

from jaxbias import compile_vocabulary, decode_batch, load_model
from jaxbias.engine.scoring import score
from jaxbias.models import int8, machine
from jaxbias.models.layers import matvec
from jaxbias.search import Texts
from support.tones import heard, speak
from tests.models import random_whisper
from tests.paths import TINY_MODEL

RNG = np.random.default_rng(0)
MATRIX, INPUTS = RNG.normal(size=(48, 64)).astype("f"), RNG.normal(3, size=(2, 5, 64)).astype("f")


@pytest.fixture(params=["unsigned", "signed"])
def times(request, monkeypatch):
    monkeypatch.setattr(int8, "cpu_has", lambda _: request.param == "unsigned")
    return jax.jit(lambda matrix, x: int8.quantise(matrix, matrix.dtype).times(x))


def test_values_that_lie_on_the_levels_are_multiplied_exactly(times):
    matrix, x = np.float32([[127, -3, 0], [-254, 0, 2], [0, 0, 0]]), np.float32([[-10, 245, 7], [2, 2, 2], [0, 0, 0]])
    assert times(matrix, x).tolist() == [[-2005, 2554, 0], [248, -504, 0], [0, 0, 0]]


def test_each_row_and_each_vector_has_a_scale_of_its_own(times):
    rows, vectors = np.float32(10) ** RNG.integers(-4, 5, 48), np.float32(10) ** RNG.integers(-4, 5, (2, 5, 1))
    error = times(MATRIX * rows[:, None], INPUTS * vectors) / rows / vectors - INPUTS @ MATRIX.T
    assert 0 < np.abs(error).max() < 0.03 * (INPUTS @ MATRIX.T).std()


def test_a_vector_that_is_not_finite_stays_so_and_harms_no_other(times):
    spoilt = INPUTS.copy()
    spoilt[0, :2, 7] = np.nan, np.inf
    found = times(MATRIX, spoilt)
    assert not np.isfinite(found[0, :2]).any()
    np.testing.assert_array_equal(found[:, 2:], times(MATRIX, INPUTS)[:, 2:])


def test_the_unsigned_operand_reaches_xla_as_it_is(monkeypatch):
    monkeypatch.setattr(int8, "cpu_has", lambda _: True)
    program = jax.jit(int8.quantise(MATRIX, MATRIX.dtype).times).lower(INPUTS).as_text()
    assert "(tensor<2x5x64xui8>, tensor<48x64xi8>) -> tensor<2x5x48xi32>" in program


def rounded(stage):
    leaves = jax.tree.leaves(stage)
    return sum(leaf.dtype == np.int8 for leaf in leaves)


@pytest.mark.parametrize("flags", [{"avx2"}, {"avx512_bf16"}])
def test_parakeet_writes_the_same_text(monkeypatch, flags):
    monkeypatch.setattr(machine, "cpu_flags", lambda: flags)
    model = load_model(TINY_MODEL, dtype="int8")
    assert (rounded(model.stages[-1]), rounded(model.decoder)) == (10, 8)
    found = decode_batch(model.encode([speak("play the kazoo")]), compile_vocabulary(["kazoo"], model.tokenizer))
    assert (found[0].plain_text, found[0].text) == (heard("play the kazoo"), "play the kazoo")


def test_whispers_states_and_scores_are_close(tmp_path):
    random_whisper.save(tmp_path)
    exact, model = (load_model(tmp_path, dtype=dtype) for dtype in ("float32", "int8"))
    assert (rounded(model.stages), rounded(model.decoder)) == (6, 11)
    expected, encoded = (each.encode([speak("hello")]) for each in (exact, model))
    assert np.std(encoded.states - expected.states) < 0.05 * np.std(expected.states)
    texts = Texts(*np.int32([[0], [0], [1]]), np.int32([[20, 21, 22, 23]]), *np.int32([[0], [3]]))
    np.testing.assert_allclose(score(encoded, texts), score(expected, texts), rtol=0.05)


def test_a_lone_vector_does_not_widen_the_matrix():
    matrix = int8.quantise(MATRIX, MATRIX.dtype)
    for product, vectors in (matvec, INPUTS[0, 0]), (jax.vmap(matvec, (None, 0)), INPUTS[0, :1]):
        np.testing.assert_allclose(product(matrix, vectors), matrix.times(vectors), atol=1e-4)
        assert "-> tensor<2x" in re.search(r"dot_general.*", jax.jit(product).lower(matrix, vectors).as_text())[0]
