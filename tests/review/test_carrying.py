"""Decisions, and the reruns that come after them."""

import dataclasses
import random

import pytest

from jaxbias.review import Review, apply_review, corrected_like, read_review
from jaxbias.review.applying import corrections
from jaxbias.transcript.passages import choices, pieces
from jaxbias.transcript.records import Decision
from tests.paths import DATA
from tests.review.reviews import PLAIN, corrected, random_decision, random_model, review
from tests.review.test_applying import ROW, stored
from tests.writers.rows import marked_up


def test_corrections_go_over_to_a_transcript_with_another_list():
    old = corrected(ROW, ("James", "reject"), ("val", "accept"), ("there", "their"), ("inn.", "Inn."))
    new = marked_up("[We>Oui] ran cube control, and [James Goodman?Jim] met [val John>Valjean] [at there inn>Atherin].")
    new = corrected_like(old, new)
    assert new.text == "Oui ran cube control, and James Goodman met Valjean at their Inn."
    assert [each.decision.kind for each in corrections(new)] == ["reject", "accept", "retype"]


@pytest.mark.parametrize("rerun", ["[as elgins>Xeljanz]", "[as elgins?Xeljanz]", "[as elgins>Elgin]"])
def test_a_decision_that_grows_takes_in_its_neighbours_as_they_were_seen(rerun):
    old = corrected(marked_up("She stopped as [elgins>Xeljanz] today"), ("as", ""))
    assert corrected_like(old, marked_up(f"She stopped {rerun} today")).text == "She stopped Xeljanz today"


def test_a_suggestion_that_was_accepted_stays_when_a_rerun_no_longer_makes_it():
    old, new = marked_up("Ask [co set?Cosette] now"), marked_up("Ask co set now")
    assert old.digest == new.digest and apply_review(new, review(old, ("co", "accept"))).text == "Ask Cosette now"


def test_a_saved_review_of_version_2_applies_to_another_transcript_too():
    saved, rerun = read_review(DATA / "review-v2.json"), marked_up(ROW.plain_text)
    assert apply_review(ROW, saved).text == "We ran kubectl, and James Gutmann met Valjean at there inn."
    assert apply_review(rerun, saved).text == "We ran cube control, and James Goodman met Valjean at there inn."
    assert (apply_review(ROW, saved).is_finished, apply_review(rerun, saved).is_finished) == (True, False)


def test_a_recording_stays_finished_while_its_text_is_the_same():
    row = corrected(marked_up("Ask Kiever now"), ("Kiever", "Caoimhe"))
    row = apply_review(row, Review("", None, None, (Decision(10**6, 0, 0, "finish"),)))
    assert corrected_like(row, marked_up("[Ask?Asch] [Kiever>Caoimhe] now")).is_finished
    assert not corrected_like(row, marked_up("[Ask>Asch] [Kiever>Caoimhe] now")).is_finished


def test_a_later_name_for_the_speaker_leaves_an_older_review_of_the_words_in_force():
    saved = review(marked_up("Ask Kiever now"), ("Kiever", "Caoimhe"))
    named = Review("", None, None, (Decision(10**6, 0, 14, "speaker", "Ann"),))
    row = apply_review(apply_review(marked_up("[Ask>Asch] Kiever now"), named), saved)
    assert row.text == "Asch Caoimhe now" and {word.speaker for word in row.words} == {"Ann"}


def says(transcript):
    """What each correction says, by the first and last plain word that it is about."""
    found, model = {}, pieces(transcript.unreviewed())
    for _, old, new in corrections(transcript):
        first = sum(len(piece.plain.split()) for piece in model[: model.index(old[0])])
        found[first, first + sum(len(piece.plain.split()) for piece in old)] = "".join(p.text for p in new).split()
    return found


def reads(transcript, first, last):
    """What stands for those plain words, if no edit or correction reaches across their ends."""
    parts, count = {}, 0
    for piece in pieces(transcript.unreviewed()):
        for plain, text in [(piece.plain, piece.text)] if piece.edits else [(w.text, w.text) for w in piece.words]:
            parts[count, (count := count + len(plain.split()))] = text.split()
    for (start, end), words in says(transcript).items():
        parts = {span: text for span, text in parts.items() if not start <= span[0] < end} | {(start, end): words}
    inside = sorted(span for span in parts if first <= span[0] < last)
    assert (inside[0][0], inside[-1][1]) == (first, last)
    return [word for span in inside for word in parts[span]]


@pytest.mark.parametrize("seed", range(60))
def test_corrected_text_changes_only_when_a_person_changes_it(seed):
    chance, saved = random.Random(seed), []
    row = random_model(chance)
    for time in range(1, 16):
        before = row
        if (step := chance.choice(["decide", "decide", "rerun", "again"])) == "decide":
            model = row.unreviewed()
            decisions = (*row.decisions, random_decision(chance, model, time))
            saved.append(Review("", None, model.digest, decisions, tuple(choices(model))))
            row = stored(apply_review(row, saved[-1]))
        elif step == "again" and saved:
            row = stored(apply_review(row, chance.choice(saved)))
            assert row.text == before.text
        elif step == "rerun":
            model = random_model(chance)
            row = stored(corrected_like(row, model))
            now = says(row)
            assert all(words == reads(before, *span) for span, words in now.items())
            assert all(any(start <= a and b <= end for start, end in now) for a, b in says(before))
            if saved and saved[-1].digest == before.digest and saved[-1].choices == tuple(choices(before.unreviewed())):
                unapplied = dataclasses.replace(saved[-1], decisions=tuple(before.decisions))
                assert apply_review(model, unapplied).text == row.text
        assert row.plain_text == PLAIN
