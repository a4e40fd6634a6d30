"""The `token` and `progressive` rules: automata over token ids."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxbias.errors import VocabularyError
from jaxbias.tables.packed import Moves, Packed, pack
from jaxbias.tables.strength import RULES
from jaxbias.tables.trie import ROOT, Trie
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.folding import to_hiragana, to_katakana


class TokenSequence(NamedTuple):
    tokens: tuple[int, ...]
    weight: float


@dataclasses.dataclass(frozen=True, kw_only=True)
class Progressive:
    """The `progressive` rule with its options: boosts that grow through a term and are never paid back.

    Attributes:
        default_weight: the weight of a rare term that has none of its own.
        cap: weights and bonuses stop at plus or minus this.
        first_token_factor: a term's first token gets this share of its weight.
        min_tokens: a spelling of fewer tokens gets no boost.
        case_sensitive: boost a form only as it is typed, not also in lower case and capitalised.
    """

    default_weight: float = 1.0
    cap: float = 5.0
    first_token_factor: float = 0.9
    min_tokens: int = 1
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            if not (isinstance(value, int | float) and math.isfinite(value) and value >= 0):
                raise VocabularyError(f"the progressive rule's {name} is {value!r}; give a finite number, 0 or more")


def rule_name(rule: str | Progressive) -> str:
    if isinstance(rule, Progressive):
        return "progressive"
    if rule not in RULES:
        raise VocabularyError(f"the rule is {rule!r}; choose from {', '.join(RULES)}")
    return rule


def options_of(rule: str | Progressive) -> Progressive | None:
    return _options(rule) if rule_name(rule) == "progressive" else None


def tokenise(typed: str, tokenizer: Tokenizer, rule: str | Progressive) -> Iterator[tuple[int, ...]]:
    """A form in the rule's cases and in both kana, at a word start and inside a word, if it has no unknown token."""
    cases = [typed, typed.lower()]
    if rule != "token":
        cases = [typed] if _options(rule).case_sensitive else [*cases, typed.capitalize()]
    if tokenizer.piece_to_id("e") is None and tokenizer.piece_to_id("E") is not None:  # it writes only capitals
        cases.append(typed.upper())
    for form in dict.fromkeys(kana for case in cases for kana in (case, to_hiragana(case), to_katakana(case))):
        tokens = tokenizer.encode(form)
        if tokens and tokenizer.texts[tokens[0]].startswith(b" "):  # the tokenizer adds the space itself
            inside = _spell_out(tokenizer.texts[tokens[0]][1:], tokenizer)
            choices = [tokens, [] if inside is None else inside + tokens[1:]]
        else:
            choices = [tokenizer.encode(" " + form), tokens]
        yield from (tuple(choice) for choice in choices if choice and not any(map(tokenizer.is_control, choice)))


def _spell_out(text: bytes, tokenizer: Tokenizer) -> list[int] | None:
    """`text` as one piece, or else piece by character, or by byte. None if it cannot be written."""
    if (whole := tokenizer.piece_to_id(text.decode(errors="replace"))) is not None:
        return [whole]
    tokens: list[int | None] = []
    for char in text.decode(errors="replace"):
        names = [char] if tokenizer.piece_to_id(char) is not None else [f"<0x{byte:02X}>" for byte in char.encode()]
        tokens += map(tokenizer.piece_to_id, names)
    return None if None in tokens else [token for token in tokens if token is not None]


def compile_sequences(sequences: Sequence[TokenSequence], tokenizer: Tokenizer, rule: str | Progressive) -> Packed:
    if rule == "token":
        return _compile_tokens(sequences, tokenizer)
    return _compile_progressive(sequences, tokenizer, _options(rule))


def _options(rule: str | Progressive) -> Progressive:
    return rule if isinstance(rule, Progressive) else Progressive()


def _compile_tokens(sequences: Sequence[TokenSequence], tokenizer: Tokenizer) -> Packed:
    """Potential is the weighted length of the longest unfinished match, and a finished one earns its own."""
    trie, paths = _add_all(sequences)
    unfinished, completion = [0.0] * len(trie), [0.0] * len(trie)
    for path, weight in paths:
        completion[path[-1]] = _stronger(completion[path[-1]], weight * len(path))
        for depth, node in enumerate(path[:-1], 1):
            unfinished[node] = max(unfinished[node], weight * depth)
    for _, _, node in trie.link():
        unfinished[node] = max(unfinished[node], unfinished[trie.fail[node]])
        completion[node] = completion[node] or completion[trie.fail[node]]
    return _pack(trie, [a + b for a, b in zip(unfinished, completion, strict=True)], completion, tokenizer)


def _compile_progressive(sequences: Sequence[TokenSequence], tokenizer: Tokenizer, options: Progressive) -> Packed:
    """A node's potential and completion are both the boost of the token that leads to it."""
    trie, paths = _add_all([sequence for sequence in sequences if len(sequence.tokens) >= options.min_tokens])
    boost = [0.0] * len(trie)
    for path, weight in paths:
        weight = min(max(weight, -options.cap), options.cap)
        if weight < 0:
            boost[path[-1]] = _stronger(boost[path[-1]], weight)
        for done, node in enumerate(path if weight > 0 else ()):
            factor = 1 + done / len(path) if done else options.first_token_factor
            boost[node] = _stronger(boost[node], min(weight * factor, options.cap))
    for _, _, node in trie.link():
        boost[node] = _stronger(boost[node], boost[trie.fail[node]])
    return _pack(trie, boost, boost, tokenizer)


def _stronger(first: float, second: float) -> float:
    """A suppression wins; otherwise the larger boost does."""
    return min(first, second) if min(first, second) < 0 else max(first, second)


def _add_all(sequences: Sequence[TokenSequence]) -> tuple[Trie[int], list[tuple[list[int], float]]]:
    trie = Trie[int]()
    trie.add_node()  # the second root, which only the spelling rule uses
    return trie, [(trie.add(tokens), weight) for tokens, weight in sequences]


def _pack(trie: Trie[int], potential: list[float], completion: list[float], tokenizer: Tokenizer) -> Packed:
    def onward(nodes: Sequence[int]) -> Moves:
        return {token: (child, 0.0) for node in reversed(nodes) for token, child in trie.children[node].items()}

    inert = np.array([not text for text in tokenizer.texts])
    return pack(
        potential=potential,
        completion=completion,
        closes=~inert,
        inert=inert,
        idle=np.zeros((2, len(tokenizer)), np.int32),
        root_moves=[onward([ROOT]), {}],
        moves=lambda node: (ROOT, onward(list(trie.suffixes(node))[:-1])),
    )
