import pytest

from jaxbias.vocabulary.sentences import ends_sentence, opens_sentence

OPENINGS = ["|Go", '"|Go', "We won. |Go", "Did we? (|Go", "It's. |Go", "So do I. |Go", "A fig. |Go", "In 5 ms. |Go"]
OPENINGS += ['He said "no." |Go', "„Nein.“ |Geh", "Sí. ¿|Vas", "On the 1st. |Go"]
INSIDE = ["Brown vs. |Green", "Ask Dr. |Who", "ask mr. |smith", "John F. |Kennedy", "e.g. |Paris", "the U.S. |Army"]
INSIDE += ["Smith Jr. |Then", "We won, |Go", "Node.|js", "We |go"]


@pytest.mark.parametrize("marked", OPENINGS + INSIDE)
def test_a_stop_opens_a_sentence_unless_it_is_that_of_an_abbreviation(marked):
    assert opens_sentence(marked.replace("|", ""), marked.index("|")) == (marked in OPENINGS)


@pytest.mark.parametrize(("text", "ends"), [("はい。", True), ("Go!) ", True), ("Brown vs. ", False), ("", False)])
def test_the_end_of_a_text(text, ends):
    assert ends_sentence(text) == ends
