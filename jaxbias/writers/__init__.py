"""Writes a transcript as text, JSON, subtitles, a document or a page to review. Each is made from the output row."""

from collections.abc import Sequence
from dataclasses import replace

from jaxbias.errors import InputError
from jaxbias.io.formats import FORMATS
from jaxbias.io.terminal import printable
from jaxbias.transcript.records import OutputRow, Transcript
from jaxbias.vocabulary.term import Term
from jaxbias.writers import documents, subtitles
from jaxbias.writers.escaping import dumps
from jaxbias.writers.index import Index
from jaxbias.writers.layout import Layout
from jaxbias.writers.links import link
from jaxbias.writers.page import page
from jaxbias.writers.speakers import Speakers, label_speakers, read_speakers, rttm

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
    post: str | None = None,
    file_date: str | None = None,
) -> str | bytes:
    """The contents of `row`'s file in one of FORMATS. All but "docx" are text.

    A page shows the common list, `terms`, and the row's own, and a clean layout spares both. Only a page needs the
    rest: the written forms of the terms that could not be used, and a `link` each to the recording and the index.
    With a link to `post` to, it sends its decisions there.
    A document shows the `file_date` of the recording, if the row has no date.
    """
    if format == "json":
        return dumps(row) + "\n"
    transcript = Transcript.from_row(row)
    if speaker := row.get("speaker"):
        named = (
            replace(word, speaker=word.speaker or speaker) if word.channel is None else word
            for word in transcript.words
        )
        transcript = replace(transcript, words=list(named))
    match format:
        case "txt":
            blocks = layout.blocks(layout.pieces(transcript, terms, own_terms))
            between = "\n" if layout.paragraphs else ""
            return between.join(f"{printable(block.label + block.text)}\n" for block in blocks)
        case "srt":
            return subtitles.srt(layout.pieces(transcript, terms, own_terms), layout)
        case "vtt":
            return subtitles.vtt(layout.pieces(transcript, terms, own_terms), layout)
        case "docx" | "md":
            document = documents.Document.of(row, layout.pieces(transcript, terms, own_terms), file_date)
            return documents.word(document) if format == "docx" else documents.markdown(document)
        case "rttm":
            return rttm(transcript, row.get("audio_filepath", ""))
        case "html":
            return page(transcript, row, layout, terms, own_terms, skipped, audio=audio, index=index, post=post)
    raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
