"""Runs a token classifier over bare text, and writes its labels onto the words.

Axes: W words, K windows, B windows in a batch, T tokens in a window, L labels.
"""

import functools
import logging
import os
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import regex
import tokenizers
from flax import nnx

from jaxbias.errors import ModelError
from jaxbias.io.bundled import bundled
from jaxbias.models.bert.files import load_classifier, load_text_tokenizer
from jaxbias.models.bert.network import TokenClassifier
from jaxbias.punctuation.bare import FINAL_MARKS, is_punctuated
from jaxbias.punctuation.labels import Case, Label, recased, recognise, wants_capital_after
from jaxbias.punctuation.windows import NO_TOKEN, Windows, sub_tokens

_BATCH = 16  # windows; a handful go through singly instead, so only two shapes are ever compiled
_MAX_TOKENS = 256  # in a window; more context than this changes little, and attention is quadratic
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")

_WORD = regex.compile(r"\S+")

logger = logging.getLogger(__name__)


@functools.partial(jax.jit, static_argnums=0)
def _logits(graph: nnx.GraphDef, state: nnx.State, tokens: jax.Array, lengths: jax.Array) -> jax.Array:
    """tokens[B, T], lengths[B] -> [B, T, L]."""
    return nnx.merge(graph, state)(tokens, lengths)


class Punctuator:
    """Restores marks and capitals. Words, their order and the space between them never change.

    A text that is already punctuated comes back as it is, and so does one in a script that the model cannot read.
    """

    def __init__(self, classifier: TokenClassifier, tokenizer: tokenizers.Tokenizer) -> None:
        self._scheme, self._labels = recognise(classifier.labels)
        self._tokenizer = tokenizer
        self._config = classifier.bert.config
        self._graph, self._state = nnx.split(classifier)
        self._width = min(classifier.bert.config.max_tokens, _MAX_TOKENS)
        self._opener, self._closer = tokenizer.encode("").ids  # [CLS] and [SEP]
        self._unknown = [token for name in _UNKNOWN_TOKENS if (token := tokenizer.token_to_id(name)) is not None]
        marks = {index: label.mark for index, label in enumerate(self._labels) if label}
        self._endings = {index: mark for index, mark in marks.items() if wants_capital_after(mark)}
        self._warned = False

    def __call__(self, text: str) -> str:
        return self.batch([text])[0]

    def batch(self, texts: Sequence[str]) -> list[str]:
        """Each of `texts` punctuated, as it would be alone, but with the windows of all sharing batches."""
        if isinstance(texts, str):
            raise TypeError("batch takes a list of texts; call the punctuator itself with a single one")
        plans = []
        rows: list[Any] = []
        for index, text in enumerate(texts):
            if not is_punctuated(text) and (encoded := self._encode(text)):
                tokens, places = encoded
                windows = Windows.over(len(tokens), self._width - 2)
                plans.append((index, places, windows, len(rows)))
                rows.extend(windows.cut(tokens))

        results = list(texts)
        logits = self._classify(rows)
        for index, places, windows, first_row in plans:
            row, column = windows.locate(places)
            results[index] = _write(texts[index], self._choose(logits[first_row + row, column], places != NO_TOKEN))
        return results

    def _encode(self, text: str) -> tuple[np.ndarray, np.ndarray] | None:
        """As `sub_tokens`, or None if there is too little that the model can read."""
        words = [FINAL_MARKS.sub("", word).lower() for word in _WORD.findall(text)]
        words = [word if any(map(str.isalnum, word)) else "" for word in words]  # a lone dash takes no label
        tokens, places = sub_tokens(self._tokenizer, words, self._scheme)
        if len(tokens) == 0:
            return None
        if np.isin(tokens, self._unknown).mean() <= 0.5:
            return tokens, places
        if not self._warned:
            self._warned = True
            logger.warning(
                "the punctuation model cannot read %r, so it stays bare; use one for its language", text[:40]
            )
        return None

    def _classify(self, rows: Sequence[np.ndarray]) -> np.ndarray:
        """K windows of tokens -> logits[K, T - 1, L], where column 0 is a window's first token and not [CLS]."""
        size = _BATCH if len(rows) > _BATCH // 4 else 1
        tokens = np.full((len(rows) + -len(rows) % size, self._width), self._config.pad_token_id, np.int32)
        lengths = np.zeros(len(tokens), np.int32)
        for index, row in enumerate(rows):
            lengths[index] = len(row) + 2
            tokens[index, : lengths[index]] = [self._opener, *row, self._closer]
        batches = [
            _logits(self._graph, self._state, tokens[start : start + size], lengths[start : start + size])
            for start in range(0, len(tokens), size)
        ]
        logits = np.concatenate([np.empty((0, self._width, len(self._labels)), np.float32), *batches])[: len(rows), 1:]
        if not np.isfinite(logits).all():
            raise ModelError("the punctuation model gives scores that are not finite; its weights are damaged")
        return logits

    def _choose(self, logits: np.ndarray, readable: np.ndarray) -> list[Label | None]:
        """logits[W, L], readable[W] -> each word's best label. The last word must end a sentence."""
        best = logits.argmax(axis=1)
        labels = [self._labels[index] if seen else None for index, seen in zip(best, readable, strict=True)]
        last = np.flatnonzero(readable)[-1]
        if (label := labels[last]) and self._endings:
            labels[last] = Label(label.case, self._endings[max(self._endings, key=logits[last].__getitem__)])
        return labels


def _write(text: str, labels: Sequence[Label | None]) -> str:
    """Puts a label on each word. A sentence opens with a capital, and a word's own marks and capitals stay."""
    all_capitals = text.isupper()  # which is how some speech models write bare text
    pieces, end, opens_sentence = [], 0, True
    for match, label in zip(_WORD.finditer(text), labels, strict=True):
        word = match[0]
        if label is not None:
            lower = recased(word, word.lower())
            if all_capitals or word == lower:
                word = lower
                case = Case.CAPITAL if opens_sentence and label.case is Case.UNCHANGED else label.case
            else:
                case = Case.UNCHANGED
            mark = "" if FINAL_MARKS.search(word) else label.mark
            word = Label(case, mark).apply(word)
            opens_sentence = wants_capital_after(word)
        pieces += [text[end : match.start()], word]
        end = match.end()
    return "".join(pieces) + text[end:]


def load_punctuator(name: str | os.PathLike[str] | None = None) -> Punctuator:
    """Loads a punctuation model from a folder or the Hugging Face hub. With no name, the bundled English one."""
    name = bundled("punctuation-en") if name is None else name
    classifier = load_classifier(name)
    return Punctuator(classifier, load_text_tokenizer(name, classifier.bert.config))
