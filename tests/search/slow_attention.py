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


def worth(automaton, strength, text, scores):
    """The sum of the model's `scores` and of what the list pays for `text`, and the state that it reaches."""
    gains, potential, completion = (
        strength * table for table in (automaton.rows.gains, automaton.potential, automaton.completion)
    )
    state, banked, unpaid = 0, 0.0, 0.0
    for place, (token, score) in enumerate(zip(text, scores, strict=True)):
        if token == END:
            return sum(scores) + banked + min(completion[state], unpaid), 0
        if automaton.inert[token]:
            continue
        if automaton.closes[token]:
            paid = min(completion[state], unpaid)
            banked += paid
            unpaid = unpaid - max(paid, 0) if gains[state, token] > gains[0, token] else 0.0
        state = int(automaton.rows.targets[state, token])
        unpaid -= 0 if token in text[:place] else REFUND * score
    return sum(scores) + banked + min(potential[state], unpaid), state


@dataclasses.dataclass
class Hypothesis:
    text: tuple[int, ...]
    scores: tuple[float, ...]
    total: float

    @property
    def done(self):
        return self.text[-1:] == (END,)

    @property
    def mean(self):
        return self.total / len(self.text)


def search(log_probabilities, automaton, strength, says, size, allowance):
    """The best text, its end included. `says[token]` is what a token adds to the wording."""

    def offers(hyp):
        if hyp.done:
            return [hyp]
        own, before = log_probabilities(hyp.text), worth(automaton, strength, hyp.text, hyp.scores)[0]
        found = []
        allowed = [token for token in range(len(own)) if not continues_a_loop(hyp.text, token)]
        allowed = [token for token in allowed if token != END or size == 1 or own[END] > np.log(0.5)]
        plausible = [token for token in allowed if own[token] >= max(own[other] for other in allowed) - PLAUSIBLE]
        for token in [END] if len(hyp.text) >= allowance else plausible:
            text, scores = (*hyp.text, token), (*hyp.scores, own[token])
            found.append(Hypothesis(text, scores, hyp.total + worth(automaton, strength, text, scores)[0] - before))
        return best(found, 1 if size == 1 else size + 2)

    def best(hypotheses, count):
        return sorted(hypotheses, key=lambda hyp: -hyp.mean)[:count]

    beam = [Hypothesis((), (), 0.0)]
    while not beam[0].done:
        groups = {}
        for hyp in best([offer for parent in beam for offer in offers(parent)], 4 * size):
            wording = "".join(says[token] for token in hyp.text)
            _, state = worth(automaton, strength, hyp.text, hyp.scores)
            groups.setdefault((hyp.done, state, wording), []).append(hyp)
        merged = [
            dataclasses.replace(
                max(group, key=lambda hyp: hyp.total), total=np.logaddexp.reduce([hyp.total for hyp in group])
            )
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
