"""Scores restored punctuation against the text that it was removed from."""

from collections.abc import Callable, Sequence

import numpy as np

from jaxbias.punctuation.labels import Case, Label, read_labels

_KINDS: dict[str, Callable[[Label], bool]] = {
    "full stops": lambda label: label.mark == ".",
    "commas": lambda label: label.mark == ",",
    "question marks": lambda label: label.mark == "?",
    "capitals": lambda label: label.case is not Case.UNCHANGED,
}


def punctuation_f1(references: Sequence[str], punctuate: Callable[[list[str]], list[str]]) -> dict[str, float]:
    """F1 over words, from 0 to 1, for each kind of mark and for an initial capital. NaN where a kind never occurs.

    `punctuate` gets each reference as one run of bare lower-case words, with no line breaks to go by.
    """
    labelled = [read_labels(reference) for reference in references]
    restored = punctuate([" ".join(word for word, _ in words) for words in labelled])
    pairs = [
        (expected, found)
        for words, text in zip(labelled, restored, strict=True)
        for (_, expected), (_, found) in zip(words, read_labels(text), strict=True)
    ]
    scores = {}
    for kind, has in _KINDS.items():
        hits = np.array([(has(expected), has(found)) for expected, found in pairs], bool).reshape(-1, 2)
        scores[kind] = float(2 * hits.all(axis=1).sum() / hits.sum()) if hits.any() else float("nan")
    return scores
