"""Hands each document to the reader for its format. All give paragraphs alone, so that a format decides nothing."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from jaxbias.errors import InputError
from jaxbias.io.text_files import decode_text
from jaxbias.vocabulary.documents import office
from jaxbias.vocabulary.documents.lines import text_paragraphs, within_limit
from jaxbias.vocabulary.documents.markup import html_paragraphs
from jaxbias.vocabulary.documents.pdf import pdf_paragraphs
from jaxbias.vocabulary.office import Parts, unpack

FORMATS = "text, Markdown, HTML, CSV, PDF, .docx, .pptx or .xlsx"

_MOST_MEGABYTES = 50  # of XML in an Office file
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)\s*\n(?P<fields>(#.*\n)*[\w-]+ *[:=](?s:.*?))\n(\1|\.\.\.)[ \t\r]*$", re.MULTILINE
)
_KEY = re.compile(r"^[\s-]*([\w -]+ *[:=](?=\s|$))?")  # in YAML or TOML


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
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no terms
            texts = list(within_limit(_OFFICE_READERS[suffix](unpack(data, _MOST_MEGABYTES)), len))
        return [line for text in texts for line in text.splitlines() if line.strip()]
    except InputError:
        raise
    except ImportError:
        raise InputError(f"reading {suffix} files needs an extra; pip install 'jaxbias[documents]'") from None
    except Exception as error:  # the libraries pass on whatever their parsers raise
        raise InputError(f"it cannot be read as a {suffix} file ({error}); open it and save it again") from None


def _markdown(text: str, language: str) -> list[str]:
    """Of the front matter, only values with a capital count, such as a title. The others are settings."""
    from markdown_it import MarkdownIt

    values = []
    if front := _FRONT_MATTER.match(text):
        text, values = text[front.end() :], [_KEY.sub("", line).strip() for line in front["fields"].splitlines()]
    body = html_paragraphs(MarkdownIt().enable(["table", "strikethrough"]).render(text))
    return [*(value for value in values if value != value.lower()), *body]


def _table(text: str, language: str) -> list[str]:
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=max(",;\t", key=text.count))
    return [cell for row in rows for cell in row if cell.strip()]


_TEXT_READERS: dict[str, Callable[[str, str], list[str]]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), text_paragraphs),
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda text, language: html_paragraphs(text)),
    **dict.fromkeys((".csv", ".tsv"), _table),
}
_OFFICE_READERS: dict[str, Callable[[Parts], Iterator[str]]] = {
    **dict.fromkeys((".docx", ".docm"), office.word_paragraphs),
    **dict.fromkeys((".pptx", ".pptm"), office.slide_paragraphs),
    **dict.fromkeys((".xlsx", ".xlsm"), office.cell_texts),
}
