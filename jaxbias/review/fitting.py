"""Fits a review to the transcript that a job holds now, which a rerun may have changed since it was reviewed."""

import bisect
import dataclasses
import itertools
from collections.abc import Sequence

from jaxbias.errors import InputError
from jaxbias.review.applying import apply_decisions
from jaxbias.review.carrying import Seen, carry_over
from jaxbias.review.files import Review
from jaxbias.transcript import Transcript
from jaxbias.transcript.passages import Passage, choices, pieces
from jaxbias.transcript.records import WORD_KINDS, Decision


def apply_review(transcript: Transcript, review: Review) -> Transcript:
    """`transcript`, which may have been corrected before, with the decisions of `review` added to its own."""
    return apply_decisions(transcript, _fitted(review, transcript))


def corrected_like(reviewed: Transcript, model: Transcript) -> Transcript:
    """`model`, which another list has made of the same plain text, with the words that were decided in `reviewed`."""
    seen = Seen(reviewed.plain_text, choices(reviewed.unreviewed()))
    return apply_decisions(model, decisions) if (decisions := carry_over(reviewed.decisions, seen, model)) else model


def _fitted(review: Review, transcript: Transcript) -> list[Decision]:
    model, own = transcript.unreviewed(), transcript.decisions
    if review.digest is None:
        return _on_whole_words(review.decisions, pieces(model), in_plain_text=True)
    if review.digest == model.digest and review.choices in (None, tuple(choices(model))):
        given = _on_whole_words(review.decisions, pieces(model), in_plain_text=False)
        return [new for new in given if not any(d.time == new.time and _outdates(d, new) for d in own)]
    seen = Seen(model.plain_text, review.choices or ())
    if seen.digest == review.digest and review.choices is not None:
        return [new for new in carry_over(review.decisions, seen, model) if not any(_outdates(d, new) for d in own)]
    if {decision.time for decision in review.decisions} <= {decision.time for decision in own}:
        return []  # it was applied before the rerun
    raise InputError(
        f"the review of {review.recording} was made on other text than the job now holds; "
        "review its present page instead"
    )


def _outdates(known: Decision, carried: Decision) -> bool:
    """A decision may have come here already, by way of other reruns and so with another span."""
    is_later = known.time > carried.time and known.kind in WORD_KINDS and carried.kind in WORD_KINDS
    return (is_later or known.time == carried.time) and known.start < carried.end and carried.start < known.end


def _on_whole_words(decisions: Sequence[Decision], words: Sequence[Passage], *, in_plain_text: bool) -> list[Decision]:
    """`decisions` with the spans of whole pieces. A span may leave out the space after its last word."""
    texts = [piece.plain if in_plain_text else piece.text for piece in words]
    edges = list(itertools.accumulate(map(len, texts), initial=0))

    def fitted(decision: Decision) -> Decision:
        start, end = decision.start, decision.end
        if start == end:
            return decision
        about = f"the decision from {start} to {end}"
        if end > edges[-1]:
            raise InputError(f"{about} passes the end of the text, which has {edges[-1]} characters")
        first, last = bisect.bisect(edges, start) - 1, bisect.bisect_left(edges, end)
        whole = "".join(texts[first:last]).rstrip()
        if start > edges[first] or end < edges[first] + len(whole):
            span = f"from {edges[first]} to {edges[first] + len(whole)}"
            raise InputError(f"{about} has only a part of {whole!r}, which stands {span}; give all of it")
        return dataclasses.replace(decision, start=words[first].offset, end=words[last - 1].stop)

    return [fitted(decision) for decision in decisions]
