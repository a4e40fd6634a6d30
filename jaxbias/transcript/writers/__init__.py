"""Writes a transcript as text, JSON, subtitles or a page to review. Every format is made from the output row."""

from collections.abc import Sequence

from jaxbias.errors import InputError
from jaxbias.terminal import printable
from jaxbias.transcript.writers import pages, subtitles
from jaxbias.transcript.writers.escaping import dumps
from jaxbias.transcript.writers.pages import Index, link
from jaxbias.transcript.writers.rows import Row, row_fields, turns
from jaxbias.vocabulary.term import Term

__all__ = ["FORMATS", "Index", "Row", "dumps", "link", "render", "row_fields"]

FORMATS = ("txt", "json", "srt", "vtt", "html")


def render(
    format: str,
    row: Row,
    *,
    terms: Sequence[Term] = (),
    own_terms: Sequence[Term] = (),
    audio: str | None = None,
    index: str | None = None,
) -> str:
    """The contents of `row`'s file in one of FORMATS.

    Only "html" needs the rest: the common list, the row's own, and a `link` each to the recording and the index.
    """
    match format:
        case "txt":
            return "".join(f"{turn.label}{printable(turn.text)}\n" for turn in turns(row))
        case "json":
            return dumps(row) + "\n"
        case "srt":
            return subtitles.srt(row)
        case "vtt":
            return subtitles.vtt(row)
        case "html":
            return pages.page(row, terms, own_terms, audio, index)
    raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
