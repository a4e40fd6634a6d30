"""How hard a list pulls when the user does not say. docs/accuracy.md has the measurements behind these figures."""

import math
from typing import NamedTuple

import numpy as np

from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.spellings import Spelling

MAX_WEIGHT = 2.0  # a heavier term counts as this
MIN_WEIGHT = -10.0
FULL_WEIGHT_ZIPF, NO_WEIGHT_ZIPF = 4.0, 6.0

_SIZES, _SIZE_FACTORS = (100, 2_000, 20_000), (1.8, 1.0, 0.85)


class Strengths(NamedTuple):
    greedy: float
    beam: float
    most: float  # the cap on strength × weight


RULES = {
    "spelling": Strengths(greedy=1.0, beam=1.0, most=4.0),
    "token": Strengths(greedy=2.0, beam=2.0, most=12.0),
    "progressive": Strengths(greedy=1.0, beam=1.0, most=12.0),
}


def size_factor(rule: str, terms: int) -> float:
    """Each of a few terms is likelier to be spoken than each of many, and fewer can misfire."""
    if rule != "spelling":
        return 1.0
    return float(np.interp(math.log(max(terms, 1)), np.log(_SIZES), _SIZE_FACTORS))


def strengths(rule: str, terms: int, heaviest: float) -> Strengths:
    """The defaults for a list of this many `terms`, and the most that its `heaviest` weight allows."""
    greedy, beam, most = RULES[rule]
    factor = size_factor(rule, terms)
    return Strengths(greedy * factor, beam * factor, most / min(max(heaviest, 1), MAX_WEIGHT))


def weigh(spelling: Spelling, rule: str, language: str, default: float) -> float:
    """The term's own weight if it has one. Otherwise `default`, or less if the spelling is an ordinary word."""
    if spelling.term.weight is not None:
        return clip_weight(spelling.term.weight, rule)
    frequency = max(zipf(form, language) for form in {spelling.form.lower(), spelling.key})  # "Thé" pulls on "the"
    rarity = (NO_WEIGHT_ZIPF - frequency) / (NO_WEIGHT_ZIPF - FULL_WEIGHT_ZIPF)
    return default * min(max(rarity, 0), 1)


def clip_weight(weight: float, rule: str) -> float:
    return weight if rule == "progressive" else min(max(weight, MIN_WEIGHT), MAX_WEIGHT)  # it has a cap of its own
