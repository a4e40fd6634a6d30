"""The paragraphs of HTML, which Markdown is turned into as well."""

import re
from html.parser import HTMLParser

_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strong|sub|sup|time|tt|u"
    "|var|wbr"
)
_NOT_PROSE = {"button", "del", "nav", "noscript", "s", "script", "select", "style", "sup", "svg", "template", "title"}


def html_paragraphs(html: str) -> list[str]:
    """Each heading, item and cell is a paragraph too. Menus, scripts and listings of code are left out."""
    parser = _Prose()
    parser.feed(html)
    parser.close()
    return [paragraph for paragraph in "".join(parser.pieces).split("\n") if paragraph.strip()]


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._skipped: list[str] = []  # the open elements whose text is left out
        self._preformatted = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._preformatted |= tag == "pre"
        if tag in _NOT_PROSE or (tag == "code" and self._preformatted):
            self._skipped.append(tag)
        if not _INLINE.fullmatch(tag):
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._preformatted &= tag != "pre"
        if tag in self._skipped:
            del self._skipped[self._skipped.index(tag) :]
        if not _INLINE.fullmatch(tag):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self.pieces.append(data if self._preformatted else data.replace("\n", " "))
