import pytest

from jaxbias.vocabulary.numbers import changes_a_number, digits_in

DIGITS = {
    "two point oh five": "2.05",
    "Web 2 Point 0": "2.0",
    "three made the point that four left": "34",
    "three said point four out": "34",
    "a five point plan for two": "52",
    "at one point, two left": "12",
    "up one point. Two more": "12",
    "two said oh well": "2",
}


@pytest.mark.parametrize("text", DIGITS)
def test_point_and_oh_count_only_within_a_number(text):
    assert digits_in(text, "en") == DIGITS[text]


def test_a_point_that_is_a_noun_may_change():
    assert not changes_a_number("two use power ", "point", " on one screen", "PowerPoint", "en")
    assert changes_a_number("two ", "point", " one", "Pointe", "en")
