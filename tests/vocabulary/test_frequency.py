import pytest
import wordfreq

from jaxbias.vocabulary.frequency import is_everyday_word, is_ordinary, zipf


@pytest.mark.parametrize(
    ("word", "language"),
    [
        ("Apple", "en"),
        ("15", "en"),
        ("U.S.", "en"),
        ("an'", "en"),
        ("don’t", "en"),
        ("c'est", "fr"),
        ("İstanbul", "tr"),
        ("IRMAK", "tr"),
        ("Straße", "de"),
        ("ştiinţă", "ro"),
    ],
)
def test_a_word_is_looked_up_as_wordfreq_does(word, language):
    assert zipf(word, language) == pytest.approx(wordfreq.zipf_frequency(word, language), abs=0.02)
    assert zipf(word, language) > 3


@pytest.mark.parametrize("term", ["C++", "C#", ".NET", "AT&T", "+", "...", ""])
def test_symbols_do_not_leave_an_ordinary_word_behind(term):
    assert not is_ordinary(term, "en")


def test_a_phrase_is_rarer_than_its_rarest_word():
    assert zipf("New York", "en") == pytest.approx(zipf("York", "en") - 1)


def test_japanese_needs_no_segmenter():
    assert zipf("東京", "ja") > 5 > zipf("東京2", "ja")


def test_everyday_words_are_told_from_names():
    words = ["Rust", "slack", "latex", "zoom", "Goodwin", "Boston", "zorblax", "C++", "rust belt"]
    assert [word for word in words if is_everyday_word(word, "en")] == words[:4]
