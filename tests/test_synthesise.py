from types import SimpleNamespace

import pytest

from tools import synthesise
from tools.synthesise import ListedTerm, Script

TERMS, SCRIPTS = synthesise.read_data()


def test_a_mention_is_a_term_of_its_domain():
    mentioned = {(term.lower(), script.domain) for script in SCRIPTS for term in script.terms}
    assert mentioned <= {(key, term.domain) for key, term in TERMS.items()}


def test_a_trap_resembles_a_term_of_its_domain_and_mentions_none():
    for script in SCRIPTS:
        assert bool(script.resembles) != bool(script.mentions), script
        assert not script.resembles or TERMS[script.resembles.lower()].domain == script.domain, script


def test_each_clip_has_its_own_name():
    assert len({script.name for script in SCRIPTS}) == len(SCRIPTS)


def test_a_mention_keeps_its_ending():
    script = Script("products", "", "{Xavi}'s two {H200}s")
    assert (script.written, script.mentions) == ("Xavi's two H200s", ["Xavi's", "H200s"])


@pytest.mark.parametrize(("locale", "sounds"), [("en_US", "the pˈɑːɹləʊs"), ("en_GB", "the pˈɑːləʊs")])
def test_phonemes_take_the_place_of_a_term(locale, sounds):
    voice = SimpleNamespace(phonemize=lambda text: [text.replace("Zooboozoob", "zˈuːbuːzˌuːb")])
    terms = {"parlos": ListedTerm("places", "Parlos", "/pˈɑːɹloʊs/", "")}
    assert synthesise.phonemes(Script("places", "", "the {Parlos}'s"), terms, voice, locale) == [sounds + "ɪz"]


def test_the_terms_of_a_test_set_are_refused(tmp_path, monkeypatch):
    (tmp_path / "terms.txt").write_text("kubernetes\nKube\n\n")
    monkeypatch.setattr("sys.argv", ["synthesise", str(tmp_path / "out"), "--held-out", str(tmp_path / "terms.txt")])
    with pytest.raises(SystemExit, match=r": kubernetes$"):
        synthesise.main()
    assert not (tmp_path / "out").exists()
