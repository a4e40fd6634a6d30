"""A tokenizer as the spelling rule sees it: the folded characters that each token writes."""

import collections
import functools
from collections.abc import Iterable

import numpy as np

from jaxbias.tables.trie import ROOT, Trie
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.folding import APOSTROPHE, fold, joins

EDGE, INSIDE = 0, 1  # the two roots: at a word edge, and inside a word that is no term

# A byte of a split character is a lone surrogate, as `surrogateescape` decodes it.
_CONTINUATION_BYTES = range(0xDC80, 0xDCC0)
_LETTER_LEAD_BYTES = {*range(0xDCC3, 0xDCE2), *range(0xDCEA, 0xDCEE)}  # alphabets and Hangul; not symbols, kana or Han


def split_bytes(char: str) -> str:
    return "".join(chr(0xDC00 + byte) for byte in char.encode())


@functools.cache
def ends_word(char: str) -> bool:
    return not (joins(char) or ord(char) in _LETTER_LEAD_BYTES or ord(char) in _CONTINUATION_BYTES)


def next_root(root: int, char: str) -> int:
    """An apostrophe keeps the root, being a quote at an edge and a letter inside. So does a character's later byte."""
    if char == APOSTROPHE or ord(char) in _CONTINUATION_BYTES:
        return root
    return EDGE if ends_word(char) else INSIDE


class TokenIndex(Trie[str]):
    """Finds tokens by a stretch of their text, to walk beside the trie of spellings."""

    def __init__(self, entries: Iterable[tuple[int, str]]) -> None:
        super().__init__()
        self.ending: dict[int, list[int]] = collections.defaultdict(list)  # tokens whose text stops at a node
        self.closing: dict[int, list[int]] = collections.defaultdict(list)  # those that pass a word edge at it
        for token, text in entries:
            path = self.add(text)
            self.ending[path[-1] if path else ROOT].append(token)
            if not text.isascii() or not text.lstrip().isalnum():
                for node, last, following in zip(path, text, text[1:], strict=False):
                    if ends_word(last) or ends_word(following):
                        self.closing[node].append(token)


class Alphabet:
    """What the spelling rule needs of a tokenizer, whatever the list.

    Attributes:
        texts: each token's folded text.
        closes, inert: bool[V], as in `search.Automaton`.
        idle: int32[2, V], the root after each token, from each root, with no list.
        alike: int32[V], the first token with the same folded text. Only these are in the two indexes.
        starts: the tokens, by their whole text.
        words: the tokens, by their text from each place where a word may start.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.texts = [fold(text.decode(errors="surrogateescape")) for text in tokenizer.texts]
        self.inert = np.array([not text for text in self.texts])
        self.closes = np.array([bool(text) and ends_word(text[0]) for text in self.texts])
        self.idle = np.array(
            [[functools.reduce(next_root, text, root) for text in self.texts] for root in (EDGE, INSIDE)], np.int32
        )
        first: dict[str, int] = {}
        self.alike = np.array([first.setdefault(text, token) for token, text in enumerate(self.texts)], np.int32)
        spoken = [(token, text) for text, token in first.items() if text]
        self.starts = TokenIndex(spoken)
        self.words = TokenIndex((token, text[start:]) for token, text in spoken for start in _word_starts(text))
        self._chars = set("".join(self.texts))
        self.splits_characters = any(ord(char) in _CONTINUATION_BYTES for char in self._chars)

    def can_write(self, key: str) -> bool:
        return self._chars.issuperset(key) or all(
            char in self._chars or self._chars.issuperset(split_bytes(char)) for char in key
        )


def _word_starts(text: str) -> list[int]:
    """The places in a token's text where a term could start. No term starts with a space."""
    inner = range(1, len(text))
    starts = [0, *(at for at in inner if not (text[at - 1].isalpha() and joins(text[at - 1]) and joins(text[at])))]
    return [at for at in starts if text[at] != " "]


alphabet_of = functools.lru_cache(4)(Alphabet)
