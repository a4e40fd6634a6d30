import jax
import numpy as np
import pytest

from jaxbias.search.sparse import CHUNK, map_where


@jax.jit
def doubled_and_summed(wanted, values):
    return map_where(lambda row: (2 * row, row.sum()), wanted, values)


@pytest.mark.parametrize("count", [0, 1, CHUNK, CHUNK + 1, 3 * CHUNK - 3])
def test_every_wanted_entry_is_computed(count):
    rng = np.random.default_rng(count)
    wanted, values = rng.permutation(3 * CHUNK - 3).reshape(-1, 3) < count, rng.integers(100, size=(CHUNK - 1, 3, 5))
    doubled, summed = doubled_and_summed(wanted, values)
    np.testing.assert_array_equal(doubled[wanted], 2 * values[wanted])
    np.testing.assert_array_equal(summed[wanted], values[wanted].sum(axis=-1))
