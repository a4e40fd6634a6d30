"""Writes a transcript as text, JSON, subtitles or a page to review. Every format is made from the output row."""

from collections.abc import Sequence

from jaxbias.errors import InputError
from jaxbias.io.terminal import printable
from jaxbias.transcript.records import OutputRow, Transcript
from jaxbias.vocabulary.term import Term
from jaxbias.writers import subtitles
from jaxbias.writers.escaping import dumps
from jaxbias.writers.index import Index
from jaxbias.writers.layout import Layout
from jaxbias.writers.links import link
from jaxbias.writers.page import page
from jaxbias.writers.speakers import Speakers, label_speakers, read_speakers

__all__ = [
    "FORMATS",
    "Index",
    "Layout",
    "Speakers",
    "dumps",
    "label_speakers",
    "link",
    "read_speakers",
    "render",
]

FORMATS = ("txt", "json", "srt", "vtt", "html")


def render(
    format: str,
    row: OutputRow,
    *,
    layout: Layout = Layout(),  # noqa: B008
    terms: Sequence[Term] = (),
    own_terms: Sequence[Term] = (),
    skipped: Sequence[str] = (),
    audio: str | None = None,
    index: str | None = None,
) -> str:
    """The contents of `row`'s file in one of FORMATS.

    A page shows the common list, `terms`, and the row's own, and a clean layout spares both. Only a page needs the
    rest: the written forms of the terms that could not be used, and a `link` each to the recording and the index.
    """
    if format == "json":
        return dumps(row) + "\n"
    transcript = Transcript.from_row(row)
    match format:
        case "txt":
            blocks = layout.blocks(layout.pieces(transcript, terms, own_terms))
            between = "\n" if layout.paragraphs else ""
            return between.join(f"{printable(block.label + block.text)}\n" for block in blocks)
        case "srt":
            return subtitles.srt(layout.pieces(transcript, terms, own_terms))
        case "vtt":
            return subtitles.vtt(layout.pieces(transcript, terms, own_terms))
        case "html":
            return page(transcript, row, layout, terms, own_terms, skipped, audio=audio, index=index)
    raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
