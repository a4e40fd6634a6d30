"""The judge's training examples: the evidence for each choice, and what the reference says of it.

Axes: N candidates, F features, P pairs of rivals.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from jaxbias.evaluation.normalising import normalise
from jaxbias.transcript.guard.candidates import Candidate, rivals_of
from jaxbias.transcript.guard.evidence import FEATURES, Context, Features, evidence
from jaxbias.transcript.guard.written import written_as
from jaxbias.vocabulary.folding import fold as fold_case
from jaxbias.vocabulary.frequency import ORDINARY, zipf
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin, Spelling

COLUMN = {name: column for column, name in enumerate(FEATURES)}


class Label(NamedTuple):
    right: bool | None  # whether a candidate writes what was said, in its term's best span; None where nothing tells
    misheard: bool  # whether some of its plain words were not said


class Examples(NamedTuple):
    evidence: np.ndarray  # float32[N, F]
    right: np.ndarray  # bool[N]
    misheard: np.ndarray  # bool[N]
    weights: np.ndarray  # float32[N]
    folds: np.ndarray  # int[N]
    rivals: np.ndarray  # int[P, 2], each pair in both orders

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        firsts = itertools.accumulate((len(part.right) for part in parts), initial=0)
        moved = (part._replace(rivals=part.rivals + first) for part, first in zip(parts, firsts, strict=False))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def only(self, wanted: np.ndarray) -> "Examples":
        """Those that bool[N] marks."""
        rivals = (np.cumsum(wanted) - 1)[self.rivals[wanted[self.rivals].all(axis=1)]]
        return Examples(*(field[wanted] for field in self[:-1]), rivals)


def examples(
    candidates: Sequence[Candidate],
    labels: Sequence[Label],
    context: Context,
    features: Features,
    weight: float,
    fold: int,
) -> Examples:
    rivals, count = rivals_of(candidates), len(candidates)
    pairs = np.array([(own, other) for own, others in enumerate(rivals) for other in others], int).reshape(-1, 2)
    right, misheard = np.array(labels, bool).reshape(-1, 2).T
    table = evidence(candidates, rivals, context, features)
    found = Examples(table, right, misheard, np.full(count, weight, np.float32), np.full(count, fold), pairs)
    return found.only(np.array([label.right is not None for label in labels], bool))


def labels_of(candidates: Sequence[Candidate], context: Context, reference: str) -> list[Label]:
    text, said = context.plain.text, normalise(reference)
    plain_edits = Levenshtein.editops(normalise(text), said)
    labels, errors = [], []
    for candidate in candidates:
        new = written_as(candidate, context)
        head, old, words, tail = map(normalise, (text[: candidate.start], candidate.before, new, text[candidate.end :]))
        edits = Levenshtein.editops(head + words + tail, said)
        errors.append(len(edits))
        first, last = len(head), len(head) + len(words)
        misheard = any(first + (edit.tag == "insert") <= edit.src_pos < first + len(old) for edit in plain_edits)
        if words != old:
            wrong = (  # a word of the term is wrong, or it has swallowed a right one
                first < edit.src_pos < last or (edit.src_pos in (first, last) and said[edit.dest_pos] in old)
                if edit.tag == "insert"
                else first <= edit.src_pos < last
                for edit in edits
            )
            labels.append(Label(len(edits) < len(plain_edits) and not any(wrong), misheard))
        else:
            is_harmless = new.istitle() or not context.is_everyday(
                candidate
            )  # "Fiend" is still a fiend, but "US" not us
            labels.append(Label(_has_the_right_case(candidate, new, context, reference), is_harmless))
    for own, others in enumerate(rivals_of(candidates)):
        if labels[own].right and any(labels[other].right and errors[other] < errors[own] for other in others):
            labels[own] = labels[own]._replace(right=False)
    return labels


def _has_the_right_case(candidate: Candidate, new: str, context: Context, reference: str) -> bool | None:
    """For a change of nothing but case and signs."""
    if not context.is_everyday(candidate):  # the list knows best how its rare words are written
        return True
    if reference.islower():  # it cannot tell, but everyday words are seldom names
        return False if candidate.before.islower() else None
    if new[1:] == candidate.before[1:] and opens_sentence(context.plain.text, candidate.start):
        return None
    return new in reference


def as_readings(
    candidates: Sequence[Candidate], labels: Sequence[Label], context: Context, weight: float, fold: int
) -> Examples:
    """As if the plain words of each had been typed as a reading, as people do with what a model writes.

    Where they were rightly heard they are a trap, which counts by how often such words are said by chance.
    """
    parts = []
    for candidate, label in zip(candidates, labels, strict=True):
        if candidate.is_listed and not (candidate.matched or candidate.ending) and (label.right or not label.misheard):
            words, scores = candidate.before, candidate.scores and candidate.scores._replace(term=None)
            spelling = Spelling(fold_case(words), words.lower(), candidate.term, Origin.READING)
            typed = Candidate(candidate.start, words, candidate.time, spelling, words, matched=True, scores=scores)
            share = 1 if label.right else min(10 ** (zipf(words, context.language) - ORDINARY - words.count(" ")), 1)
            parts.append(examples([typed], [label], context, FEATURES, weight * share, fold))
    return Examples.join(parts or [examples([], [], context, FEATURES, weight, fold)])


def with_mentions(context: Context, mentioned: Sequence[Candidate]) -> Context:
    """As if the recording went on, and had the terms of these candidates beyond doubt."""
    elsewhere = (
        dataclasses.replace(each, start=-1 - place, before=each.term.written) for place, each in enumerate(mentioned)
    )
    return dataclasses.replace(context, edits=list(elsewhere))


def with_less_evidence(given: Examples, weight: float) -> Examples:
    """The same as other models would show them: with a punctuator's capitals, with none, or with no scores."""

    def without(*names: str) -> np.ndarray:
        table = given.evidence.copy()
        table[:, [COLUMN[name] for name in names]] = 0
        return table

    name_gains, gains = ["has_name_gain", "name_gain"], ["has_gain", *(name for name in FEATURES if name[:4] == "gain")]
    punctuated, bare = without(*name_gains), without(*name_gains, "capital", "homophone_name", "lacks_capital", "opens")
    bare[:, COLUMN["bare_text"]] = 1
    for table in punctuated, bare:
        table[np.ix_(table[:, COLUMN["only_case"]] > 0, [COLUMN[name] for name in gains])] = 0
    unscored = without(*name_gains, *gains)
    searched = given.evidence[:, COLUMN["search_gain"]] > 0
    unscored[searched] = punctuated[searched]  # the search's own score stands in
    parts = (punctuated, 0.1), (bare, 0.1), (unscored, 0.05)
    return Examples.join(
        [given._replace(evidence=table, weights=weight * share * given.weights) for table, share in parts]
    )
