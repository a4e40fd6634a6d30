import math

import pytest

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary import Term


def test_forms_are_composed_and_single_spaced():
    term = Term(" Zoe\u0308\u00a0 Ray ", ["zo  ee", "zo ee"], weight=2)
    assert (term.written, term.readings, term.weight) == ("Zoë Ray", ("zo ee",), 2.0)


@pytest.mark.parametrize(("weight", "suppressed"), [(None, False), (0, False), (-0.5, True)])
def test_a_negative_weight_suppresses(weight, suppressed):
    assert Term("a", weight=weight).suppressed is suppressed


def test_the_limits_themselves_are_allowed():
    term = Term("e\u0301" * 200, [f"r{number}" for number in range(50)])
    assert (len(term.written), len(term.readings)) == (200, 50)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "a written form is empty"),
        (["\u200b"], "a written form is empty"),
        ([7], "a written form is 7; give a string"),
        (["a\tb"], r"'a\\tb', holds the control character U\+0009"),
        (["a\ud800"], r"U\+D800"),
        (["x" * 201], "201 characters, above the limit of 200"),
        (["Ada", [""]], "a reading of 'Ada' is empty"),
        (["Ada", "aida"], "readings of 'Ada' are 'aida'; give a list"),
        (["Ada", [str(number) for number in range(51)]], "'Ada' has 51 readings, above the limit of 50"),
        *((["Ada", [], bad], "weight of 'Ada' is .*finite") for bad in (math.nan, -math.inf, 10**400, "2", True)),
    ],
)
def test_bad_terms_are_named(arguments, message):
    with pytest.raises(VocabularyError, match=message):
        Term(*arguments)


def test_never_is_tidied_and_checked_like_readings():
    assert Term("Goodwin", never=[" Good  man", "Good man"]).never == ("Good man",)
    with pytest.raises(VocabularyError, match="'never' phrases of 'Goodwin' are 'Goodman'; give a list"):
        Term("Goodwin", never="Goodman")
