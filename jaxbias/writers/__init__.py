"""Writes a transcript as text, JSON, subtitles or a page to review. Every format is made from the output row."""

from collections.abc import Sequence

from jaxbias.errors import InputError
from jaxbias.io.terminal import printable
from jaxbias.vocabulary.term import Term
from jaxbias.writers import pages, subtitles
from jaxbias.writers.escaping import dumps
from jaxbias.writers.pages import Index, link
from jaxbias.writers.rows import OutputRow, row_fields, turns

__all__ = ["FORMATS", "Index", "OutputRow", "dumps", "link", "render", "row_fields"]

FORMATS = ("txt", "json", "srt", "vtt", "html")


def render(
    format: str,
    row: OutputRow,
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
