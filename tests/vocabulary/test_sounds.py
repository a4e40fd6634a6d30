import json
import random
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxbias.errors import VocabularyError
from jaxbias.io.bundled import bundled
from jaxbias.vocabulary.frequency import word_frequencies
from jaxbias.vocabulary.sounds import SoundIndex, pronounce, respellings, similarity, sounds_of, sounds_of_all
from jaxbias.vocabulary.sounds.network import load_sound_model
from jaxbias.vocabulary.sounds.phonemes import PHONEMES


def heard(text, language="en"):
    return "".join(pronounce(text.split(), language))


def nearness(form, text, language="en"):
    return max(similarity(sound, heard(text, language)) for sound in sounds_of(form, language))


@pytest.mark.parametrize(
    ("language", "word", "sound"),
    [
        ("en", "Knight,", "nYt"),
        ("en", "colonel", "k@rn@l"),
        ("en", "blorping", "blorpIN"),
        ("en", "BBC", "bibisi"),
        ("en", "16", "sIkstin"),
        ("en-GB", "phone", "fon"),
        ("de", "Schwein", "SvYn"),
        ("de", "3", "drY"),
        ("es", "queso", "keso"),
        ("cs", "krk", "krk"),
        ("fr", "chou", "Su"),
        ("pl", "szum", "Sum"),
        ("ru", "шум", "Sum"),
        ("ru", "phone", "fon"),
        ("el", "φως", "fos"),
        ("et", "kuu", "ku"),
        ("zh", "東京", ""),
        ("en", "—", ""),
    ],
)
def test_words_sound_as_their_language_has_it(language, word, sound):
    assert pronounce([word], language) == [sound]


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("Caitlin", "Katelyn"),
        ("MyBank", "my bank"),
        ("B2B", "bee too bee"),
        ("F#", "eff sharp"),
        (".NET", "dot net"),
        ("R&D", "are and dee"),
        ("403(b)", "four oh three bee"),
        ("GPUs", "gee pee use"),
        ("reactjs", "react jay ess"),
        ("ktrain", "kay train"),
        ("Vue.js", "view dot jay ess"),
        ("Dr. Who", "doctor who"),
        ("Louis XIV", "Louis the fourteenth"),
        ("Apollo XI", "Apollo 11"),
        ("McAdam", "macadam"),
        ("NASA", "en ay ess ay"),
    ],
)
def test_a_form_sounds_like_what_is_said_for_it(form, text):
    assert nearness(form, text) > 0.85


def test_a_product_keeps_its_english_sound_in_german():
    assert heard("iPhone") in sounds_of("iPhone", "de")
    assert len(sounds_of("Schweinebraten", "de")) == 1


def test_similarity_by_hand():
    assert similarity("bat", "bat") == similarity("bastAp", "basstAp") == 1
    assert 1 > similarity("bat", "pat") > similarity("bat", "mat") > similarity("bat", "mIs") > 0
    assert similarity("", "") == similarity("bat", "") == 0


@pytest.mark.parametrize(("least", "most"), [(0.3, 3), (0.55, 1000), (0.75, 2), (1, 5)])
def test_the_index_finds_what_comparing_every_pair_finds(least, most):
    words = [word for word in word_frequencies("en") if word.isalpha()][2000:6000]
    rng = random.Random(0)
    forms = [*rng.sample(words, 150), "SQL2", "東京", "banana bandana " * 12]
    spans = [*forms[:10], *(" ".join(rng.sample(words, rng.randint(1, 2))) for _ in range(40)), "", forms[-1]]
    sounds, index = list(map(heard, spans)), SoundIndex(forms, "en")
    for sound, found in zip(sounds, index.near(sounds, least=least, most=most), strict=True):
        scores = [max((similarity(sound, own) for own in owns), default=0) for owns in index.sounds]
        wanted = sorted((score for score in scores if score >= least - 1e-6), reverse=True)[:most]
        assert [score for _, score in found] == pytest.approx(wanted)
        assert [scores[place] for place, _ in found] == pytest.approx(wanted)


def test_an_empty_index_finds_nothing():
    assert SoundIndex([], "en").near(["kat", ""], least=0.5, most=3) == [[], []]
    assert SoundIndex(["cat"], "en").near([], least=0.5, most=3) == []


@settings(deadline=None, max_examples=150)
@given(
    st.lists(st.text(max_size=30) | st.text("aAbBsxX0189ßİёЯς' .,-&/(+#", max_size=30), max_size=4),
    st.sampled_from(["en", "de", "ru", "el", "hr", "lt", "tr"]),
)
def test_any_text_has_a_few_sounds_whatever_its_batch(forms, language):
    sounds = sounds_of_all(forms, language)
    assert sounds == [sounds_of(form, language) for form in forms]
    assert all(len(own) <= 9 and set("".join(own)) <= set(PHONEMES) for own in sounds)
    assert set("".join(pronounce(forms, language))) <= set(PHONEMES)


def test_sounds_are_respelled_word_by_word():
    forms = ["Oyster Pie", "B9", "Mt. Blind", "東京"]
    assert respellings(forms, "en") == [["oy-ster pye"], ["bee nine"], ["mownt blighnd"], []]


def test_a_model_of_another_version_is_refused(tmp_path):
    folder = shutil.copytree(bundled("sounds"), tmp_path / "sounds")
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"version": 2}))
    with pytest.raises(VocabularyError, match="has version 2, not 1"):
        load_sound_model(folder)


def test_sounds_need_no_jax():
    program = "import sys, jaxbias.vocabulary.sounds as s; s.SoundIndex(['C3PO'], 'en'); sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
