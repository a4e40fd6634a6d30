"""The paragraphs of Word, PowerPoint and Excel files.

Text, tables, boxes, charts and SmartArt all keep their words in the same few elements, so one walk reads them. Elements
are known by their names alone, as Word and PowerPoint, and the Strict kind of each, differ only in their namespaces.
"""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from jaxbias.vocabulary.office import Parts, visible_sheets

# Headers, footers, comments and the layouts of slides are left out.
_DRAWINGS = r"charts/chart(Ex)?\d*|diagrams/data\d*"
_WORD_PARTS = re.compile(rf"word/(document\d*|footnotes|endnotes|{_DRAWINGS})\.xml")
_SLIDE_PARTS = re.compile(rf"ppt/(slides/\w+|notesSlides/\w+|{_DRAWINGS})\.xml")

_SIGNS = {"br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-", "oMath": " , "}  # an equation parts two names
_NOT_PROSE = {"Fallback", "del", "moveFrom", "pPr", "rt", "numCache", "numLit", "numDim"}  # the first repeats its twin
_OFF = ("0", "false", "off")


def word_paragraphs(parts: Parts) -> Iterator[str]:
    return _paragraphs(parts, _WORD_PARTS)


def slide_paragraphs(parts: Parts) -> Iterator[str]:
    return _paragraphs(parts, _SLIDE_PARTS)


def cell_texts(parts: Parts) -> Iterator[str]:
    for sheet in visible_sheets(parts):
        yield from (cell.value for row in sheet.iter_rows() for cell in row if cell.data_type == "s" and cell.value)


def _paragraphs(parts: Parts, wanted: re.Pattern[str]) -> Iterator[str]:
    if not (names := list(filter(wanted.fullmatch, parts))):
        raise ValueError("it has none of the parts that hold text")
    return ("".join(_text(ElementTree.fromstring(parts[name]))) for name in names)


def _text(element: ElementTree.Element) -> Iterator[str]:
    """In pieces, with a line break around each paragraph and each label of a chart."""
    name = _name(element.tag)
    if name in _SIGNS:
        yield _SIGNS[name]
    elif name == "t" and not len(element):  # in SmartArt it holds paragraphs
        yield element.text or ""
    elif name in ("v", "pt") and not len(element):
        yield f"\n{element.text or ''}\n"
    elif name not in _NOT_PROSE and not (name == "r" and _is_set_aside(element)):
        yield "\n" * (name == "p")
        for child in element:
            yield from _text(child)
        yield "\n" * (name == "p")


def _is_set_aside(run: ElementTree.Element) -> bool:
    """Whether a run of text is struck out, or is raised as the mark of a footnote is."""
    for style in run.iterfind("{*}rPr"):
        word = {_name(each.tag): next(iter(each.attrib.values()), "") for each in style}
        if word.get("strike", "0") not in _OFF or word.get("vertAlign") == "superscript":
            return True
        if style.get("strike", "noStrike") != "noStrike" or style.get("baseline", "0")[:1] not in "-0":  # in slides
            return True
    return False


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]
