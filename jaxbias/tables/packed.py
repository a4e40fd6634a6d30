"""The arrays of one list on the host, as every rule fills them and as they are stored."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import numpy.typing as npt

Ints = npt.NDArray[np.int32]
Floats = npt.NDArray[np.float32]
Flags = npt.NDArray[np.bool_]
Moves = Mapping[int, tuple[int, float]]  # token -> the node it leads to, and the credit earned inside the token


@dataclasses.dataclass(frozen=True)
class Packed:
    """The fields of `search.Automaton` and `search.PackedRows`, with no padding. State 0 is the start."""

    potential: Floats  # [S]
    completion: Floats  # [S]
    closes: Flags  # [V]
    inert: Flags  # [V]
    shared_targets: Ints  # [2, V]
    shared_gains: Floats  # [2, V]
    choice: Ints  # [S]
    offsets: Ints  # [S + 1]
    tokens: Ints  # [E]
    targets: Ints  # [E]
    gains: Floats  # [E]

    def dense(self, shared: npt.NDArray, entries: npt.NDArray) -> npt.NDArray:
        """[S, V] from `shared` rows [2, V] and the `entries` [E] that override them."""
        rows = shared[self.choice]
        rows[np.repeat(np.arange(len(rows)), np.diff(self.offsets)), self.tokens] = entries
        return rows

    def copied_to(self, alike: Ints) -> "Packed":
        """These arrays with each token doing what token `alike[token]` does. Only those may have entries so far."""
        members, sizes = np.argsort(alike, stable=True).astype(np.int32), np.bincount(alike, minlength=len(alike))
        copies = sizes[self.tokens]
        ends = np.cumsum(np.r_[0, copies], dtype=np.int32)
        places = np.repeat(np.cumsum(sizes)[self.tokens] - ends[1:], copies) + np.arange(ends[-1])
        return dataclasses.replace(
            self,
            shared_targets=self.shared_targets[:, alike],
            shared_gains=self.shared_gains[:, alike],
            offsets=ends[self.offsets],
            tokens=members[places],
            targets=np.repeat(self.targets, copies),
            gains=np.repeat(self.gains, copies),
        )


def pack(
    *,
    potential: Sequence[float],
    completion: Sequence[float],
    closes: Flags,
    inert: Flags,
    idle: Ints,
    root_moves: Sequence[Moves],
    moves: Callable[[int], tuple[int, Moves]],
) -> Packed:
    """Makes states of the nodes that a token boundary reaches, and keeps the moves that differ from a shared row.

    Args:
        potential: by node. Nodes 0 and 1 are the roots, each with a shared row.
        completion: by node.
        closes: bool[V].
        inert: bool[V].
        idle: int32[2, V], the root to which each token leads from each root when it starts nothing.
        root_moves: for each root, the tokens that may do otherwise.
        moves: for any other node, the root whose row it shares and the tokens that may do otherwise.
    """
    nodes, states = [0, 1], {0: 0, 1: 1}

    def number(node: int) -> int:
        if node not in states:
            states[node] = len(nodes)
            nodes.append(node)
        return states[node]

    shared_targets, shared_gains = idle.copy(), np.zeros(idle.shape, np.float32)
    for root, row in enumerate(root_moves):
        shared_targets[root, list(row)] = [number(node) for node, _ in row.values()]
        shared_gains[root, list(row)] = [potential[node] + earned for node, earned in row.values()]

    choice, offsets, tokens, targets, gains = [0, 1], [0, 0, 0], [], [], []
    while len(choice) < len(nodes):
        root, row = moves(nodes[len(choice)])
        for token, (node, earned) in row.items():
            if (node, earned) != root_moves[root].get(token, (idle.item(root, token), 0)):
                tokens.append(token)
                targets.append(number(node))
                gains.append(potential[node] + earned)
        choice.append(root)
        offsets.append(len(tokens))

    return Packed(
        np.array(potential, np.float32)[nodes],
        np.array(completion, np.float32)[nodes],
        closes,
        inert,
        shared_targets,
        shared_gains,
        np.array(choice, np.int32),
        np.array(offsets, np.int32),
        np.array(tokens, np.int32),
        np.array(targets, np.int32),
        np.array(gains, np.float32),
    )
