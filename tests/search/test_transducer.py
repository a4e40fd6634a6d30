import dataclasses
import functools

import chex
import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxbias import Term, VocabTables, compile_vocabulary, decode_batch, decode_tokens
from jaxbias.engine import searching as device
from jaxbias.search import Bias, greedy_search
from jaxbias.tables.device import stack, to_device
from tests.search import toy
from tests.search.slow_transducer import SlowSearch
from tests.spelled import undo
from tests.tables.slow_spelling import SlowSpelling

words = st.text("abc", min_size=1, max_size=3)
term_lists = st.lists(st.lists(words, min_size=1, max_size=2).map(" ".join), min_size=1, max_size=5, unique=True)
seeds, strengths = st.integers(0, 2**16), st.sampled_from([0.37, 0.93, 1.71])
SEARCHES = [(kind, beam_size) for kind in toy.DURATIONS for beam_size in (1, 3)]
every_search = pytest.mark.parametrize(("kind", "beam_size"), SEARCHES)
transducer_searches = pytest.mark.parametrize(("kind", "beam_size"), SEARCHES[:4])
few = settings(max_examples=12)


def compiled(terms):
    return compile_vocabulary([Term(term, weight=1) for term in terms], toy.TOKENIZER)


def rows_of(found):
    found = jax.device_get(found)
    return [(found.tokens[i, :n].tolist(), found.frames[i, :n].tolist()) for i, n in enumerate(found.lengths)]


def slow_rows(batch, beam_size, credit, tables, strength):
    @functools.cache
    def match(tokens):
        return tables.transition[match(tokens[:-1]), tokens[-1]] if tokens else 0

    def advanced(tokens):
        return strength * tables.potential[match(tokens)]

    clips = (states[:length] for states, length in zip(batch.states, batch.lengths, strict=True))
    searches = (SlowSearch(batch.decoder, clip, functools.cache(credit), advanced, match) for clip in clips)
    paths = (search.beam(beam_size) if beam_size > 1 else search.greedy() for search in searches)
    return [(list(path.tokens), list(path.frames)) for path in paths]


@every_search
@few
@given(seeds, term_lists, strengths)
def test_the_search_equals_the_slow_reference(kind, beam_size, seed, terms, strength):
    batch, tables, slow = toy.batch(kind, seed), compiled(terms), SlowSpelling(terms)

    def credit(tokens, ended):
        return strength * slow.credit(toy.TOKENIZER.decode(tokens), ended=ended)

    found = decode_tokens(batch, tables.arrays, beam_size=beam_size, strength=strength)
    assert rows_of(found) == slow_rows(batch, beam_size, credit, tables, strength)


@every_search
@few
@given(seeds, st.lists(st.lists(st.integers(1, 8), min_size=1, max_size=3).map(tuple), min_size=1, max_size=4))
def test_the_token_rule_equals_the_slow_reference(kind, beam_size, seed, sequences):
    batch, tables = toy.batch(kind, seed), VocabTables.from_token_sequences(sequences, toy.TOKENIZER)
    unfinished = [sequence[:size] for sequence in sequences for size in range(1, len(sequence))]

    def longest(choices, tokens):
        return max((len(choice) for choice in choices if tokens[-len(choice) :] == choice), default=0)

    def credit(tokens, ended):
        kept = sum(longest(sequences, tokens[:size]) for size in range(1, len(tokens) + 1))
        return 1.3 * (kept + (0 if ended else longest(unfinished, tokens)))

    found = decode_tokens(batch, tables.arrays, beam_size=beam_size, strength=1.3)
    assert rows_of(found) == slow_rows(batch, beam_size, credit, tables, 1.3)


@transducer_searches
@few
@given(seeds, term_lists, strengths)
def test_dense_equals_packed(kind, beam_size, seed, terms, strength):
    batch, tables = toy.batch(kind, seed), compiled(terms)
    forms = (to_device(tables, dense=dense) for dense in (True, False))
    chex.assert_trees_all_equal(*(decode_tokens(batch, form, beam_size=beam_size, strength=strength) for form in forms))


@transducer_searches
@few
@given(seeds, term_lists)
def test_a_clip_decodes_alike_alone_and_in_a_batch(kind, beam_size, seed, terms):
    batch, arrays = toy.batch(kind, seed), compiled(terms).arrays
    padding = np.arange(toy.FRAMES) >= batch.lengths[:, None]
    spoiled = dataclasses.replace(batch, states=np.where(padding[..., None], np.nan, batch.states))
    together = decode_tokens(spoiled, arrays, beam_size=beam_size)
    assert together.finite.all()
    for row, length in enumerate(batch.lengths):
        alone = dataclasses.replace(batch, states=batch.states[row, None, :length], lengths=[length])
        assert rows_of(decode_tokens(alone, arrays, beam_size=beam_size)) == [rows_of(together)[row]]


@transducer_searches
@few
@given(seeds, term_lists)
def test_strength_0_and_an_empty_list_are_plain_decoding(kind, beam_size, seed, terms):
    batch = toy.batch(kind, seed)
    plain = decode_tokens(batch, None, beam_size=beam_size)
    for arrays, strength in (compiled(terms).arrays, 0), (compiled([]).arrays, None):
        chex.assert_trees_all_equal(decode_tokens(batch, arrays, beam_size=beam_size, strength=strength), plain)
    expected = decode_batch(batch, None, beam_size=beam_size)
    assert decode_batch(batch, compiled(terms), beam_size=beam_size, strength=0) == expected
    assert decode_batch(batch, compiled([]), beam_size=beam_size) == expected


@transducer_searches
@pytest.mark.parametrize("guard", [True, False])
@given(seeds, term_lists, st.lists(st.sampled_from([str.upper, str.title, str.lower]), min_size=5), strengths)
def test_undoing_the_edits_gives_the_plain_text(kind, beam_size, guard, seed, terms, cases, strength):
    batch, weights = toy.batch(kind, seed), np.random.default_rng(seed).choice([1, 2, -3], 5)
    listed = [Term(case(term), weight=weight) for term, case, weight in zip(terms, cases, weights, strict=False)]
    tables = compile_vocabulary(listed, toy.TOKENIZER)
    results = decode_batch(batch, tables, beam_size=beam_size, strength=strength, guard=guard)
    for result, plain in zip(results, decode_batch(batch), strict=True):
        assert undo(result) == result.plain_text == plain.text
        times = [time for word in result.words for time in (word.start, word.end)]
        assert times == sorted(times)
        suppressed = {term.written for term in listed if term.suppressed}
        for edit in result.edits if guard else ():
            parts = edit.term.lower().split()  # one word of a full name may stand alone
            assert edit.term in suppressed or any(part in edit.after.lower() for part in parts)


@transducer_searches
def test_a_batch_too_large_for_one_chunk_decodes_alike(kind, beam_size):
    batch, tables = toy.batch(kind), compiled(["ab", "c a"])
    large = dataclasses.replace(batch, states=np.tile(batch.states, (12, 1, 1)), lengths=np.tile(batch.lengths, 12))
    small, found = (decode_batch(each, tables, beam_size=beam_size) for each in (batch, large))
    assert [(row.tokens, row.plain_text) for row in found] == [(row.tokens, row.plain_text) for row in small] * 12


@pytest.mark.parametrize("kind", toy.DURATIONS)
def test_both_greedy_loops_give_the_same_tokens(kind):
    bias = Bias(compiled(["ab", "c a"]).arrays, None, np.ones((toy.BATCH, 2), np.float32))
    search = jax.jit(greedy_search, static_argnames=("with_plain", "lockstep"))
    swayed = 0
    for batch in (toy.batch(kind, seed) for seed in range(20)):
        inputs = batch.decoder, batch.states, batch.lengths, bias
        loops = [search(*inputs, with_plain=True, lockstep=way) for way in (True, False)]
        chex.assert_trees_all_close(*loops, atol=1e-5)
        swayed += rows_of(loops[0][0]) != rows_of(loops[0][1])
    assert swayed > 10


@pytest.mark.parametrize("beam_size", [1, 3])
def test_another_list_or_strength_is_not_traced_again(beam_size):
    chex.clear_trace_counter()
    search = jax.jit(chex.assert_max_traces(decode_tokens, n=1), static_argnames="beam_size")
    runs = [
        rows_of(search(toy.batch("ctc"), compiled(terms).arrays, beam_size=beam_size, strength=strength))
        for terms, strength in [(["abc", "b"], 2.0), (["ca", "cc b", "bab"], 1.5)]
    ]
    assert runs[0] != runs[1]


@every_search
def test_the_search_lowers_for_accelerators_and_never_calls_the_host(kind, beam_size):
    """As `transcribe` runs it: with the plain search, a common list, and one for each row."""
    batch, strengths = toy.batch(kind), np.ones((toy.BATCH, 2), np.float32)
    bias = Bias(compiled(["ab"]).arrays, stack([compiled(["c"])] * toy.BATCH), strengths)

    def search(states):
        searches = [(Bias(None, None, 0 * strengths), 1), (bias, beam_size)]
        return jax.tree.leaves(device.search(dataclasses.replace(batch, states=states), searches))

    module = jax.export.export(jax.jit(search), platforms=["tpu", "cuda"])(batch.states).mlir_module()
    assert "stablehlo.while" in module
    assert not any(name in module for name in ("callback", "infeed", "outfeed", "stablehlo.send", "stablehlo.recv"))
