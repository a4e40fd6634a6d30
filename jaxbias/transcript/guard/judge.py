"""The guard's third step: one softmax over the choices at each place, in which keeping the words has the logit 0.

A small network gives every other choice its logit. Each feature can move that only in the direction that `evidence`
states, so that a model or a list unlike those of the training cannot turn the reasoning upside down.
tools/train_judge.py fits it. Axes: N candidates, F features, H hidden units.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import safetensors

from jaxbias.errors import ModelError
from jaxbias.io.bundled import bundled
from jaxbias.transcript.guard.candidates import Candidate, rivals_of
from jaxbias.transcript.guard.evidence import FEATURES, SEEN, Context, evidence
from jaxbias.transcript.guard.promises import push

METADATA = {"version": "2", "features": " ".join(FEATURES)}  # of the file


class Network(NamedTuple):
    """Its arrays may be NumPy's or JAX's."""

    first: Any  # float32[F, H]
    first_bias: Any  # float32[H]
    second: Any  # float32[H], never negative
    direct: Any  # float32[F]
    bias: Any  # float32[]

    def logits(self, evidence: Any) -> Any:
        """float32[N, F] to float32[N]."""
        hidden = evidence @ self.first + self.first_bias
        return (hidden / (1 + abs(hidden))) @ self.second + evidence @ self.direct + self.bias


class Verdict(NamedTuple):
    """The probabilities of what was said at a candidate's place."""

    candidate: Candidate
    chance: float  # its term, in just this span and ending
    confidence: float  # its term, in any overlapping span or ending
    risk: float  # the plain words, which an edit would spoil; or half that of an unlisted word, which it would hide


class Judge(NamedTuple):
    screen: Network  # the logits, from what is known before the model has scored anything
    choice: Network  # the logits
    misheard: Network  # the log-odds that the plain words are wrong even if the term is

    def chances(self, candidates: Sequence[Candidate], context: Context) -> list[float]:
        """A first guess for each of a window's `candidates`, which are in order."""
        rivals = rivals_of(candidates)
        odds = _odds(self.screen.logits(evidence(candidates, rivals, context, SEEN)), candidates, context)
        return [own / (1 + own + sum(odds[p] for p in places)) for own, places in zip(odds, rivals, strict=True)]

    def verdicts(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        """One for each of a recording's `candidates`, which are in order."""
        rivals = rivals_of(candidates)
        table = evidence(candidates, rivals, context, FEATURES)
        odds = _odds(self.choice.logits(table), candidates, context)
        rightly_heard = (1 / (1 + np.exp(self.misheard.logits(table).clip(max=50)))).tolist()
        found = []
        for candidate, own, places, heard in zip(candidates, odds, rivals, rightly_heard, strict=True):
            total = 1 + own + sum(odds[p] for p in places)
            same = own + sum(odds[p] for p in places if candidates[p].spelling.written == candidate.spelling.written)
            unlisted = sum(odds[p] for p in places if not candidates[p].is_listed) / total
            found.append(Verdict(candidate, own / total, same / total, max(heard * (1 - same / total), unlisted / 2)))
        return found


def _odds(logits: np.ndarray, candidates: Sequence[Candidate], context: Context) -> list[float]:
    return np.exp((logits.astype(float) + [push(each, context) for each in candidates]).clip(max=100)).tolist()


@functools.cache
def load_judge() -> Judge:
    path = bundled("judge") / "judge.safetensors"
    with safetensors.safe_open(path, "numpy") as file:
        if file.metadata() != METADATA:
            raise ModelError(f"{path} was trained for another version of jaxbias; install jaxbias again")
        return Judge(*(Network(*(file.get_tensor(f"{name}.{f}") for f in Network._fields)) for name in Judge._fields))
