import dataclasses
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxbias import InputError, writers
from jaxbias.review import Review, apply_review, carry_over, read_review, text_digest
from jaxbias.review.files import KINDS, Decision
from jaxbias.writers.reviewed import unreviewed
from jaxbias.writers.rows import pieces, undo
from tests.paths import DATA
from tests.review.reviews import corrected, review
from tests.writers.rows import edited, transcript

ROW = edited("We ran [cube control>kubectl], and [James Goodman>James Gutmann] met [val John?Valjean] at there inn.")


def changes(row):
    return [(edit["before"], edit["after"], edit.get("reviewer", False)) for edit in row["edits"]]


def times(row, text):
    return [(word["start"], word["end"]) for word in row["words"] if word["text"] == text]


def test_a_saved_review_of_version_1_has_each_kind_of_decision():
    row = apply_review(ROW, read_review(DATA / "review-v1.json"))
    assert row["pred_text"] == "We ran kubectl, and James Goodman met Valjean at their inn."
    assert changes(row) == [("cube control", "kubectl", True), ("val John", "Valjean", True), ("there", "their", True)]
    assert (row["plain_text"], row["suggestions"]) == (ROW["plain_text"], [])
    assert times(row, "their") == times(ROW, "there") and times(row, "Goodman") == times(ROW, "Gutmann")
    assert times(row, "Valjean") == [(times(ROW, "val")[0][0], times(ROW, "John")[0][1])]


def test_words_that_are_typed_as_they_stood_keep_their_times_and_edits():
    row = corrected(ROW, ("We ran kubectl, and James Gutmann met", "He ran kubectl, and James Gutmann then met"))
    assert changes(row) == [("We", "He", True), *changes(ROW), ("met", "then met", True)]
    assert row["words"][1:6] == ROW["words"][1:6]


def test_deleted_words_leave_no_space_behind():
    row = corrected(ROW, ("We", ""), ("there", ""), ("inn.", ""))
    assert row["pred_text"] == "ran kubectl, and James Gutmann met val John at"
    assert undo(row["pred_text"], row["edits"]) == ROW["plain_text"]


def test_reviews_join_in_any_order_and_the_latest_decision_wins():
    first = review(ROW, ("kubectl", "reject"), ("there", "their"))
    later = dataclasses.replace(first, decisions=first.decisions + review(ROW, ("kubectl", "undo")).decisions)
    second = review(apply_review(ROW, later), ("there inn.", "the inn!"), ("val", "accept"))
    rows = [ROW] * 3
    for order in zip(
        [first, later, second, second], [second, first, later, first], [later, second, first, later], strict=True
    ):
        rows = [apply_review(row, made) for row, made in zip(rows, order, strict=True)]
    assert rows[0] == rows[1] == rows[2]
    assert rows[0]["pred_text"] == "We ran kubectl, and James Gutmann met Valjean at the inn!"


@pytest.mark.parametrize(
    "row", [edited("We ran cube control, and James Goodman met val John at there inn."), {"error": "?"}]
)
def test_a_review_of_other_text_is_refused(row):
    with pytest.raises(InputError, match=r"review of call\.wav was made on other text"):
        apply_review(row, review(ROW, ("We", "He")))


@pytest.mark.parametrize("span", [(1, 3), (0, 10**12)])
def test_a_decision_on_no_whole_words_is_refused(span):
    with pytest.raises(InputError, match=r"call\.wav"):
        apply_review(ROW, Review("call.wav", None, text_digest(ROW), (Decision(1, *span, "reject"),)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>", "is not a review"),
        (json.dumps(ROW), "is not a review"),
        ("[]", "is not a review"),
        (json.dumps(review(ROW, ("We", "He")).fields()).replace('"He"', "3"), "is damaged"),
        ('{"version": 2, "decisions": []}', "has version 2.*upgrade"),
        ('{"version": "1", "decisions": []}', "is damaged"),
        (None, "cannot read"),
    ],
)
def test_a_file_that_is_no_review_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=message) as raised:
        read_review(tmp_path / "a.json")
    assert "a.json" in str(raised.value)


def test_corrections_go_over_to_a_transcript_with_another_list():
    old = corrected(ROW, ("James", "reject"), ("val", "accept"), ("there", "their"), ("inn.", "Inn."))
    new = edited("[We>Oui] ran cube control, and [James Goodman?Jim] met [val John>Valjean] [at there inn>Atherin].")
    assert apply_review(new, carry_over(old, new))["pred_text"] == (
        "Oui ran cube control, and James Goodman met Valjean at their Inn."
    )
    assert [decision.kind for decision in carry_over(old, new).decisions] == ["reject", "accept", "retype"]
    assert carry_over(old, edited("Other words.")) is None


ROWS = [
    ROW,
    edited("[ay>A]-[bee>B]'s [sea?C]-[dee>D] — “no no” [oh>O]"),
    edited("今日は[とうきょう>東京]に[いく?行く]。"),
    {"audio_filepath": "two.wav"} | writers.row_fields({0: transcript("No no. __Yes."), 1: transcript("Ah.", start=1)}),
]


@settings(max_examples=150)
@given(st.data())
def test_any_decisions_leave_a_sound_row_that_can_be_taken_back(data):
    row = data.draw(st.sampled_from(ROWS))
    parts, decisions = pieces(row), []
    typed = st.lists(st.sampled_from([*(part.text for part in parts), " ", ",", "x", "😀", "東"]), max_size=5)
    for time in range(data.draw(st.integers(1, 4))):
        first = data.draw(st.integers(0, len(parts) - 1))
        last = data.draw(st.integers(first, min(first + 3, len(parts) - 1)))
        kind = data.draw(st.sampled_from([*KINDS, "retype", "retype"]))
        decisions.append(Decision(time, parts[first].offset, parts[last].stop, kind, "".join(data.draw(typed))))
    made = Review("", None, text_digest(row), tuple(decisions))
    result = json.loads(writers.dumps(apply_review(row, made)))
    text = result["pred_text"]
    assert undo(text, result["edits"]) == result["plain_text"] == row["plain_text"]
    assert all(text.startswith(edit["after"], edit["offset"]) for edit in result["edits"])
    assert all(text.startswith(edit["before"], edit["offset"]) for edit in result["suggestions"])
    assert "".join("".join(word["text"] for word in result["words"]).split()) == "".join(text.split())
    assert unreviewed(result) == row and json.loads(writers.dumps(apply_review(result, made))) == result
    assert apply_review(row, carry_over(result, row))["pred_text"].split() == text.split()
    assert writers.render("txt", result) or not text
    if decisions[-1].kind == "retype":
        assert " ".join(decisions[-1].text.split()) in text
