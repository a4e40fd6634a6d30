"""The guard finds Japanese terms by their readings."""

from tests.transcript.drafts import guarded


def test_a_term_in_kanji_is_found_by_its_sound():
    assert guarded("今年もエンダカが進んだ。", ["円高"], language="ja") == "今年も円高が進んだ。"


def test_a_word_that_sounds_otherwise_stays():
    assert guarded("今年も円安が進んだ。", ["円高"], language="ja", gain=-9) == "今年も円安が進んだ。"


def test_no_term_is_made_of_the_halves_of_two_words():
    assert guarded("それじゃむりだ。", ["ジャム"], language="ja") == "それじゃむりだ。"
