"""Writes one text in each format. A paragraph that does not end with a mark is a heading."""

import html
import textwrap

import docx
import openpyxl
import pptx
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas

RUNNING_HEADER = "Quorvane Confidential"


def is_heading(paragraph):
    return paragraph[-1].isalnum() and len(paragraph) < 80


def write_txt(path, paragraphs):
    wrapped = (textwrap.fill(paragraph, 60, break_long_words=False) for paragraph in paragraphs)
    path.write_text("\n\n".join(wrapped), encoding="utf-8-sig", newline="\r\n")


def write_md(path, paragraphs):
    path.write_text("\n\n".join("## " * is_heading(text) + text for text in paragraphs), encoding="utf-8")


def write_html(path, paragraphs):
    tags = ["h2" if is_heading(text) else "p" for text in paragraphs]
    body = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for tag, text in zip(tags, paragraphs, strict=True))
    path.write_text(f"<meta charset=utf-8><title>{RUNNING_HEADER}</title>{body}", encoding="utf-8")


def write_docx(path, paragraphs):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = RUNNING_HEADER
    for text in paragraphs:
        document.add_paragraph(text, "Heading 2" if is_heading(text) else None)
    document.save(path)


def write_pptx(path, paragraphs):
    """The paragraphs go in turn into a title, a grouped box, a table and the notes."""
    deck = pptx.Presentation()
    for start in range(0, len(paragraphs), 4):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        places = [
            slide.shapes.title,
            slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 99, 99),
            slide.shapes.add_table(1, 1, 0, 0, 99, 99).table.cell(0, 0),
            slide.notes_slide.notes_text_frame,
        ]
        for place, text in zip(places, paragraphs[start:], strict=False):
            place.text = text
    deck.save(path)


def write_xlsx(path, paragraphs):
    workbook = openpyxl.Workbook()
    for number, text in enumerate(paragraphs):
        workbook.active.append([number, text, "=A1+1"])
    workbook.save(path)


def write_pdf(path, paragraphs, size=(320, 260), **options):
    def decorate(canvas, document):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(40, size[1] - 20, RUNNING_HEADER)
        canvas.drawString(40, 15, f"Zentavo Page {document.page}")

    styles = getSampleStyleSheet()
    styles["BodyText"].embeddedHyphenation = 1
    story = [
        platypus.Paragraph(html.escape(text), styles["Heading4" if is_heading(text) else "BodyText"])
        for text in paragraphs
    ]
    margins = dict.fromkeys(["leftMargin", "rightMargin", "topMargin", "bottomMargin"], 34)
    template = platypus.SimpleDocTemplate(str(path), pagesize=size, **margins, **options)
    template.build(story, onFirstPage=decorate, onLaterPages=decorate)


def draw_pdf(path, lines, turned=False):
    """Each line is a string, or a list of cells."""
    canvas = Canvas(str(path), pagesize=(600, 600))
    if turned:  # as landscape pages are often stored
        canvas.setPageRotation(90)
        canvas.transform(0, 1, -1, 0, 600, 0)
    for row, line in enumerate(lines):
        for column, cell in enumerate([line] if isinstance(line, str) else line):
            canvas.drawString(50 + 150 * column, 500 - 14 * row, cell)
    canvas.showPage()
    canvas.save()


WRITERS = {
    "txt": write_txt,
    "md": write_md,
    "html": write_html,
    "docx": write_docx,
    "pptx": write_pptx,
    "xlsx": write_xlsx,
    "pdf": write_pdf,
}
