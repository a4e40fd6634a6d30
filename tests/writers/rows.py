"""Output rows for the tests of the writers."""

from jaxbias import Term, writers
from jaxbias.transcript import Draft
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
HOSTILE_TERMS = [Term(written, [f"word {letter}"]) for written, letter in zip(HOSTILE, "abcdefgh", strict=True)]


def transcript(text, terms=(), **timing):
    """What `text` becomes when the readings of `terms` are written."""
    words = timed(text, **timing)
    return Draft(words, words, [], tables(*terms) if terms else None).finish()


def row(text, terms=(), *, name="call.wav", gaps=(), **timing):
    return {"audio_filepath": name} | writers.row_fields(transcript(text, terms, **timing), gaps)


def hostile_row(name):
    return row(" and ".join(term.readings[0] for term in HOSTILE_TERMS), HOSTILE_TERMS, name=name)
