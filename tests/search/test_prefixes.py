import numpy as np

from jaxbias.search.prefixes import count_nodes, grow

TOKENS, LENGTHS = [[1, 2, 3, 0], [1, 2, 4, 5], [9, 9, 9, 9], [1, 7, 3, 0]], [3, 4, 0, 3]


def test_a_shared_prefix_is_one_node_that_sees_only_its_own_prefixes():
    tree, nodes = grow(np.int32(8), *map(np.int32, (TOKENS, LENGTHS)), count_nodes(TOKENS, LENGTHS))
    assert [tree.last[seen].tolist() for seen in tree.visible] == [[8], [8, 1], [8, 1, 2], [8, 1, 2, 4], [8, 1, 7]]
    assert tree.places.tolist() == [0, 1, 2, 3, 2]
    used = [row[:length] for row, length in zip(nodes.tolist(), LENGTHS, strict=True)]
    assert used == [[0, 1, 2], [0, 1, 2, 3], [], [0, 1, 4]]
