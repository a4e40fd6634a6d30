import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxbias.vocabulary import Term
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.readings import automatic_readings
from jaxbias.vocabulary.spellings import spell


@pytest.mark.parametrize(
    ("written", "heard"),
    [
        ("AT&T", ["at and t", "a t and t"]),
        ("Procter & Gamble", ["procter and gamble"]),
        ("NASA", ["n a s a"]),
        ("GPUs", ["g p us"]),
        ("PyTorch", ["py torch"]),
        ("XMLParser", ["xml parser", "x m l parser"]),
        ("GPT-4", ["gpt4", "gpt four", "g p t four"]),
        ("Route 66", ["route sixty six"]),
        ("Boeing 747", ["boeing seven forty seven", "boeing seven four seven", "boeing seven hundred forty seven"]),
        ("21st Century Fox", ["twenty first century fox"]),
        ("Windows 3.11", ["windows three point eleven"]),
        ("007", ["zero zero seven", "oh oh seven"]),
        ("401(k)", ["four oh one k", "401k", "401 k"]),
        ("501(c)(3)", ["501c3", "five oh one c three"]),
        ("n8n", ["n 8 n", "n eight n"]),
        ("K8s", ["k eights"]),
        ("1990s", ["nineteen nineties"]),
        ("C#", ["c sharp"]),
        ("C++17", ["c plus plus 17", "c plus plus seventeen"]),
        (".NET", ["dot net"]),
        ("ASP.NET", ["asp dot net"]),
        ("#MeToo", ["hashtag metoo"]),
        ("Folding@home", ["folding at home"]),
        ("TCP/IP", ["tcp ip", "tcp slash ip"]),
        ("1% Club", ["one percent club"]),
        ("$5 Meal", ["five dollars meal"]),
        ("Ke$ha", ["kesha"]),
        ("TNF-α", ["tnf alpha"]),
        ("CO₂", ["co2", "c o two"]),
        ("Zorblax ★", ["zorblax"]),
        ("Королёв", ["королев"]),
        ("Ærø", ["aero"]),
        ("Creutzfeldt–Jakob", ["creutzfeldt jakob"]),
        ("24/7", ["twenty four seven"]),
        ("J.B. Hunt", ["jb hunt", "j b hunt"]),
        ("Node.js", ["nodejs", "node js", "node dot js"]),
        ('"Weird Al" Yankovic', ["weird al yankovic"]),
    ],
)
def test_readings_that_come_for_free(written, heard):
    assert set(heard) <= set(map(fold, automatic_readings(written)))


@pytest.mark.parametrize(
    ("written", "speech"),
    [("WeWork", "we work"), ("LinkedIn", "linked in"), ("iPhone", "i phone"), ("U.S.", "us"), ("be.at", "be at")],
)
def test_everyday_speech_is_no_reading(written, speech):
    assert speech not in spell([Term(written)])[0]


@pytest.mark.parametrize("written", ["Valjean", "New York", "O'Neil", "Сбер", "東京", "Αθήνα"])
def test_most_terms_have_none(written):
    assert automatic_readings(written) == []


@pytest.mark.parametrize(
    "written", ["F#", "R&D", "A10", "A+", "A*", "Disney+", "E*TRADE", "P!nk", "@home", "/dev/null", "E=mc²", "360°"]
)
def test_a_model_with_letters_alone_can_write_it(written):
    assert spell([Term(written)], set(string.ascii_lowercase + " ").issuperset)[1] == []


@pytest.mark.parametrize(("written", "other"), [("C++", "c"), ("C#", "c"), (".NET", "net"), ("A10", "a ten")])
def test_a_spoken_symbol_is_never_dropped(written, other):
    assert other not in spell([Term(written)])[0]


def test_they_yield_silently_to_anything_typed():
    spellings, problems = spell([Term("R&B"), Term("Rhythm", ["r and b"])])
    assert (spellings["r and b"].term.written, problems) == ("Rhythm", [])


@given(st.text("aAbB019٣² .,-&/()_sth+#$α", min_size=1, max_size=200).filter(str.strip))
def test_they_are_few_and_new(written):
    readings = automatic_readings(written := Term(written).written)
    assert len(readings) <= 32
    assert all(readings)
    assert written not in readings
