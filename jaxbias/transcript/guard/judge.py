"""The guard's third step: a small network turns a candidate's evidence into the probability that it is right.

Each feature can move the result only in the direction that `evidence` states, so that a model or a list unlike those
of the training cannot turn the reasoning upside down. tools/train_judge.py fits it. Axes: N candidates, F features,
H hidden units.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import safetensors

from jaxbias.errors import ModelError
from jaxbias.io.bundled import bundled
from jaxbias.tables.strength import MAX_WEIGHT
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import FEATURES, Hearing
from jaxbias.vocabulary.frequency import is_ordinary
from jaxbias.vocabulary.spellings import Origin

VERSION = 1
SURE = math.log(0.5)  # the score above which the model counts as sure of a mark
BEYOND_DOUBT = 0.99  # of a spelling of a term that can mean nothing else: "pytorch" for PyTorch
HOPELESS = 0.01  # a candidate that is less likely than this before it is scored is not worth the device's time

_PUSH = 3.0  # the log-odds that a candidate gains for each e-fold of its term's weight, and of the strength


class Network(NamedTuple):
    """It reads the first F features. Its arrays may be NumPy's or JAX's."""

    first: Any  # float32[F, H]
    first_bias: Any  # float32[H]
    second: Any  # float32[H], never negative
    direct: Any  # float32[F]
    bias: Any  # float32[]

    def log_odds(self, evidence: Any) -> Any:
        """float32[N, F] to float32[N]."""
        hidden = evidence @ self.first + self.first_bias
        return (hidden / (1 + abs(hidden))) @ self.second + evidence @ self.direct + self.bias


class Judge(NamedTuple):
    screen: Network  # sees what is known before the device has scored anything
    verdict: Network


def screen(candidates: Sequence[Candidate], hearing: Hearing) -> list[Candidate]:
    """Those of a window's `candidates` that have a chance."""
    chances = _probabilities(load_judge().screen, hearing.evidence(candidates, scored=False), candidates, hearing)
    return [each for each, chance in zip(candidates, chances, strict=True) if chance >= HOPELESS]


def probabilities(candidates: Sequence[Candidate], hearing: Hearing) -> list[float]:
    """For each of a recording's `candidates`, in order, the probability that it is right."""
    is_open = list(map(hearing.is_open, candidates))
    weighed = list(itertools.compress(candidates, is_open))
    found = iter(_probabilities(load_judge().verdict, hearing.evidence(weighed, scored=True), weighed, hearing))
    return [next(found) if each else BEYOND_DOUBT for each in is_open]


def _probabilities(
    network: Network, evidence: np.ndarray, candidates: Sequence[Candidate], hearing: Hearing
) -> list[float]:
    found = []
    for candidate, log_odds in zip(candidates, network.log_odds(evidence).tolist(), strict=True):
        weight = 1.0 if candidate.term.weight is None else min(candidate.term.weight, MAX_WEIGHT)
        if not candidate.matched:
            log_odds += _PUSH * math.log(max(weight * hearing.zeal, 1e-9))
        elif weight > 1 and _may_be_forced(candidate, hearing.language):
            log_odds = math.inf
        found.append(1 / (1 + math.exp(min(-log_odds, 50))))
    return found


def _may_be_forced(match: Candidate, language: str) -> bool:
    """No weight makes "us" the US, though it makes any typed reading its term, and "youtube" YouTube."""
    form = match.spelling.form
    is_unmistakable = not (form.islower() or form.istitle() or form.isupper())
    return match.spelling.origin is Origin.READING or is_unmistakable or not is_ordinary(match.before, language)


@functools.cache
def load_judge() -> Judge:
    path = bundled("judge") / "judge.safetensors"
    with safetensors.safe_open(path, "numpy") as file:
        if file.metadata() != describe():
            raise ModelError(f"{path} was trained for another version of jaxbias; install jaxbias again")
        return Judge(*(Network(*(file.get_tensor(f"{name}.{f}") for f in Network._fields)) for name in Judge._fields))


def describe() -> dict[str, str]:
    """The metadata of the file."""
    return {"version": str(VERSION), "features": " ".join(FEATURES)}
