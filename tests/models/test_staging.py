import numpy as np

from jaxbias.models.staging import Staging


def test_a_block_that_comes_back_is_lent_again_without_its_old_samples():
    staging = Staging()
    first = staging.padded([np.ones(6), np.ones(6)], 6)
    address = first.ctypes.data
    del first
    second = staging.padded([np.full(2, 3.0), np.zeros(0)], 4)
    assert second.ctypes.data == address
    assert second.tolist() == [[3, 3, 0, 0], [0, 0, 0, 0]]


def test_a_block_is_not_lent_again_while_a_part_of_it_is_in_use():
    staging = Staging()
    row = staging.padded([np.ones(4), np.ones(4)], 4)[1]
    staging.padded([np.zeros(4), np.zeros(4)], 4)
    assert row.tolist() == [1, 1, 1, 1]
