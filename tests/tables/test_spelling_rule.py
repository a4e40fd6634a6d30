import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxbias import InputError, Term, Tokenizer, compile_vocabulary
from tests.spelled import BYTES
from tests.tables.slow_spelling import SlowSpelling

PIECES = ["<blank>", "▁", "a", "b", "c", "A", "▁a", "▁B", "ab", "bc", "▁ab", "▁cab", "a▁b", ".", "c.", "-", "'", "s"]
TOKENIZER = Tokenizer.from_pieces(PIECES, blank_id=0)

words = st.text("abc", min_size=1, max_size=3)
term_lists = st.lists(st.lists(words, min_size=1, max_size=3).map(" ".join), max_size=6, unique=True)


def credits(tables, tokens):
    """The credit after each token, and at the end of the text, by the formula on the host's arrays."""
    packed, state, total, totals = tables.packed, 0, 0.0, []
    gains = packed.dense(packed.shared_gains, packed.gains)
    for token in tokens:
        if not packed.inert[token]:
            total += gains[state, token] - tables.potential[state] + packed.closes[token] * tables.completion[state]
        state = tables.transition[state, token]
        totals.append(total)
    return totals, total + tables.completion[state] - tables.potential[state]


def earned(text, *terms):
    weighted = [Term(term, weight=1) if isinstance(term, str) else term for term in terms]
    return credits(compile_vocabulary(weighted, BYTES), text.encode())[1]


@settings(max_examples=400)
@given(term_lists, st.lists(st.integers(0, len(PIECES) - 1), max_size=16))
def test_tables_give_the_credit_of_the_slow_reference(terms, tokens):
    slow = SlowSpelling(terms)
    texts = [TOKENIZER.decode(tokens[:size]) for size in range(len(tokens) + 1)]
    totals, final = credits(compile_vocabulary([Term(term, weight=1) for term in terms], TOKENIZER), tokens)
    np.testing.assert_allclose(totals, [slow.credit(text) for text in texts[1:]], atol=1e-4)
    assert final == pytest.approx(slow.credit(texts[-1], ended=True), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("said valjean", ["valjean"], 7),
        ("VALJEAN, Valjean's", ["valjean"], 14),
        ("valjea", ["valjean"], 0),
        ("valjeans avaljean", ["valjean"], 0),
        ("good knight", ["Knight Harbour Trust"], 0),
        ("harrow, harrow bay", ["Harrow Bay"], 10),
        ("harrow harrow-bay", ["Harrow Bay"], 10),
        ("new york times", ["New York", "New York Times"], 14),
        ("new york today", ["New York", "New York Times"], 8),
        ("bank of counsel", ["Bank of America", "of Counsel"], 10),
        ("beyoncé beyonce", ["Beyoncé"], 14),
        ("Мой мои", ["мой"], 3),
        ("去北京市", ["北京"], 2),
        ("これははーすです", ["ハース"], 3),
        ("darn darning", [Term("darn", weight=-2)], -8),
    ],
)
def test_only_whole_terms_keep_their_credit(text, terms, expected):
    assert earned(text, *terms) == pytest.approx(expected)


def test_a_suppressed_term_leaves_its_prefixes_free():
    totals, _ = credits(compile_vocabulary([Term("darn", weight=-1)], BYTES), b"darning")
    assert totals == [0, 0, 0, -4, 0, 0, 0]


def test_an_ordinary_word_pulls_less_unless_it_is_weighted():
    assert earned("yeah", Term("yeah")) < 0.5 * earned("yeah", Term("yeah", weight=1))
    assert earned("yoah", Term("yoah")) == earned("yoah", Term("yoah", weight=1))


def test_the_language_says_which_words_are_ordinary():
    english, german = (compile_vocabulary(["nicht"], BYTES, language=language) for language in ("en", "de"))
    assert credits(german, b"nicht")[1] == 0 < credits(english, b"nicht")[1]


def test_a_language_without_frequencies_has_only_rare_words(caplog):
    assert credits(compile_vocabulary(["the"], BYTES, language="cy"), b"the")[1] == 3
    assert "no word frequencies for 'cy'" in caplog.text
    assert credits(compile_vocabulary(["ikke"], BYTES, language="no"), b"ikke")[1] == 0
    with pytest.raises(InputError, match="'english'; give a language's code"):
        compile_vocabulary([], BYTES, language="english")
