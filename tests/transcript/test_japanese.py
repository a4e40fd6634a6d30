"""The guard finds Japanese terms by their readings."""

from tests.transcript.drafts import finished, guarded, judge_of


def test_a_term_in_kanji_is_found_by_its_sound():
    assert guarded("今年もエンダカが進んだ。", ["円高"], language="ja") == "今年も円高が進んだ。"


def test_a_word_that_sounds_otherwise_stays():
    assert guarded("今年も円安が進んだ。", ["円高"], language="ja", gain=-9) == "今年も円安が進んだ。"


def test_no_term_is_made_of_the_halves_of_two_words():
    assert guarded("それじゃむりだ。", ["ジャム"], language="ja") == "それじゃむりだ。"


def test_a_term_that_is_there_takes_no_word_beside_it():
    result = finished("?このテーブルを使う。", ["テーブル"], language="ja", judge=judge_of(9.0, unlisted=-99))
    assert not result.edits and not result.suggestions
