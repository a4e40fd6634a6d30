import json
import math

import pytest

from jaxbias.errors import ModelError
from jaxbias.evaluation.punctuation import punctuation_f1
from jaxbias.punctuation.labels import FELFLARE, FULLSTOP, RUPUNCT, read_labels, recognise
from tests.paths import DATA

CASES = json.loads((DATA / "cases" / "punctuation-labels.json").read_bytes())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["label"])
def test_rupunct_labels(case):
    label = RUPUNCT.label(case["label"])
    assert (label.apply(case["word"]) if label else case["word"]) == case["expect"]


FELFLARE_WRITES = "A a a. a! a, A. A! A, a: a; A: a' a- a? A?"


@pytest.mark.parametrize(
    ("names", "scheme", "written"),
    [
        ("UPPER_TOTAL_COMMA LOWER_O UPPER_PERIOD", RUPUNCT, "A, a A."),
        ("OU OO .O !O ,O .U !U ,U :O ;O :U 'O -O ?O ?U", FELFLARE, FELFLARE_WRITES),
        (" ".join(f"LABEL_{index}" for index in range(15)), FELFLARE, FELFLARE_WRITES),
        ("0 . , ? - :", FULLSTOP, "a a. a, a? a- a:"),
    ],
)
def test_a_scheme_is_recognised_from_its_labels(names, scheme, written):
    found, labels = recognise(names.split())
    assert found is scheme
    assert [label.apply("a") for label in labels] == written.split()


def test_labels_of_another_task_are_refused():
    with pytest.raises(ModelError, match="O, B-PER, I-PER are not those of a punctuation model"):
        recognise(["O", "B-PER", "I-PER"])


@pytest.mark.parametrize(
    ("label", "word", "written"),
    [("UPPER_TOTAL_O", "straße", "straße"), ("UPPER_O", "ﬁne", "ﬁne"), ("UPPER_TOTAL_COMMA", "ceo's", "CEO's,")],
)
def test_case_never_respells_a_word(label, word, written):
    assert RUPUNCT.labels[label].apply(word) == written


def test_punctuated_text_is_taken_apart():
    labelled = read_labels('I asked, "Is the CEO in?" — Uh... no- no.')
    assert [word for word, _ in labelled] == ["i", "asked", "is", "the", "ceo", "in", "uh", "no", "no"]
    assert " ".join(label.apply(word) for word, label in labelled) == "I asked, Is the CEO in? Uh no no."


def test_f1_by_hand():
    given = []

    def punctuate(texts):
        given.extend(texts)
        return ["One, two. Three, four, five."]

    scores = punctuation_f1(["One, two\n\nthree. Four five."], punctuate)
    assert given == ["one two three four five"]
    assert math.isnan(scores.pop("question marks"))
    assert scores == {"full stops": 2 / 4, "commas": 2 / 4, "capitals": 2 / 4}
    assert punctuation_f1(["A, b, c d."], lambda _: ["A, B c d."])["commas"] == pytest.approx(2 / 3)
