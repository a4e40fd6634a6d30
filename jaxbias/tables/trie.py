"""A trie with Aho–Corasick failure links, over characters or token ids."""

import collections
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

ROOT = 0

Symbol = TypeVar("Symbol", bound=Hashable)


class Trie(Generic[Symbol]):
    """Nodes are numbers. A root is its own failure link."""

    def __init__(self) -> None:
        self.children: list[dict[Symbol, int]] = []
        self.fail: list[int] = []
        self.add_node()

    def __len__(self) -> int:
        return len(self.children)

    def add_node(self) -> int:
        self.children.append({})
        self.fail.append(len(self.fail))
        return len(self.fail) - 1

    def add(self, symbols: Iterable[Symbol], node: int = ROOT) -> list[int]:
        """Adds a path from `node`, and gives the node after each symbol."""
        path = []
        for symbol in symbols:
            edges = self.children[node]
            if symbol not in edges:
                edges[symbol] = self.add_node()
            node = edges[symbol]
            path.append(node)
        return path

    def restart(self, root: int, symbol: Symbol) -> int:
        """The root to which `symbol` leads from `root` when it starts nothing."""
        return ROOT

    def step(self, node: int, symbol: Symbol) -> int:
        while symbol not in self.children[node]:
            if self.fail[node] == node:
                return self.restart(node, symbol)
            node = self.fail[node]
        return self.children[node][symbol]

    def link(self) -> Iterator[tuple[int, Symbol, int]]:
        """Sets the failure links. Yields (parent, symbol, node) for each node, after its parent and its link."""
        queue = collections.deque([ROOT])
        while queue:
            parent = queue.popleft()
            for symbol, node in self.children[parent].items():
                if self.fail[node] == node:  # else a second way to a node already linked
                    after = self.restart(ROOT, symbol) if parent == ROOT else self.step(self.fail[parent], symbol)
                    self.fail[node] = after
                    queue.append(node)
                    yield parent, symbol, node

    def suffixes(self, node: int) -> Iterator[int]:
        """`node` and the nodes that its failure links lead through, the root last."""
        while self.fail[node] != node:
            yield node
            node = self.fail[node]
        yield node
