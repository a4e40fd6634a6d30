"""Reviews made without a page."""

import itertools

from jaxbias.review import Review, apply_review, text_digest
from jaxbias.review.files import Decision
from jaxbias.writers.reviewed import unreviewed
from jaxbias.writers.rows import pieces

_clock = itertools.count(1)


def review(row, *decisions):
    """Each decision is (the model's words, "accept" or "reject" or "undo" or else the typed text)."""
    model, made = unreviewed(row), []
    for words, what in decisions:
        start = model["pred_text"].index(words)
        run = [piece for piece in pieces(model) if piece.offset < start + len(words) and start < piece.stop]
        kind, text = (what, "") if what in ("accept", "reject", "undo") else ("retype", what)
        made.append(Decision(next(_clock), run[0].offset, run[-1].stop, kind, text))
    return Review(row["audio_filepath"], row.get("offset"), text_digest(row), tuple(made))


def corrected(row, *decisions):
    return apply_review(row, review(row, *decisions))
