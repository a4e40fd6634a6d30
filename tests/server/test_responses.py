import pytest

from jaxbias.server.responses import language_name, logprobs
from jaxbias.transcript.records import Edit, Transcript
from jaxbias.transcript.timed import Mark, TimedText

NAMES = {"de": "german", "tl": "tagalog", "fil": "tagalog", "bn": "bengali", "mi": "maori", None: "unknown"}


@pytest.mark.parametrize("code", NAMES)
def test_languages_have_openais_names(code):
    assert language_name(code) == NAMES[code]


def test_each_token_has_its_own_logprob_and_an_edit_is_one_token():
    tokens = {" ca": 0.0, "fé": 0.0, " sa": -0.25, "cc": -0.5, ".": -1.0}
    marks = [Mark(place, place + 1, score) for place, score in enumerate(tokens.values())]
    plain = TimedText.from_tokens(map(str.encode, tokens), marks)
    text = plain[:5] + plain[5:9].respelled("Zachary", -2.0) + plain[9:]
    edits = [Edit("Zachary", "sacc", "Zachary", 2, 4, 5)]
    found = logprobs(Transcript(text.text, plain.text, [], edits, [], marks=text.marks))
    assert [(each["token"], each["logprob"]) for each in found] == [("ca", 0), ("fé", 0), (" Zachary", -2), (".", -1)]
    assert bytes(found[1]["bytes"]) == b"f\xc3\xa9"
