"""Takes the markup out of a prompt. Note-taking apps send the open note, and people write prompts in Markdown."""

import itertools
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt

from jaxbias.vocabulary.documents.markup import html_paragraphs
from jaxbias.vocabulary.lists.pasted import MARKER, without_markers

_CODE_BLOCK = regex.compile(
    r"^ *(```|~~~)[\w+-]+ *\n(?s:.*?)(?:^ *\1|\Z)", regex.MULTILINE
)  # one that names a language
_QUOTE_OR_FENCE = regex.compile(r"^(?:>\s*)+(?:\[!\w+\][+-]?)?|^(?:```|~~~)$")
_HEADING_OR_TASK = regex.compile(r"#{1,6}\s|(?:(?:[-*+]|\d+[.)])\s+)?\[.\]\s")
_WIKI_LINK = regex.compile(r"(?P<embeds>!)?\[\[(?:[^\[\]|#]*/)?(?P<title>[^\[\]|#/]*)[^\[\]]*+\]\]")
_TAG_OR_HIGHLIGHT = regex.compile(r"(?<!\S)#(?=\p{L})|==|%%|\[\^\w+\]:?")
_STAR_IN_WORD = regex.compile(r"(?<=\w)\*(?=\w)")  # Markdown would read "M*A*S*H" as emphasis.
_INLINE = regex.compile(r"[*_`~\[<&\\]")
_MARKDOWN = MarkdownIt().enable("strikethrough")


class Note(NamedTuple):
    """A prompt's parts, as a reader sees them.

    Attributes:
        titles: of the pages that it links to as [[Title]].
        remarks: headings, tasks and lines with such links, which are no items of a list.
        rest: the other lines.
    """

    titles: list[str]
    remarks: list[str]
    rest: str


def read_note(prompt: str) -> Note:
    titles, remarks, lines = [], [], []
    for line in _CODE_BLOCK.sub("", "\n".join(prompt.splitlines())).split("\n"):
        line = _QUOTE_OR_FENCE.sub("", line.strip()).strip()
        titles += [link["title"].strip() for link in _WIKI_LINK.finditer(line) if not link["embeds"]]
        line, links = _WIKI_LINK.subn(lambda link: "" if link["embeds"] else link["title"], line)
        if (marker := _HEADING_OR_TASK.match(line)) or links:
            remarks.append(_shown(line[marker.end() if marker else 0 :]))
        else:
            lines.append(line)
    runs = itertools.groupby(lines, lambda line: bool(MARKER.match(line)))
    return Note(titles, remarks, "\n".join(_shown(line) for _, run in runs for line in without_markers(list(run))))


def _shown(line: str) -> str:
    line = _STAR_IN_WORD.sub(r"\\*", _TAG_OR_HIGHLIGHT.sub("", line))
    return "\n".join(html_paragraphs(_MARKDOWN.renderInline(line))) if _INLINE.search(line) else line
