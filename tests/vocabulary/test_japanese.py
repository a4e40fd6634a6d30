import pytest

from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.documents import terms_in
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.sounds import pronounce, similarity, sounds_of


@pytest.mark.parametrize(
    ("form", "sound"),
    [
        ("円高", "endaka"),
        ("エンダカ", "endaka"),
        ("ｶﾞｲﾄﾞ", "gaido"),
        ("東京へ", "tokjoe"),
        ("パーティー", "pati"),
        ("ウィッシュ", "wiSu"),
        ("先生は", "sensewa"),
        ("。", ""),
    ],
)
def test_kanji_and_kana_have_sounds(form, sound):
    assert pronounce([form], "ja") == [sound]


def test_a_term_has_all_its_readings_and_those_of_its_other_letters():
    assert set(sounds_of("日本", "ja")) == {"nihon", "nipon"}
    assert sounds_of("AI研究", "ja")[0] == sounds_of("AI", "en")[0] + "kenkju"
    assert similarity(*pronounce(["授業", "事業"], "ja")) > 0.8 > 0.5 > similarity(*pronounce(["授業", "荷物"], "ja"))


def test_kanji_have_no_sound_in_other_languages_or_without_the_dictionary(monkeypatch):
    assert sounds_of("円高", "zh") == ()
    monkeypatch.setattr(japanese, "is_read", lambda language: False)
    assert sounds_of("円高", "ja") == ()


def test_frequencies_are_those_of_words():
    assert zipf("会社", "ja") > zipf("会社の荷物", "ja") > zipf("エンダカ", "ja") == 0
    assert zipf("円高", "ja") > 2


def test_a_text_may_be_longer_than_the_dictionary_takes_at_once():
    assert "".join(word.text for word in japanese.words_in("会社の" * 10_000)) == "会社の" * 10_000


def test_terms_are_names_rare_nouns_and_recurring_compounds():
    text = (
        "ゼルヴォラの山田太郎さんは今日、量子暗号通信の製品をGrafanaで発表した。\n\n"
        "会議は午後三時から始まり、佐藤花子部長が量子暗号通信と心筋梗塞の資料を送ります。"
    )
    found = {term.written for term in terms_in(text, "ja")}
    assert found >= {"ゼルヴォラ", "山田太郎", "佐藤花子", "量子暗号通信", "心筋梗塞", "Grafana"}
    assert found.isdisjoint({"今日", "製品", "会議", "資料", "山田太郎さん", "三時"})


def test_a_word_that_a_line_break_parts_is_whole():
    text = "これは" * 9 + "ゼルヴ\nォラの" + "ものと" * 9 + "\nいう。"
    assert [term.written for term in terms_in(text, "ja")] == ["ゼルヴォラ"]
