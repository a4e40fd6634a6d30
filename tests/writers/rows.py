"""Output rows for the tests of the writers."""

import dataclasses
import re

from jaxbias import Term
from jaxbias.transcript import Draft, Edit, Transcript
from tests.scripted import tables, timed

HOSTILE = [
    "<script>alert(1)</script>",
    "a --> b",
    "=SUM(A1)",
    "[bold]",
    "{\\an8}",
    "<i>AT&T</i>",
    "&amp;",
    '"><img src=x>',
]
HOSTILE_TERMS = [Term(written, [f"word {letter}"]) for written, letter in zip(HOSTILE, "bcdefghj", strict=True)]


def transcript(text, terms=(), **timing):
    """What `text` becomes when the readings of `terms` are written."""
    words = timed(text, **timing)
    return Draft(words, words, [], tables(*terms) if terms else None).finish()


def row(text, terms=(), *, name="call.wav", gaps=(), **timing):
    return {"audio_filepath": name} | dataclasses.replace(transcript(text, terms, **timing), gaps=gaps).to_row()


def hostile_row(name):
    return row(" and ".join(term.readings[0] for term in HOSTILE_TERMS), HOSTILE_TERMS, name=name)


def edited(marked, *, name="call.wav", language="en", **timing):
    """A row typed by hand: [before>after] is an edit and [before?after] a suggestion, each with perhaps @confidence."""
    text, plain, edits, suggestions = "", "", [], []
    for rest, before, sign, after, confidence in re.findall(r"([^[]*)(?:\[(.*?)([>?])(.*?)(?:@([\d.]+))?\])?", marked):
        text, plain = text + rest, plain + rest + before
        if sign:
            change = Edit(after, before, after, 0, 0, len(text.replace("_", "")), float(confidence or 0.9))
            (edits if sign == ">" else suggestions).append(change)
            text += after if sign == ">" else before
    spoken = timed(text, **timing)

    def with_times(changes, side):
        spans = [spoken[change.offset : change.offset + len(getattr(change, side))] for change in changes]
        return [dataclasses.replace(c, start=s.start, end=s.end) for c, s in zip(changes, spans, strict=True)]

    made = with_times(edits, "after"), [], with_times(suggestions, "before"), language
    return {"audio_filepath": name} | Transcript(spoken.text, plain.replace("_", ""), spoken.words(), *made).to_row()


def marked_up(marked, **options):
    """The transcript of such a row."""
    return Transcript.from_row(edited(marked, **options))
