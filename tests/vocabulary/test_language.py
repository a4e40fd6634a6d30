import pytest

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.language import detect_language, is_in_other_script, parse_language, scripts_of

SENTENCES = {
    "bg": "Утре сутринта ще отидем на пазара.",
    "cs": "Zítra ráno půjdeme společně na trh.",
    "da": "Jeg ved ikke, hvad der skete efter mødet.",
    "de": "Die Kirche ist sehr alt.",
    "el": "Αύριο το πρωί θα πάμε στην αγορά.",
    "en": "We will go to the market tomorrow.",
    "es": "Mañana iremos juntos al mercado.",
    "et": "Homme hommikul läheme koos turule.",
    "fi": "Huomenna aamulla menemme yhdessä torille.",
    "fr": "Demain matin, nous irons au marché.",
    "hu": "Holnap reggel együtt megyünk a piacra.",
    "it": "Domani mattina andremo insieme al mercato.",
    "lt": "Rytoj ryte kartu eisime į turgų.",
    "lv": "Rīt no rīta mēs kopā iesim uz tirgu.",
    "mt": "Għada filgħodu se mmorru s-suq flimkien.",
    "nl": "Morgen gaan we samen naar de markt.",
    "pl": "Jutro rano pójdziemy razem na targ.",
    "pt": "Amanhã de manhã vamos juntos ao mercado.",
    "ro": "Mâine dimineață mergem împreună la piață.",
    "ru": "Завтра утром мы пойдём на рынок.",
    "sv": "I morgon går vi till torget tillsammans.",
    "uk": "Завтра вранці ми підемо на ринок.",
    "ar": "سنذهب إلى السوق غدا صباحا.",
    "hi": "हम कल सुबह बाज़ार जाएंगे।",
    "ja": "明日の朝、市場に行きます。",
    "ko": "내일 아침에 시장에 갑니다.",
    "tr": "Yarın sabah birlikte pazara gideceğiz.",
    "vi": "Sáng mai chúng tôi sẽ đi chợ.",
    "zh": "我们明天早上去市场。",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_one_sentence_tells_its_language(language):
    assert detect_language(SENTENCES[language]) == language
    assert not is_in_other_script(SENTENCES[language], language)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Sutra ujutro idemo zajedno na tržnicu. Htio bih kupiti kruh, mlijeko i nešto voća za cijeli tjedan.", "hr"),
        ("Zajtra ráno pôjdeme spolu na trh. Chcel by som kúpiť chlieb, mlieko a nejaké ovocie na celý týždeň.", "sk"),
        ("Jutri zjutraj bomo šli skupaj na tržnico. Rad bi kupil kruh, mleko in nekaj sadja za ves teden.", "sl"),
    ],
)
def test_languages_with_close_neighbours_are_told_by_two_sentences(text, language):
    assert detect_language(text) == language


@pytest.mark.parametrize(
    "text",
    ["Ask Wojciech and Małgorzata about it.", "WE DROVE FROM OAXACA TO LA JOLLA", "the motion\nin limine failed"],
)
def test_english_with_foreign_names_stays_english(text):
    assert detect_language(text) == "en"


@pytest.mark.parametrize("text", ["", " \n", "Ja.", "OK, no.", "1234567890 12345", "?!... --- ???"])
def test_too_little_text_tells_nothing(text):
    assert detect_language(text) is None


def test_a_long_text_is_not_judged_by_its_opening():
    assert detect_language(f"{SENTENCES['en']} " * 20 + f"{SENTENCES['de']} " * 500) == "de"


@pytest.mark.parametrize(
    ("language", "scripts"),
    [("ru", "Cyrl"), ("pt-BR", "Latn"), ("ja", "Hani Hira Kana"), ("sr", "Cyrl Latn")],
)
def test_scripts(language, scripts):
    assert scripts_of(language) == set(scripts.split())


@pytest.mark.parametrize(
    ("text", "language", "other"),
    [
        ("šest", "ru", True),
        ("Где мой iPhone?", "ru", False),
        ("шесть", "cs", True),
        ("6, 7 µ!", "ru", False),
        ("", "ru", False),
        ("コーヒー", "ja", False),
        ("東京", "ja", False),
        ("コーヒー", "zh-TW", True),
        ("서울", "ja", True),
        ("大韓民國", "ko", False),
        ("šest", "sr", False),
        ("шест", "sr", False),
    ],
)
def test_other_scripts(text, language, other):
    assert is_in_other_script(text, language) == other


@pytest.mark.parametrize(
    ("given", "code"),
    [("eng", "en"), (" EN_us", "en"), ("ger", "de"), ("zh-Hant-TW", "zh"), ("no", "no"), ("yue", "yue")],
)
def test_a_code_has_one_form(given, code):
    assert parse_language(given) == code


@pytest.mark.parametrize("given", ["Russian", "xq", "und", "", None, 7])
def test_what_is_no_code_is_named(given):
    with pytest.raises(VocabularyError, match=f"there is no language {given!r}"):
        parse_language(given)
