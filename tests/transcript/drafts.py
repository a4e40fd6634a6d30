"""Drafts whose scores are typed by hand."""

import dataclasses
import math

import numpy as np

from jaxbias import compile_vocabulary
from jaxbias.transcript import Draft, Mark, TimedText
from jaxbias.transcript.guard.candidates import Scores
from jaxbias.transcript.guard.evidence import FEATURES, SEEN, Context
from jaxbias.transcript.guard.judge import Judge, Network, load_judge
from jaxbias.transcript.guard.proposing import propose, wordings
from tests.spelled import BYTES, undo


def linear(features, bias, **weights):
    direct = np.array([weights.get(name, 0) for name in features], np.float32)
    return Network(np.zeros((len(features), 1)), np.zeros(1), np.zeros(1), direct, bias)


def judge_of(bias, misheard=20.0, **weights):
    """Its logits are a weighted sum of the named features."""
    return Judge(linear(SEEN, 0.0), linear(FEATURES, bias, **weights), linear(FEATURES, misheard))


def drafted(plain, terms, *, biased=None, gain=-3.0, capital=-9.0, language="en", judge=None, **options):
    """The model likes each term `gain` more than the plain words, and likes those `capital` more with a capital.

    `gain` may be a function of the candidate; a number leaves unlisted words far behind. The model is sure of every
    word but those marked with a "?" in front.
    """

    def timed(text):
        words = [(word.lstrip("?"), math.log(0.5) if word[0] == "?" else -0.001) for word in text.split()]
        marks = (Mark(n / 2, n / 2 + 0.4, score) for n, (_, score) in enumerate(words))
        return TimedText.from_tokens([f" {word}".encode() for word, _ in words], marks)

    def scored(candidate):
        forms, recased = wordings(candidate, context)
        own = context.plain[candidate.start : candidate.end].total
        lead = gain(candidate) if callable(gain) else gain if candidate.is_listed else gain - 12
        other_case = own + (capital if candidate.before.islower() else -capital)
        scores = Scores(own, own + lead if forms else None, other_case if recased and candidate.matched else None)
        return dataclasses.replace(candidate, scores=scores if forms or recased else None)

    context, other = Context(timed(plain), compile_vocabulary(terms, BYTES), language), timed(biased or plain)
    candidates = list(map(scored, propose(context, other, judge or load_judge())))
    return Draft(context.plain, other, [], context.tables, language=language, candidates=candidates, **options)


def finished(*args, judge=None, **options):
    result = drafted(*args, judge=judge, **options).finish(judge=judge)
    assert undo(result) == result.plain_text
    return result


def guarded(*args, **options):
    return finished(*args, **options).text
