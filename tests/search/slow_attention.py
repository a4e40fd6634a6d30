"""The search for encoder-decoder models in plain Python, one hypothesis at a time and with no cache."""

import dataclasses
import itertools

import numpy as np

END = 0
PLAUSIBLE, REFUND = 6, 0.9


def continues_a_loop(text, token):
    """Whether `text` ends in three rounds of something, 12 tokens of them repeats, and `token` would go on with it."""
    for period in range(1, len(text)):
        repeats = max(2 * period, 12)
        tail = text[-repeats - period :]
        if len(tail) == repeats + period and tail[period:] == tail[:-period] and token == text[-period]:
            return True
    return False


def credit(automaton, text):
    """All that the bonuses of `text` add up to at strength 1."""
    state, earned = 0, 0.0
    for token in text:
        if token == END:
            earned += automaton.completion[state] - automaton.potential[state]
            return earned, 0
        if not automaton.inert[token]:
            earned += automaton.rows.gains[state, token] - automaton.potential[state]
            earned += automaton.closes[token] * automaton.completion[state]
            state = automaton.rows.targets[state, token]
    return earned, int(state)


def worth(automaton, strength, text, scores):
    """The sum of the model's `scores`, and each match's bonuses up to REFUND of what its tokens cost."""
    matches = [[0.0, 0.0]]  # the bonuses and the cost of each
    for place, (token, score) in enumerate(zip(text, scores, strict=True)):
        before, after, ended, alone = (
            strength * credit(automaton, tokens)[0]
            for tokens in (text[:place], text[: place + 1], (*text[:place], END), (token,))
        )
        if after <= ended + alone + 1e-3:  # the token does not carry the match on
            matches[-1][0] += min(after, ended) - before
            matches.append([0.0, 0.0])
            before = min(after, ended)
        matches[-1][0] += after - before
        matches[-1][1] -= score
    return sum(scores) + sum(min(bonuses, REFUND * cost) for bonuses, cost in matches)


@dataclasses.dataclass
class Hypothesis:
    text: tuple[int, ...]
    scores: tuple[float, ...]
    total: float

    @property
    def done(self):
        return self.text[-1:] == (END,)


def search(log_probabilities, automaton, strength, says, size, allowance):
    """The best text, its end included. `says[token]` is what a token adds to the wording."""

    def offers(hyp):
        if hyp.done:
            return [hyp]
        own, before = log_probabilities(hyp.text), worth(automaton, strength, hyp.text, hyp.scores)
        found = []
        allowed = [token for token in range(len(own)) if not continues_a_loop(hyp.text, token)]
        plausible = [token for token in allowed if own[token] >= max(own[other] for other in allowed) - PLAUSIBLE]
        for token in [END] if len(hyp.text) >= allowance else plausible:
            text, scores = (*hyp.text, token), (*hyp.scores, own[token])
            found.append(Hypothesis(text, scores, hyp.total + worth(automaton, strength, text, scores) - before))
        return best(found, 1 if size == 1 else size + 2)

    def best(hypotheses, count):
        return sorted(hypotheses, key=lambda hyp: -hyp.total)[:count]

    beam = [Hypothesis((), (), 0.0)]
    while not beam[0].done:
        groups = {}
        for hyp in best([offer for parent in beam for offer in offers(parent)], 4 * size):
            wording = "".join(says[token] for token in hyp.text)
            groups.setdefault((hyp.done, credit(automaton, hyp.text)[1], wording), []).append(hyp)
        merged = [
            dataclasses.replace(best(group, 1)[0], total=np.logaddexp.reduce([hyp.total for hyp in group]))
            for group in groups.values()
        ]
        beam = best(merged, size)
    return list(beam[0].text)


def align(attention):
    """The start of each row of attention[tokens, frames], found by trying every division."""
    tokens, frames = attention.shape
    claims = attention / np.linalg.norm(attention, axis=0)

    def worth(cuts):
        return sum(row[a:b].sum() for row, (a, b) in zip(claims, itertools.pairwise([0, *cuts, frames]), strict=True))

    return [0, *max(itertools.combinations(range(1, frames), tokens - 1), key=worth)]
