import functools

import jax
import numpy as np
import pytest

from jaxbias.engine.scoring import score
from jaxbias.search import Texts
from tests.search import toy


def slow_score(model, states, context, tokens):
    """The summed probability of every way to write `tokens` over `states`, one choice at a time."""
    frames = model.project(model.params, states) if model.project else states

    @functools.cache
    def chances(frame, written):
        state = model.init(model.params)
        for token in (model.blank_id, *context, *tokens[:written]):
            output, state = model.predict(model.params, state, token)
        logits = np.asarray(model.joint(model.params, frames[frame], output), float)
        parts = np.split(np.exp(logits), [len(logits) - len(model.durations)])
        return parts[0] / parts[0].sum(), list(zip(model.durations, parts[1] / parts[1].sum(), strict=True)) or [(0, 1)]

    @functools.cache
    def onward(frame, written, previous):
        if frame >= len(frames):
            return float(written == len(tokens))
        of_token, durations = chances(frame, written)
        following = tokens[written] if written < len(tokens) else None
        total = 0.0
        for duration, share in durations:
            total += share * of_token[model.blank_id] * onward(frame + max(duration, 1), written, None)
            if model.collapse_repeats and previous is not None:
                total += of_token[previous] * onward(frame + 1, written, previous)
            if following is not None and following != previous:
                held = following if model.collapse_repeats else None
                total += (
                    share * of_token[following] * onward(frame + duration + model.collapse_repeats, written + 1, held)
                )
        return total

    return onward(0, 0, None)


def random_texts(count, seed=0):
    rng = np.random.default_rng(seed)
    starts, given = rng.integers(0, 6, count), rng.integers(0, 3, count)
    fields = (
        rng.integers(0, toy.BATCH, count),
        starts,
        starts + rng.integers(1, 7, count),
        rng.integers(1, 4, (count, 7)),
    )
    return Texts(*map(np.int32, (*fields, given, given + rng.integers(0, 5, count))))


@pytest.mark.parametrize("kind", toy.DURATIONS)
def test_the_forced_score_equals_the_slow_reference(kind):
    batch, texts = toy.batch(kind), random_texts(40)
    expected = np.array(
        [
            slow_score(batch.decoder, batch.states[row, start:stop], tuple(ids[:given]), tuple(ids[given:length]))
            for row, start, stop, ids, given, length in zip(*texts, strict=True)
        ]
    )
    found, possible = score(batch, texts), expected > 0
    assert possible.sum() > 15 and (found[~possible] < -900).all()
    np.testing.assert_allclose(found[possible], np.log(expected[possible]), atol=2e-3)


@pytest.mark.parametrize("kind", ["tdt", "ctc"])
def test_it_lowers_for_accelerators_and_never_calls_the_host(kind):
    batch = toy.batch(kind)
    run = jax.jit(lambda decoder, states, texts: decoder.score(states, texts, 8))
    module = jax.export.export(run, platforms=["tpu", "cuda"])(
        batch.decoder, batch.states, random_texts(4)
    ).mlir_module()
    assert "stablehlo.while" in module and "callback" not in module
