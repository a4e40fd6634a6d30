"""The paragraphs of a PDF, which itself knows only where each letter stands."""

import collections
import ctypes
import itertools
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

import regex

from jaxbias.errors import InputError
from jaxbias.vocabulary.documents.lines import Line, first_word, is_full, join_lines, within_limit

_MARGIN = 0.12  # the share of a page's height, at its top and at its foot, that may hold running headers
_RIM = 0.07  # small type in this outer share is a header even if it comes only once
_CELL_GAP = 1.5  # in heights of the type; a wider gap parts the cells of a table
_PARAGRAPH_GAP = 1.2  # times the usual distance between lines
_WORD = regex.compile(r"[^\s\x02]+\x02?")  # PDFium gives U+0002 for a hyphen at the end of a line
_NUMBER = regex.compile(r"\d+")

_Edges = tuple[float, float, float, float]  # left, bottom, right and top


class _Box(NamedTuple):
    """A word, a line or a cell. Lengths are in points, from the lower left corner of the page."""

    text: str
    left: float
    right: float
    bottom: float
    height: float
    first_word: float  # its width
    fonts: tuple[bytes, bytes]  # the names of the first and the last word's
    inset: float  # from the top or the foot, whichever is nearer, as a share of the page


def pdf_paragraphs(data: bytes, language: str) -> list[str]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as document:
            texts = within_limit((page.get_textpage() for page in document), lambda letters: letters.count_chars())
            pages = [list(_line_boxes(_word_boxes(letters))) for letters in texts]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted; save a copy without the password") from None
        raise
    if not any(pages):
        raise InputError("it holds no text, so it may be a scan; run it through text recognition (OCR) first")
    return join_lines(list(_lines(_without_running_headers(pages))), language)


def _word_boxes(letters: Any) -> Iterator[_Box]:
    from pypdfium2.raw import FPDFText_GetFontInfo, FPDFText_GetUnicode

    page = letters.page
    turns = page.get_rotation() // 90

    def upright(box: _Edges) -> _Edges:
        for _ in range(turns):
            box = box[1], -box[2], box[3], -box[0]
        return box

    def edges(index: int) -> _Edges:
        return upright(letters.get_charbox(index, loose=True))

    _, foot, _, top = upright(page.get_bbox())
    text = "".join(chr(FPDFText_GetUnicode(letters, index)) for index in range(letters.count_chars()))
    font_name = ctypes.create_string_buffer(256)
    for word in _WORD.finditer(text):
        start, end = word.span()
        left, bottom, _, head = edges(start)
        right = edges(end - 1)[2]
        raised = bottom + (head - bottom) / 5  # a digit above this is the mark of a footnote
        spelling = "".join(
            letter for index, letter in enumerate(word[0], start) if not (letter.isdigit() and edges(index)[1] > raised)
        )
        spelling = spelling.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium counts in UTF-16
        FPDFText_GetFontInfo(letters, start, font_name, len(font_name), None)
        font = font_name.value
        inset = min(bottom - foot, top - bottom) / (top - foot)
        unbroken = (right - left) * len(first_word(word[0])) / len(word[0])
        yield _Box(spelling.replace("\x02", "-"), left, right, bottom, head - bottom, unbroken, (font, font), inset)
    page.close()


def _line_boxes(words: Iterator[_Box]) -> Iterator[_Box]:
    line = None
    for word in words:
        if line is None:
            line = word
        elif _is_beside(line, word) and word.left - line.right < _CELL_GAP * line.height:
            line = line._replace(
                text=f"{line.text} {word.text}", right=word.right, fonts=(line.fonts[0], word.fonts[1])
            )
        else:
            yield line
            line = word
    if line:
        yield line


def _is_beside(box: _Box, other: _Box) -> bool:
    return abs(box.bottom - other.bottom) < box.height / 2


def _without_running_headers(pages: list[list[_Box]]) -> list[list[_Box]]:
    """A header or footer comes back at one height in the margin of many pages, with only its numbers changed."""

    def key(box: _Box) -> tuple[str, int]:
        return _NUMBER.sub("0", box.text), round(box.bottom)

    margins = ({key(box) for box in page if box.inset < _MARGIN} for page in pages)
    counts = collections.Counter(itertools.chain.from_iterable(margins))
    small = 0.95 * statistics.median(box.height for page in pages for box in page)
    often = min(max(len(pages) / 2, 2), 3)
    return [
        [box for box in page if counts[key(box)] < often and (box.inset > _RIM or box.height > small)] for page in pages
    ]


def _lines(pages: list[list[_Box]]) -> Iterator[Line]:
    placed = [(box, page) for page in pages for box in page]
    steps = [(a.bottom - b.bottom) / a.height for page in pages for a, b in itertools.pairwise(page) if a.height]
    pitch = statistics.mode([round(step, 1) for step in steps if step > 0.5] or [0])
    for (box, page), (following, _) in itertools.pairwise(placed):
        # The column is as wide as the lines that start where this one does, in type of the same size.
        alike = (other for other in page if abs(other.left - box.left) < 3 * box.height and _same_size(other, box))
        room = max((other.right for other in alike), default=box.right) - box.right
        below = box.bottom - following.bottom <= _PARAGRAPH_GAP * pitch * box.height  # or atop the next column
        full = is_full(box.text, box.right - box.left, room, following.first_word)
        same_font = _same_size(box, following) and box.fonts[1] == following.fonts[0]
        wrapped = following.text[0].islower() or (below and full and same_font)
        yield Line(box.text, wrapped and not _is_beside(box, following))
    yield from (Line(box.text, False) for box, _ in placed[-1:])


def _same_size(box: _Box, other: _Box) -> bool:
    return abs(box.height - other.height) < box.height / 10
