import functools

import jax
import numpy as np
import pytest

from jaxbias.search.beam import DEAD
from jaxbias.search.selection import top_k


def rows_of(size):
    """Scores with no ties, with many, with few above the floor, and in order either way."""
    rng = np.random.default_rng(size)
    rare = np.where(rng.random((40, size)) < 8 / size, rng.integers(1, 4, (40, size)), 0)
    sparse = [np.where(rare, rare, floor) for floor in (DEAD, -np.inf)]
    ordered = [np.arange(size), -np.arange(size), np.ones(size), np.full(size, -np.inf)]
    return np.vstack([rng.normal(size=(8, size)), rng.integers(200, size=(8, size)), *sparse, *ordered], dtype="f")


@pytest.mark.parametrize(("size", "k"), [(7, 6), (769, 6), (1024, 4), (8193, 6), (8193, 34), (51865, 1), (51865, 6)])
def test_the_choice_and_its_order_are_those_of_lax(size, k):
    scores = rows_of(size)
    best, places = jax.jit(jax.vmap(functools.partial(top_k, k=k)))(scores)
    expected = jax.lax.top_k(scores, k)
    np.testing.assert_array_equal(best, expected[0])
    np.testing.assert_array_equal(places, expected[1])
