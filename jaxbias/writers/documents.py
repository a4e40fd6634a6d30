"""A document to send, in Markdown or for Word: a title, the participants, and timed paragraphs under their names."""

import collections
import io
import posixpath
import zipfile
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from jaxbias.transcript.passages import Passage, ends_paragraph, merge, runs
from jaxbias.transcript.records import OutputRow
from jaxbias.writers.escaping import markdown_text, xml_text
from jaxbias.writers.templating import clock

if TYPE_CHECKING:
    import docx.document


class Document(NamedTuple):
    """What both formats show.

    Attributes:
        facts: the date and the length, by their labels.
        participants: each voice and the seconds for which it speaks, in the order in which they first do.
        turns: the paragraphs of each.
    """

    title: str
    facts: dict[str, str]
    participants: dict[str, float]
    turns: list[list[Passage]]

    @classmethod
    def of(cls, row: OutputRow, pieces: Sequence[Passage], file_date: str | None) -> "Document":
        """The row's own `title`, `date` and `duration` count first."""
        turns = [[merge(run) for run in runs(turn, ends_paragraph)] for turn in runs(pieces, lambda *_: False)]
        participants: dict[str, float] = collections.defaultdict(float)
        for paragraph in (paragraph for turn in turns for paragraph in turn if paragraph.voice):
            participants[paragraph.voice or ""] += paragraph.end - paragraph.start
        name = posixpath.splitext(posixpath.basename(row.get("audio_filepath", "")))[0]
        heard = max((piece.end for piece in pieces), default=0) - (row.get("offset") or 0)
        date = {"Date": row["date"]} if row.get("date") else {"Date of the file": file_date} if file_date else {}
        facts = date | {"Length": _length(row.get("duration") or heard)}
        return cls(row.get("title") or name or "Transcript", facts, participants, turns)


def markdown(document: Document) -> str:
    blocks = [f"# {markdown_text(document.title)}"]
    blocks.append("\n".join(f"- {label}: {markdown_text(fact)}" for label, fact in document.facts.items()))
    if speaking := document.participants.items():
        blocks += ["## Participants", "\n".join(f"- **{markdown_text(who)}** ({_length(s)})" for who, s in speaking)]
    blocks.append("## Transcript")
    for turn in document.turns:
        blocks += [f"### {markdown_text(turn[0].voice)}"] if turn[0].voice else []
        blocks += [f"`{clock(paragraph.start)}` {markdown_text(paragraph.text)}" for paragraph in turn]
    return "\n\n".join(blocks) + "\n"


def word(document: Document) -> bytes:
    """The bytes of a .docx file. Its looks come from named styles, which a reader can change in one place."""
    file = _styled_file()
    file.core_properties.title = xml_text(document.title)[:255]
    file.add_paragraph(xml_text(document.title), "Title")
    file.add_paragraph(xml_text("  ·  ".join(map(": ".join, document.facts.items()))), "Subtitle")
    if document.participants:
        file.add_heading("Participants")
    for name, seconds in document.participants.items():
        file.add_paragraph(f"{xml_text(name)} ", "List Bullet").add_run(f"({_length(seconds)})", "Time")
    file.add_heading("Transcript")
    for turn in document.turns:
        if turn[0].voice:
            file.add_paragraph(xml_text(turn[0].voice), "Speaker")
        for paragraph in turn:
            written = file.add_paragraph(style="Speech")
            written.add_run(f"{clock(paragraph.start)}\t", "Time")
            written.add_run(xml_text(paragraph.text))
    file.save(saved := io.BytesIO())
    return _without_dates(saved)


def _styled_file() -> "docx.document.Document":
    import docx  # slow to import, and only this format needs it
    from docx.enum.style import WD_STYLE_TYPE
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Pt, RGBColor

    file = docx.Document()
    file.core_properties.author = file.core_properties.comments = ""
    styles, margin = file.styles, Pt(48)
    styles["Normal"].font.name = "Calibri"
    styles["Subtitle"].font.italic = False

    time = styles.add_style("Time", WD_STYLE_TYPE.CHARACTER).font
    time.size, time.color.rgb = Pt(9), RGBColor(0x66, 0x66, 0x66)
    speaker, speech = (styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH) for name in ("Speaker", "Speech"))
    for style in speaker, speech:
        style.base_style, style.paragraph_format.left_indent = styles["Normal"], margin
    speaker.font.bold = speaker.paragraph_format.keep_with_next = True
    speaker.paragraph_format.space_before, speaker.paragraph_format.space_after = Pt(12), Pt(2)
    speech.paragraph_format.first_line_indent, speech.paragraph_format.space_after = -margin, Pt(6)

    footer = file.sections[0].footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))  # python-docx has no call for a page number
    return file


def _without_dates(archive: io.BytesIO) -> bytes:
    """So that the same document always has the same bytes, by which a job knows its own files."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(undated := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _length(seconds: float) -> str:
    minutes, seconds = divmod(max(round(seconds), 0), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min"
        if minutes >= 60
        else f"{minutes} min {seconds} s"
        if minutes
        else f"{seconds} s"
    )
