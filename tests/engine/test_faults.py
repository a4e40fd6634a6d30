"""Faults that phrase boosting is prone to, each with greedy and beam search."""

import numpy as np
import pytest

import jaxbias
from jaxbias import Term
from support.tones import SAMPLE_RATE, hiss, speak
from tests.paths import TINY_MODEL
from tests.spelled import hear

pytestmark = pytest.mark.parametrize("beam_size", [1, 4])


@pytest.fixture(scope="module")
def transcribe():
    model = jaxbias.load_model(TINY_MODEL)

    def run(clip, terms, **options):
        encoded = model.encode([clip, np.zeros(round(3.8 * SAMPLE_RATE), np.float32)])  # one shape for all clips
        return jaxbias.decode_batch(encoded, jaxbias.compile_vocabulary(terms, model.tokenizer), **options)[0]

    return run


@pytest.mark.parametrize("terms", [[], ["Valjean"]])
@pytest.mark.parametrize("said", ["no", "a", "go home"])
def test_a_short_clip_survives_the_beam(transcribe, said, terms, beam_size):
    assert transcribe(hiss(speak(said)), terms, beam_size=beam_size, guard=False).text == said


@pytest.mark.parametrize("level", [0, 0.003])
def test_silence_and_faint_noise_give_no_terms(transcribe, level, beam_size):
    clip = level * np.random.default_rng(0).standard_normal(3 * SAMPLE_RATE, np.float32)
    terms = [Term(term, weight=1000) for term in ("Oe", "Ada", "Valjean")]
    result = transcribe(clip, terms, beam_size=beam_size, strength=100, guard=False)
    assert result.text == transcribe(clip, [], beam_size=beam_size, guard=False).text
    assert not any(term.written in result.text for term in terms)


def test_an_unfinished_term_keeps_no_credit(beam_size):
    script = "good [_k]night"
    assert hear(script, ["Knight"], beam_size=beam_size, guard=False).text == "good Knight"
    assert hear(script, ["Knight Harbour Trust"], beam_size=beam_size).text == "good night"
    if beam_size > 1:
        assert hear(script, ["Knight Harbour Trust"], beam_size=beam_size, guard=False).text == "good night"


@pytest.mark.parametrize("pause", [", ", " "])
def test_a_term_is_found_after_its_false_start(pause, beam_size):
    result = hear(f"Harrow{pause}Harrow B[ea]y", ["Harrow Bay"], beam_size=beam_size)
    assert (result.plain_text, result.text) == (f"Harrow{pause}Harrow Bey", f"Harrow{pause}Harrow Bay")


def test_clear_words_are_not_overwritten(transcribe, beam_size):
    terms, said = ["BRAN", "Lynk"], "she ran to fix the link"
    assert hear("she [_b]ran to fix the l[iy]nk", terms, doubt=8, beam_size=beam_size).text == said
    assert transcribe(hiss(speak("she ran the line")), ["BRAN", "Lyne"], beam_size=beam_size).text == "she ran the line"


@pytest.mark.parametrize("said", ["the value fell", "see the cat sit", "a valjean ran"])
def test_a_huge_weight_leaves_no_stub_and_repeats_nothing(transcribe, said, beam_size):
    result = transcribe(hiss(speak(said)), [Term("valjean", weight=1000)], beam_size=beam_size)
    assert set(result.text.split()) <= {*said.split(), "valjean"}
    assert result.text.count("valjean") <= 1
    assert "valjean" in result.text or "valjean" not in said


def test_an_unspoken_term_moves_no_times(transcribe, beam_size):
    clip = hiss(speak("the value of a valley"))
    assert transcribe(clip, ["Valjean", "Thea"], beam_size=beam_size).words == transcribe(clip, []).words


def test_a_heavy_term_does_not_stall_a_light_one_with_its_prefix(beam_size):
    terms = [Term("Valjean", weight=10), Term("Valerie", weight=1)]
    result = hear("ask val[e_]ri[ae] now", terms, doubt=0.9, beam_size=beam_size, guard=False)
    assert (result.plain_text, result.text) == ("ask valeria now", "ask Valerie now")


def test_a_term_does_not_swallow_the_words_that_the_search_slept_through(beam_size):
    dropped = "".join(f"[{char}_]" for char in " moved all the boards to")
    result = hear(f"annelie{dropped}[_s][_e] now", ["Anneliese"], doubt=0.1, beam_size=beam_size)
    assert "moved all the boards" in result.text
