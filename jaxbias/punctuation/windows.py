"""From whitespace words to sub-tokens, and from a long run of sub-tokens to overlapping windows and back.

Axes: W words, N sub-tokens, K windows, T tokens in a window.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tokenizers

from jaxbias.punctuation.labels import Scheme

NO_TOKEN = -1  # for a word that the tokenizer drops, such as a zero-width space


def sub_tokens(tokenizer: tokenizers.Tokenizer, words: Sequence[str], scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """tokens[N], and for each word the place [W] among them of the sub-token that carries its label.

    The words go in already split, so "don't" stays one word however many pieces the tokenizer makes of it.
    """
    if scheme.keeps_accents and isinstance(tokenizer.normalizer, tokenizers.normalizers.BertNormalizer):
        tokenizer.normalizer.strip_accents = False
    encoding = tokenizer.encode(list(words), is_pretokenized=True, add_special_tokens=False)
    owners = np.array(encoding.word_ids, int)  # [N], ascending
    present, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
    places = np.full(len(words), NO_TOKEN)
    places[present] = firsts + counts - 1 if scheme.reads_last_token else firsts
    return np.array(encoding.ids, np.int32), places


class Windows(NamedTuple):
    """Windows of at most `size` tokens over a text, each overlapping the next by half or more."""

    starts: np.ndarray  # [K]
    size: int

    @classmethod
    def over(cls, count: int, size: int) -> "Windows":
        size = min(size, count)
        return cls(np.append(np.arange(0, count - size, max(size // 2, 1)), count - size), size)

    def cut(self, tokens: np.ndarray) -> np.ndarray:
        """tokens[N] -> [K, size]."""
        return tokens[self.starts[:, None] + np.arange(self.size)]

    def locate(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For places[W] in the text: the window [W] whose middle is nearest, and the place [W] within it."""
        borders = (self.starts[:-1] + self.starts[1:] + self.size) // 2
        windows = np.searchsorted(borders, places, "right")
        return windows, places - self.starts[windows]
