import functools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxbias.errors import InputError
from jaxbias.evaluation import TermScore, score
from jaxbias.evaluation.normalising import as_typed, normalise
from jaxbias.vocabulary.term import Term


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mr. O’Neil's well-known 'cat'!", "mister o'neil's well known cat"),
        ("Zoe\u0308 and Zoë", "zoë and zoë"),
        ("C++, C# and C; 1+1", "c++ c# and c 1 1"),
        ("我在北京用ＧＰＵ。", "我 在 北 京 用 gpu"),
        ("", ""),
    ],
)
def test_normalising(text, words):
    assert normalise(text) == tuple(words.split())


@pytest.mark.parametrize(
    ("spoken", "digits"),
    [
        ("twenty five percent", "25%"),
        ("it cost five million dollars", "It cost $5 million."),
        ("one thousand two hundred", "1,200"),
        ("three point five", "3.5"),
        ("route sixty six", "Route 66"),
        ("the twenty first", "the 21st"),
    ],
)
def test_numbers_are_equal_only_with_the_option(spoken, digits):
    assert score([spoken], [digits], [], numbers=True).wer == 0
    assert score([spoken], [digits], []).wer > 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("In Q2, three plants closed", "in q 2 3 plants closed"),
        ("In Q2 three plants closed", "in q 2 3 plants closed"),
        ("It was twenty. Five left; two, three stayed", "it was 20 5 left 2 3 stayed"),
        ("five million, six million", "5000000 6000000"),
        ("two thousand, five hundred", "2500"),
        ("$3.5 million", "$3500000"),
    ],
)
def test_neighbouring_numbers_stay_apart(text, words):
    assert normalise(text, numbers=True) == tuple(words.split())


def test_an_ampersand_is_the_word_and():
    result = score(["Johnson & Johnson, R&D"], ["Johnson and Johnson, R and D"], ["Johnson & Johnson"])
    assert (result.wer, result.recall, result.exact_recall) == (0, 100, 0)


def test_a_hand_counted_set():
    result = score(
        ["then jean valjean met cosette", "he left at once"],
        ["Then John Valjean met Cosette.", "He left Cosette at one."],
        ["Jean Valjean", "Cosette", "Javert"],
    )
    assert (result.words, result.errors, result.listed_words, result.listed_errors) == (9, 3, 3, 2)
    assert (result.wer, result.u_wer, result.b_wer) == pytest.approx((100 / 3, 100 / 6, 200 / 3))
    assert (result.precision, result.recall, result.f) == (50, 50, 50)
    assert result.terms == {
        "Jean Valjean": TermScore(spoken=1, instead={"john valjean": 1}),
        "Cosette": TermScore(spoken=1, hits=1, exact=1, false_alarms=1),
    }


def test_what_was_written_instead_is_whole():
    result = score(["run kubectl now", "run kubectl now"], ["run cube control now", "run now"], ["kubectl"])
    assert result.terms["kubectl"].instead == {"cube control": 1, "": 1}


def test_a_word_of_a_phrase_is_listed_only_inside_the_phrase():
    assert score(["new shoes in new york"], ["new shoes in new york"], ["New York"]).listed_words == 2


def test_a_phrase_broken_by_an_insertion_is_missed():
    assert score(["in new york"], ["in new uh york"], ["New York"]).recall == 0


def test_exact_recall_ignores_how_accents_and_apostrophes_are_typed():
    assert score(["Zoë O'Brien"], ["Zoe\u0308 O’Brien"], ["Zoë", "O'Brien"]).exact_recall == 100


def test_exact_recall_asks_for_capitals_and_signs():
    references = ["pytorch and coca cola and kubectl", "用北京"]
    result = score(
        references, ["Pytorch and Coca-Cola and Kubectl", "用北京"], ["PyTorch", "Coca-Cola", "kubectl", "北京"]
    )
    assert (result.recall, result.exact_recall) == (100, 75)


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize(
    ("reference", "hypothesis", "term", "spoken", "false_alarms"),
    [
        ("The gate will rust.", "The gate will Rust.", "Rust", 0, 1),
        ("The gate will rust.", "The gate will rust.", "Rust", 0, 0),
        ("The gate will rust.", "THE GATE WILL RUST", "Rust", 0, 0),
        ("The gate will rust.", "The gate will rest.", "Rust", 0, 0),
        ("the gate will rust", "The gate will Rust.", "Rust", 1, 0),
        ("THE GATE WILL RUST", "The gate will Rust.", "Rust", 1, 0),
        ("Rust ate the gate.", "Rust ate the gate.", "Rust", 1, 0),
        ("It is old, rust ate it.", 'It is old. "Rust ate it."', "Rust", 0, 0),
        ("It is old, latex rots.", "It is old. LaTeX rots.", "LaTeX", 0, 1),
        ("We write Rust.", "We write rust.", "Rust", 1, 0),
        ("In Rust, twenty five gates rust.", "In Rust, twenty five gates Rust.", "Rust", 1, 1),
        ("A general mills about.", "A General Mills about.", "General Mills", 0, 1),
        ("Run the grep tool.", "Run the Grep tool.", "grep", 1, 0),
        ("İyi, it’s a 1,200 ﬁeld of rust.", "İyi, it's a 1,200 field of Rust.", "Rust", 0, 1),
        ("Это наша вера.", "Это наша Вера.", "Вера", 0, 1),
        ("OK, 我在北京。", "OK, 我在北京。", "北京", 1, 0),
    ],
)
def test_a_wrong_recasing_is_a_false_alarm(reference, hypothesis, term, spoken, false_alarms, numbers):
    fared = score([reference], [hypothesis], [term], numbers=numbers).terms.get(term, TermScore())
    assert (fared.spoken, fared.hits, fared.false_alarms) == (spoken, spoken, false_alarms)


def test_a_capital_after_an_abbreviation_is_the_word_s_own():
    text = "Ask Dr. Brown. Then go\nHome"
    assert [word.text for word in as_typed(normalise(text), text) if word.opens_sentence] == ["Ask", "Then", "Home"]


def test_a_recased_ordinary_word_is_neither_listed_nor_a_word_error():
    result = score(["The gate will rust."], ["The gate will Rust."], ["Rust"])
    assert (result.listed_words, result.errors, result.precision) == (0, 0, 0)


def test_most_of_the_references_decide_whether_case_counts():
    def false_alarms(*others):
        return score(["it will rust", *others], ["it will Rust", *others], ["Rust"]).terms["Rust"].false_alarms

    assert false_alarms("It rained.", "So we left.") == 1
    assert false_alarms("it rained", "so I left") == 0


def test_row_terms_count_in_their_row_only():
    result = score(["ask marius", "ask marius"], ["ask marry us", "ask marius"], [], row_terms=[[], ["Marius"]])
    assert (result.listed_words, result.b_wer) == (1, 0)


def test_suppressed_terms_are_other_words():
    result = score(["um yes"], ["um yes"], ["um", "yes"], row_terms=[[Term("um", weight=-1)]])
    assert list(result.terms) == ["yes"]


def test_a_term_that_ends_in_an_apostrophe_is_not_the_bare_word():
    result = score(["ask her", "at Dunkin’ now"], ["ask her", "at Dunkin' now"], ["her'", "Dunkin'"])
    assert list(result.terms) == ["Dunkin'"]


def test_empty_texts():
    result = score(["", "a b", ""], ["Javert", "", ""], ["Javert"])
    assert (result.errors, result.listed_errors, result.precision) == (3, 1, 0)
    assert math.isnan(result.b_wer)


def test_unequal_lengths_are_named():
    with pytest.raises(InputError, match="2 references and 1 hypotheses"):
        score(["a", "b"], ["a"], [])


TEXTS = st.lists(st.sampled_from("abcd"), min_size=1, max_size=8).map(" ".join)


@functools.cache
def slow_distance(said, written):
    if not said or not written:
        return len(said) + len(written)
    substituted = slow_distance(said[1:], written[1:]) + (said[0] != written[0])
    return min(substituted, slow_distance(said[1:], written) + 1, slow_distance(said, written[1:]) + 1)


@given(TEXTS, TEXTS)
def test_counts_add_up(reference, hypothesis):
    result = score([reference], [hypothesis], ["a", "b c"])
    assert result.errors == slow_distance(tuple(reference.split()), tuple(hypothesis.split()))
    assert all(term.spoken == term.hits + term.instead.total() for term in result.terms.values())
    a = result.terms.get("a", TermScore())
    assert (a.spoken, a.hits + a.false_alarms) == (reference.count("a"), hypothesis.count("a"))
