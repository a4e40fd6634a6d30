"""The `spelling` rule: an automaton over the characters of the spellings, composed with the tokenizer."""

import itertools
from collections.abc import Iterable, Iterator

from jaxbias.tables.alphabet import EDGE, INSIDE, Alphabet, TokenIndex, ends_word, next_root, split_bytes
from jaxbias.tables.packed import Moves, Packed, pack
from jaxbias.tables.trie import ROOT, Trie
from jaxbias.vocabulary.folding import POSSESSIVE, fold, fold_char, to_hiragana, to_katakana
from jaxbias.vocabulary.spellings import Spelling

# The most extra credit that a prefix takes from a heavy term while a lighter one shares it. The lighter term's next
# character earns this back, so following it never costs anything, and greedy search does not stall on blanks.
HEAVY_LEAD = 1.0


class _Spellings(Trie[str]):
    """The character automaton. Credit that a shorter term has banked on the way to a node is not given again.

    Attributes:
        potential, completion: by node, as in `search.Automaton`.
        arrival: by node, credit kept at once, since a term that ends in a symbol or an unspaced script needs no edge.
    """

    def __init__(self, weighted: Iterable[tuple[Spelling, float]], splits_characters: bool) -> None:
        super().__init__()
        self.add_node()  # INSIDE
        self.worth: dict[int, float] = {}  # of the spelling that ends in a node
        self._advanced: dict[int, float] = {}
        paths = [(spelling, weight, self.add(spelling.key)) for spelling, weight in weighted]
        self._share_prefixes(paths)
        for spelling, _, path in paths:
            self._add_variants(spelling.key, path)
        for spelling, _, path in paths if splits_characters else ():
            self._add_bytes(spelling, path)
        self.children[INSIDE] = {char: node for char, node in self.children[EDGE].items() if ends_word(char)}
        self._settle_credit()

    def restart(self, root: int, symbol: str) -> int:
        return next_root(root, symbol)

    def _share_prefixes(self, paths: list[tuple[Spelling, float, list[int]]]) -> None:
        """A prefix takes the largest weight among its terms, but never makes a lighter one dear to finish."""
        limit: dict[int, float] = {}
        for _, weight, path in sorted(paths, key=lambda entry: entry[1]):
            self.worth[path[-1]] = weight * len(path)
            for depth, node in enumerate(path if weight > 0 else (), 1):
                most = limit.setdefault(node, max(weight, 1) * depth + HEAVY_LEAD)
                self._advanced[node] = min(weight * depth, most)

    def _add_variants(self, key: str, path: list[int]) -> None:
        """A run of spaces is one space, and a possessive earns what its term does."""
        for node in itertools.compress(path, map(str.isspace, key)) if " " in key else ():
            self.children[node][" "] = node
        if not ends_word(key[-1]):
            for node in self.add(POSSESSIVE, path[-1]):
                self.worth.setdefault(node, self.worth[path[-1]])
                self._advanced[node] = max(self._advanced.get(node, 0), self._advanced.get(path[-1], 0))

    def _add_bytes(self, spelling: Spelling, path: list[int]) -> None:
        """Adds a second way across each character of several bytes, for tokens that split it."""
        nodes, depth = [EDGE, *path], 0
        for typed in spelling.form:
            folded = fold_char(typed)
            if not spelling.key.startswith(folded, depth):
                continue
            before, after = nodes[depth], nodes[depth + len(folded)]
            depth += len(folded)
            for char in dict.fromkeys([typed, typed.lower(), typed.upper(), to_hiragana(typed), to_katakana(typed)]):
                if len(char) == 1 and not char.isascii() and fold(char) == folded:
                    split = split_bytes(char)
                    partial = self.add(split[:-1], before)
                    self.children[partial[-1]][split[-1]] = after
                    for node in partial:
                        self._advanced[node] = max(self._advanced.get(node, 0), self._advanced.get(after, 0))

    def _settle_credit(self) -> None:
        self.potential, self.completion, self.arrival = ([0.0] * len(self) for _ in range(3))
        banked, advanced = [0.0] * len(self), [0.0] * len(self)
        for parent, char, node in self.link():
            shorter = self.fail[node]
            banked[node] = banked[parent] + (self.completion[parent] if ends_word(char) else 0)
            if node in self.worth:
                worth = self.worth[node]
                earned = max(worth - banked[node], 0) if worth > 0 else worth
            else:
                earned = self.completion[shorter] + self.arrival[shorter]
            (self.arrival if ends_word(char) else self.completion)[node] = earned
            banked[node] += self.arrival[node]
            advanced[node] = max(self._advanced.get(node, 0) - max(banked[node], 0), advanced[shorter])
            self.potential[node] = advanced[node] + min(self.completion[node], 0)

    def run(self, node: int, text: str) -> tuple[int, float]:
        """The node after `text`, and the credit banked in it. A first character that closes is left to `closes`."""
        node = self.step(node, text[0])
        earned = self.arrival[node]
        for char in text[1:]:
            if self.completion[node] and ends_word(char):
                earned += self.completion[node]
            node = self.step(node, char)
            earned += self.arrival[node]
        return node, earned

    def followers(self, start: int, index: TokenIndex) -> Iterator[int]:
        """The tokens whose text, from `start`, stays on a spelling to the token's end or past a term's."""
        pending = [(start, ROOT)]
        while pending:
            node, branch = pending.pop()
            twigs = index.children[branch]
            for char, child in self.children[node].items():
                if (twig := twigs.get(char)) is not None:
                    yield from index.ending.get(twig, ())
                    if child in self.worth:
                        yield from index.closing.get(twig, ())
                    pending.append((child, twig))


def compile_spellings(weighted: Iterable[tuple[Spelling, float]], alphabet: Alphabet) -> Packed:
    automaton = _Spellings(weighted, alphabet.splits_characters)

    def run(node: int, tokens: Iterable[int]) -> Moves:
        return {token: automaton.run(node, alphabet.texts[token]) for token in tokens}

    def moves(node: int) -> tuple[int, Moves]:
        *open_matches, root = automaton.suffixes(node)
        followers = (token for start in open_matches for token in automaton.followers(start, alphabet.starts))
        return root, run(node, followers)

    starters = dict.fromkeys(automaton.followers(EDGE, alphabet.words))
    return pack(
        potential=automaton.potential,
        completion=automaton.completion,
        closes=alphabet.closes,
        inert=alphabet.inert,
        idle=alphabet.idle,
        root_moves=[run(EDGE, starters), run(INSIDE, starters)],
        moves=moves,
    ).copied_to(alphabet.alike)
