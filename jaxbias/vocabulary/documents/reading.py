"""Hands each document to the reader for its format. All give paragraphs alone, so that a format decides nothing."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from jaxbias.errors import InputError
from jaxbias.io.text_files import decode_text
from jaxbias.vocabulary.documents.lines import text_paragraphs
from jaxbias.vocabulary.documents.markup import html_paragraphs
from jaxbias.vocabulary.documents.pdf import pdf_paragraphs

FORMATS = "text, Markdown, HTML, CSV, PDF, .docx, .pptx or .xlsx"

_MAX_UNPACKED_BYTES = 2_000_000_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how Office starts an encrypted file, and its formats from before 2007


def is_document(path: Path) -> bool:
    """Whether its name is that of a format that can be read."""
    return path.suffix.lower() in _TEXT_READERS.keys() | _OFFICE_READERS.keys() | {".pdf"}


def read_document(path: Path, *, encoding: str = "utf-8", language: str = "en") -> list[str]:
    """The paragraphs, headings and cells of a file. One with no suffix is plain text."""
    try:
        if path.suffix and not is_document(path):
            raise InputError(f"{path.suffix} files cannot be read; save it as {FORMATS}")
        if not (data := path.read_bytes()):
            raise InputError("it is empty")
        if not (paragraphs := _paragraphs(data, path.suffix.lower() or ".txt", encoding, language)):
            raise InputError("it holds no text; if it has pictures of text, run them through text recognition (OCR)")
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error.strerror if isinstance(error, OSError) else error}") from None
    return paragraphs


def _paragraphs(data: bytes, suffix: str, encoding: str, language: str) -> list[str]:
    try:
        if suffix in _TEXT_READERS:
            return _TEXT_READERS[suffix](decode_text(data, encoding), language)
        if suffix == ".pdf":
            return pdf_paragraphs(data, language)
        if data.startswith(_COMPOUND_FILE):
            raise InputError(f"it is encrypted, or in an older format; save it as {suffix} without a password")
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 10**9} GB; save its text alone")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no terms
            texts = list(_OFFICE_READERS[suffix](io.BytesIO(data)))
        return [line for text in texts for line in text.splitlines() if line.strip()]
    except InputError:
        raise
    except ImportError:
        raise InputError(f"reading {suffix} files needs an extra; pip install 'jaxbias[documents]'") from None
    except Exception as error:  # the libraries pass on whatever their parsers raise
        raise InputError(f"it cannot be read as a {suffix} file ({error}); open it and save it again") from None


def _markdown(text: str, language: str) -> list[str]:
    from markdown_it import MarkdownIt

    return html_paragraphs(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def _table(text: str, language: str) -> list[str]:
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=max(",;\t", key=text.count))
    return [cell for row in rows for cell in row if cell.strip()]


def _word(file: io.BytesIO) -> list[str]:
    import mammoth

    return html_paragraphs(mammoth.convert_to_html(file, convert_image=lambda image: []).value)


def _slides(file: io.BytesIO) -> Iterator[str]:
    import pptx

    for slide in pptx.Presentation(file).slides:
        yield from _shape_texts(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield notes.text


def _shape_texts(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (cell.text for cell in shape.table.iter_cells())
        else:
            yield from _shape_texts(getattr(shape, "shapes", ()))  # a group


def _workbook(file: io.BytesIO) -> Iterator[str]:
    import openpyxl

    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs record too small a size, which would hide rows
            yield from (cell.value for row in sheet.iter_rows() for cell in row if cell.data_type == "s" and cell.value)


_TEXT_READERS: dict[str, Callable[[str, str], list[str]]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), text_paragraphs),
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda text, language: html_paragraphs(text)),
    **dict.fromkeys((".csv", ".tsv"), _table),
}
_OFFICE_READERS: dict[str, Callable[[io.BytesIO], Iterator[str] | list[str]]] = {
    **dict.fromkeys((".docx", ".docm"), _word),
    **dict.fromkeys((".pptx", ".pptm"), _slides),
    **dict.fromkeys((".xlsx", ".xlsm"), _workbook),
}
