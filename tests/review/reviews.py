"""Reviews made without a page."""

import itertools

from jaxbias.review import Review, apply_review
from jaxbias.transcript.passages import pieces
from jaxbias.transcript.records import Decision

_clock = itertools.count(1)


def review(transcript, *decisions):
    """Each decision is (the model's words, "accept" or "reject" or "undo" or else the typed text)."""
    model, made = transcript.unreviewed(), []
    for words, what in decisions:
        start = model.text.index(words)
        run = [piece for piece in pieces(model) if piece.offset < start + len(words) and start < piece.stop]
        kind, text = (what, "") if what in ("accept", "reject", "undo") else ("retype", what)
        made.append(Decision(next(_clock), run[0].offset, run[-1].stop, kind, text))
    return Review("call.wav", None, transcript.digest, tuple(made))


def corrected(transcript, *decisions):
    return apply_review(transcript, review(transcript, *decisions))
