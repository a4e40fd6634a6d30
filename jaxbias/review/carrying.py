"""Takes corrections over to a new transcript of the same recording, through the plain text that both share."""

import bisect
import dataclasses
import itertools
from collections.abc import Sequence

from jaxbias.review.applying import corrected, corrections
from jaxbias.review.files import Review
from jaxbias.transcript import Transcript
from jaxbias.transcript.passages import Passage, pieces
from jaxbias.transcript.records import Decision


def carry_over(reviewed: Transcript, transcript: Transcript) -> Review | None:
    """The review that gives `transcript`, made with another list, the words that were decided on in `reviewed`.

    It is None if the two have different plain texts.
    """
    if (plain := transcript.plain_text) != reviewed.plain_text:
        return None
    old, new = pieces(reviewed.unreviewed()), pieces(transcript.unreviewed())
    old_edges = dict(zip([0, *(piece.stop for piece in old)], _plain_edges(old), strict=True))
    edges = _plain_edges(new)
    groups: list[tuple[int, int, int, str, int]] = []  # pieces from and to, the time, the text and its end in `plain`
    for decision, _, made in corrections(reviewed):
        start, end = old_edges[decision.start], old_edges[decision.end]
        first = min(bisect.bisect(edges, start), len(new)) - 1
        last = max(bisect.bisect_left(edges, end), first + 1)
        time, text, done = 0, "", edges[first]
        if groups and groups[-1][1] > first:  # a new edit reaches into two corrections
            first, _, time, text, done = groups.pop()
        text += plain[done:start] + "".join(piece.text for piece in made)
        groups.append((first, last, max(time, decision.time), text, end))
    decisions = (
        _deciding(new[first:last], text + plain[done : edges[last]], time) for first, last, time, text, done in groups
    )
    return Review("this recording", None, transcript.digest, tuple(decisions))


def _plain_edges(pieces: Sequence[Passage]) -> list[int]:
    return list(itertools.accumulate((len(piece.plain) for piece in pieces), initial=0))


def _deciding(old: list[Passage], text: str, time: int) -> Decision:
    """The plainest decision that turns `old` into `text`."""
    retyped = Decision(time, old[0].offset, old[-1].stop, "retype", text.strip())
    if len(old) == 1 and (old[0].edits or old[0].suggestions):
        for kind in "accept", "reject":
            if corrected(old, decision := dataclasses.replace(retyped, kind=kind, text=""))[0].text == text:
                return decision
    return retyped
