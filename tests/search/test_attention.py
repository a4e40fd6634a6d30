"""The search for encoder-decoder models, on a toy whose scores and attention depend on all that it has written."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxbias.search import AttentionDecoder, Automaton, Bias, DenseRows, Opening, Wording, attention
from jaxbias.search.alignment import align
from tests.search import slow_attention
from tests.search.slow_attention import END

# The end, a timestamp, a comma, and text in which some tokens say the same.
SAYS = ["", "", "", "a", "a", "b", "ab", "c"]
STAMP, A, B, C = 1, 3, 5, 7
V, T, ROWS, MAX_TOKENS = len(SAYS), 48, 12, 40
BASE = 35  # odd, so that no letter is ever shifted out of a 32-bit digest
WORDING = Wording(jnp.uint32([BASE ** len(s) for s in SAYS]), jnp.uint32([int(f"0{s}", BASE) for s in SAYS]))
MEMORY = np.random.default_rng(0).standard_normal((MAX_TOKENS + 1, V, V)).astype(np.float32)


def toy(xp, states, read, place):
    """Frame `place` holds the logits. The last holds the silence, and how much the tokens `read` so far count."""
    logits = states[place] + states[-1, 1] * xp.sin(xp.einsum("ut,utv->v", read, MEMORY[: len(read)]))
    moment = (read @ np.sqrt(np.arange(V) + 1.3)).sum()  # each token has a duration, so uneven that no divisions tie
    return logits, 1 / (1 + (np.arange(T) - moment) ** 2)


def _step(params, states, cache, token, place):
    cache = cache.at[place, token].set(1)
    return *toy(jnp, states, cache, place), cache


DECODER = AttentionDecoder(
    None,
    lambda params, places: jnp.zeros((places, V)),
    lambda params, states, cache: Opening(states, cache, jnp.int32(STAMP), states[-1, 0]),
    _step,
    end_id=END,
    states_shape=(T, V),
    max_tokens=MAX_TOKENS,
    tokenizer=tuple(SAYS),
    frame_seconds=1 / 32,
)
SIZES = (1, 1, 3)  # plain, and two that are biased


@pytest.fixture(autouse=True, scope="module")
def cache_that_must_grow():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attention, "ROOMS", (3, 5))
        yield


@jax.jit
def _searches(states, lengths, automaton, strengths):
    biases = Bias(None, None, strengths), Bias(automaton, None, strengths), Bias(automaton, None, strengths)
    return DECODER.search_together(states, lengths, list(zip(biases, SIZES, strict=True)), WORDING)


def search(states, automaton, strength=1.0, lengths=T):
    """Plain, greedy and beam. Every call has the same shapes, so one program serves."""
    states = np.broadcast_to(states, (ROWS, T, V))
    lengths = np.broadcast_to(np.int32(lengths), ROWS)
    return jax.device_get(_searches(states, lengths, automaton, np.full((ROWS, 2), strength, np.float32)))


def text(found, row=0):
    return found.tokens[row, : found.lengths[row]].tolist()


def automaton_of(targets, potential, completion, closes):
    potential, inert = np.float32(potential), np.isin(range(V), [END, STAMP])
    rows = DenseRows(np.int32(targets), potential[targets])
    return Automaton(rows, potential, np.float32(completion), np.bool(closes), inert, *np.ones(3, np.float32))


def random_automaton(rng):
    return automaton_of(
        rng.integers(0, 3, (3, V)), [0, *rng.random(2) * 3 - 1], [0, *rng.random(2) * 2 - 1], rng.random(V) < 0.5
    )


def term_a_b():
    """One term, A then B, with a credit of 2 for each."""
    targets = np.zeros((3, V), int)
    targets[:, A], targets[1, B] = 1, 2
    return automaton_of(targets, [0, 2, 4], [0, 0, 4], np.ones(V))


def random_states(rng):
    states = rng.standard_normal((ROWS, T, V)).astype(np.float32)
    states[:, :, END] += np.arange(T) / 3 - 3
    states[:, -1, :2] = 0, 1.5
    return states


def script(*steps, silence=0.0):
    """States that give these logits, as {token: logit}, and then the end. Other tokens are far less likely."""
    states = np.full((T, V), -30, np.float32)
    states[len(steps) :, END] = 0
    for logits, step in zip(states, steps, strict=False):
        logits[list(step)] = list(step.values())
    states[-1, :2] = silence, 0
    return states


def slow_step(states, text):
    logits, listened = toy(np, states.astype(float), np.eye(V)[[STAMP, *text]], len(text))
    return logits - np.logaddexp.reduce(logits), listened


@pytest.mark.parametrize("seed", range(4))
def test_each_search_equals_the_slow_one(seed):
    rng = np.random.default_rng(seed)
    states, automaton, lengths = random_states(rng), random_automaton(rng), rng.integers(0, T, ROWS)
    results = search(states, automaton, 0.7, lengths)
    for found, size, strength in zip(results, SIZES, (0, 0.7, 0.7), strict=True):
        for row, length in enumerate(lengths):
            step = functools.partial(slow_step, states[row])
            allowance = min(length * 30 // 32, MAX_TOKENS)
            *expected, _ = slow_attention.search(lambda t, s=step: s(t)[0], automaton, strength, SAYS, size, allowance)
            assert text(found, row) == expected
            scores = [step(expected[:place])[0][token] for place, token in enumerate(expected)]
            np.testing.assert_allclose(found.scores[row, : len(expected)], scores, atol=1e-4)
    assert len({str(found.tokens.tolist()) for found in results}) == len(SIZES)


def test_no_bonus_lifts_a_token_that_the_model_rules_out():
    for doubt, expected in (5, [A, B]), (7, [B, B]):
        _, greedy, beam = search(script({B: 0, C: -0.1, 2: -0.1, A: -doubt}, {B: 0}), term_a_b(), strength=10)
        assert text(greedy) == text(beam) == expected


@pytest.mark.parametrize("strength", [1, 10, 1000])
def test_no_strength_makes_a_term_worth_adding_to_a_finished_text(strength):
    tempting = [{C: 0}, *[{END: 0, A: -3}, {B: 0}] * 5]
    assert list(map(text, search(script(*tempting), term_a_b(), strength))) == [[C]] * 3


def test_a_term_competes_with_the_tenth_root_of_its_probability():
    def firsts(chance):
        steps = {A: np.log(chance), C: np.log(1 - chance)}, {B: 0}
        return [text(found)[0] for found in search(script(*steps), term_a_b(), strength=10)[1:]]

    assert firsts(0.17) == [A, A]  # 0.17 ** 0.1 is 0.838, against 0.83
    assert firsts(0.16) == [C, C]  # 0.833, against 0.84


def test_a_beam_ends_only_where_the_end_is_likelier_than_not():
    for lead, expected in (0.5, [C, B, C]), (1.0, [C]):
        *_, beam = search(script({C: 0}, {END: lead, B: 0, 2: -0.1}, {C: 0}), term_a_b())
        assert text(beam) == expected


def test_a_beam_does_not_stop_at_an_unlikely_end_to_spare_the_cost_of_the_rest():
    said = [[A, B, C][token] for token in np.random.default_rng(0).integers(3, size=38)]
    steps = [{token: 0, 2: -1.7} for token in said]
    steps[10][END] = -3.5
    assert list(map(text, search(script(*steps), term_a_b(), 0))) == [said] * 3


def test_times_follow_the_attention_of_the_winning_hypothesis():
    rng = np.random.default_rng(5)
    states = random_states(rng)
    *_, found = search(states, random_automaton(rng))
    for row in range(ROWS):
        tokens = text(found, row)
        listened = np.zeros((MAX_TOKENS + 1, T), np.float32)
        listened[: len(tokens) + 1] = [slow_step(states[row], tokens[:place])[1] for place in range(len(tokens) + 1)]
        spans = _align(listened, len(tokens) + 1, T, MAX_TOKENS, 10)[: len(tokens)]
        np.testing.assert_array_equal(np.c_[found.frames[row], found.ends[row]][: len(tokens)], spans)


def test_a_search_alone_gives_what_it_gives_in_company():
    rng = np.random.default_rng(6)
    states, automaton = random_states(rng), random_automaton(rng)
    alone = jax.jit(DECODER.search, static_argnums=4)(
        np.pad(states[:1], ((0, 0), (0, 7), (0, 0)), constant_values=np.nan),
        np.int32([T]),
        Bias(None, jax.tree.map(lambda field: field[None], automaton), np.ones((1, 2), np.float32)),
        WORDING,
        SIZES[-1],
    )
    for ours, theirs in zip(alone, search(states, automaton)[-1], strict=True):
        np.testing.assert_allclose(ours[0], theirs[0], atol=1e-5)


def test_strength_zero_is_the_plain_search():
    rng = np.random.default_rng(7)
    plain, greedy, _ = search(random_states(rng), random_automaton(rng), 0)
    jax.tree.map(np.testing.assert_array_equal, plain, greedy)


@pytest.mark.parametrize(
    ("steps", "plain", "greedy", "beam"),
    [
        pytest.param(
            [{A: 0}, {STAMP: 0}, {C: 0, B: -1}],
            [A, STAMP, C],
            [A, STAMP, B],
            [A, STAMP, B],
            id="a stamp keeps the match",
        ),
        pytest.param([{A: 0}, {STAMP: 0, B: -1}], [A, STAMP], [A, B], [A, B], id="a stamp earns nothing"),
        pytest.param([{A: 0}, {END: 0, B: -1}], [A], [A, B], [A, B], id="the end pays back an open match"),
        pytest.param(
            [{A: 0}, {B: 0}, {END: 0, C: -1}], [A, B], [A, B], [A, B], id="the end keeps a whole term's credit"
        ),
        pytest.param([{C: 0, A: -1}], [C], [A], [C], id="a beam drops a match that the end cuts short"),
    ],
)
def test_cases_solved_by_hand(steps, plain, greedy, beam):
    assert list(map(text, search(script(*steps), term_a_b()))) == [plain, greedy, beam]


@pytest.mark.parametrize(("phrase", "kept"), [([C], 13), ([C, B], 14), ([C, C, B, B, C, B, 2], 21)])
def test_a_loop_is_broken(phrase, kept):
    said = (phrase * T)[:MAX_TOKENS]
    plain, greedy, _ = search(script(*({token: 0, END: -9} for token in said)), term_a_b())
    assert text(plain) == text(greedy) == said[:kept]


def test_a_short_clip_holds_few_tokens():
    endless = np.random.default_rng(8).standard_normal((T, V)).astype(np.float32)
    endless[:, END], endless[-1] = -50, 0
    for found in search(endless, term_a_b(), lengths=[0, 1, 2, 16] + [T] * (ROWS - 4)):
        assert found.lengths[:5].tolist() == [0, 0, 1, 15, MAX_TOKENS]
        assert (found.ends > found.frames)[found.tokens >= 0].all()


@pytest.mark.parametrize(("silence", "sure", "kept"), [(0.5, False, False), (0.9, True, True), (0.3, False, True)])
def test_doubtful_text_is_dropped_where_the_model_hears_silence_however_often_it_is_repeated(silence, sure, kept):
    def guess(token):
        return {token: 0} if sure else dict.fromkeys(range(1, V), -0.1) | {token: 0}

    plain, *_ = search(script(guess(C), guess(B), *[{C: 0}, {B: 0}] * 4, silence=silence), term_a_b())
    assert text(plain) == [C, B] * 5 * kept


def test_scores_that_are_not_finite_void_their_row_alone():
    rng = np.random.default_rng(9)
    states, automaton = random_states(rng), random_automaton(rng)
    broken = states.copy()
    broken[1, 0, C], broken[2, 0, C] = np.nan, np.inf
    for found, whole in zip(search(broken, automaton), search(states, automaton), strict=True):
        assert np.flatnonzero(~found.finite).tolist() == [1, 2]
        np.testing.assert_array_equal(found.tokens[3:], whole.tokens[3:])


_align = jax.jit(align, static_argnums=4)


@pytest.mark.parametrize("seed", range(10))
def test_alignment_is_the_best_division(seed):
    rng = np.random.default_rng(seed)
    listened, count, length = rng.random((6, 14), np.float32) ** 4, rng.integers(1, 6), rng.integers(6, 15)
    starts = slow_attention.align(listened[:count, :length])
    np.testing.assert_array_equal(_align(listened, count, length, 6, 14)[:count], np.c_[starts, [*starts[1:], length]])


def test_a_pause_belongs_to_no_token():
    listened = np.zeros((MAX_TOKENS + 1, T), np.float32)
    listened[:3] = 1 / (1 + (np.arange(T) - np.array([[15], [42], [47]])) ** 2)
    assert _align(listened, 3, T, 3, 10)[:2].tolist() == [[5, 26], [32, 45]]


def test_attention_that_idles_on_the_first_frames_does_not_draw_a_word_there():
    listened = np.zeros((MAX_TOKENS + 1, T), np.float32)
    listened[:2] = 1 / (1 + (np.arange(T) - np.array([[30], [47]])) ** 2)
    listened[0, :2] = 2
    assert _align(listened, 2, T, 2, 10)[0, 0] == 20
