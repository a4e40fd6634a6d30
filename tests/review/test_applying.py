import dataclasses
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxbias import InputError, Transcript, writers
from jaxbias.review import Review, apply_review, corrected_like, read_review
from jaxbias.transcript.passages import interleave, pieces, undo
from jaxbias.transcript.records import WORD_KINDS, Decision
from tests.paths import DATA, ROOT
from tests.review.reviews import corrected, review
from tests.writers.rows import marked_up, transcript

ROW = marked_up("We ran [cube control>kubectl], and [James Goodman>James Gutmann] met [val John?Valjean] at there inn.")


def changes(row):
    return [(edit.before, edit.after, edit.reviewer) for edit in row.edits]


def stored(transcript):
    return Transcript.from_row(json.loads(writers.dumps(transcript.to_row())))


def times(row, text):
    return [(word.start, word.end) for word in row.words if word.text == text]


def test_a_saved_review_of_version_1_has_each_kind_of_decision():
    row = apply_review(ROW, read_review(DATA / "review-v1.json"))
    assert row.text == "We ran kubectl, and James Goodman met Valjean at their inn."
    assert changes(row) == [("cube control", "kubectl", True), ("val John", "Valjean", True), ("there", "their", True)]
    assert (row.plain_text, row.suggestions) == (ROW.plain_text, [])
    assert times(row, "their") == times(ROW, "there") and times(row, "Goodman") == times(ROW, "Gutmann")
    assert times(row, "Valjean") == [(times(ROW, "val")[0][0], times(ROW, "John")[0][1])]


def test_words_that_are_typed_as_they_stood_keep_their_times_and_edits():
    row = corrected(ROW, ("We ran kubectl, and James Gutmann met", "He ran kubectl, and James Gutmann then met"))
    assert changes(row) == [("We", "He", True), *changes(ROW), ("met", "then met", True)]
    assert row.words[1:6] == ROW.words[1:6]


def test_deleted_words_leave_no_space_behind():
    row = corrected(ROW, ("We", ""), ("there", ""), ("inn.", ""))
    assert row.text == "ran kubectl, and James Gutmann met val John at"
    assert undo(row.text, row.edits) == ROW.plain_text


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
    assert rows[0].text == "We ran kubectl, and James Gutmann met Valjean at the inn!"


def test_a_review_of_other_text_is_refused():
    row = marked_up("We run cube control, and James Goodman met val John at there inn.")
    with pytest.raises(InputError, match=r"review of call\.wav was made on other text"):
        apply_review(row, review(ROW, ("We", "He")))


@pytest.mark.parametrize(
    ("span", "cause"),
    [((1, 3), "only a part of 'We', which stands from 0 to 2"), ((0, 10**12), "passes the end of the text")],
)
def test_a_decision_on_no_whole_words_is_refused(span, cause):
    with pytest.raises(InputError, match=cause):
        apply_review(ROW, Review("call.wav", None, ROW.digest, (Decision(1, *span, "reject"),)))


def test_the_review_that_the_manual_writes_by_hand_is_applied():
    written = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "review.md").read_text("utf-8"), re.DOTALL)[0]
    row = apply_review(marked_up("We ran [cube control>kubectl] at there inn."), Review.parse(json.loads(written)))
    assert row.text == "We ran cube control at their inn."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>", "is not a review"),
        (json.dumps(ROW.to_row()), "is not a review"),
        ("[]", "is not a review"),
        (json.dumps(review(ROW, ("We", "He")).fields()).replace('"He"', "3"), "decision 1: .* text a string"),
        ('{"version": 1, "decisions": [{"start": 0}]}', "decision 1: its fields must be"),
        ('{"version": 3, "decisions": []}', "has version 3.*upgrade"),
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


ROWS = [
    ROW,
    marked_up("[ay>A]-[bee>B]'s [sea?C]-[dee>D] — “no no” [oh>O]"),
    marked_up("今日は[とうきょう>東京]に[いく?行く]。"),
    interleave({0: transcript("No no. __Yes."), 1: transcript("Ah.", start=1)}),
]


@settings(max_examples=150)
@given(st.data())
def test_any_decisions_leave_a_sound_row_that_can_be_taken_back(data):
    row = stored(data.draw(st.sampled_from(ROWS)))
    parts, decisions = pieces(row), []
    texts = st.lists(st.sampled_from([*(part.text for part in parts), " ", ",", "x", "😀", "東"]), max_size=5)
    for time in range(data.draw(st.integers(1, 4))):
        first = data.draw(st.integers(0, len(parts) - 1))
        last = data.draw(st.integers(first, min(first + 3, len(parts) - 1)))
        kind = data.draw(st.sampled_from([*WORD_KINDS, "retype", "retype"]))
        decisions.append(Decision(time, parts[first].offset, parts[last].stop, kind, "".join(data.draw(texts))))
    made = Review("", None, row.digest, tuple(decisions))
    result = stored(apply_review(row, made))
    text = result.text
    assert undo(text, result.edits) == result.plain_text == row.plain_text
    assert all(text.startswith(edit.after, edit.offset) for edit in result.edits)
    assert all(text.startswith(edit.before, edit.offset) for edit in result.suggestions)
    assert "".join("".join(word.text for word in result.words).split()) == "".join(text.split())
    assert result.unreviewed() == row and stored(apply_review(result, made)) == result
    assert corrected_like(result, row).text == text
    assert writers.render("txt", result.to_row()) or not text
    if decisions[-1].kind == "retype":
        assert " ".join(decisions[-1].text.split()) in text
