"""Lists that were typed in a document: their bullets and numbers, and lines that hold more than a term."""

import itertools
import re
from collections.abc import Iterator, Sequence

from jaxbias.vocabulary.term import MAX_FORM_LENGTH

# Word's bullets are letters of symbol fonts, and come out as "o", "§", "Ø", "ü" or private-use characters.
MARKER = re.compile(
    r"(?:[-*+]\s+)?\[[ xX]\]\s+|[•◦▪▫●○■□◆◇‣⁃∙►▶➢➤✓✔☐☑\uf020-\uf0ff]\s*|[-*+·–—>→o]\s+|[§Øü](?:\t|\s\s)\s*"
    r"|\(?(?P<number>\d{1,6})(?:[.)]\s+|\)|\t\s*)|(?P<outline>\d{1,3}(?:\.\d{1,3}){1,3})\.?(?:\t|\s\s)\s*"
    r"|\(?(?P<letter>[a-z])[.)]\s+|\(?(?P<capital>[A-Z])(?:\)\s|\.\t)\s*"
)
MARKUP = re.compile(r"^(\*\*|`)(?=.+\1)|</[a-z]+>|<br ?/?>|&(?:nbsp|amp|quot|apos|lt|gt|#x?[0-9a-fA-F]+);")

EXAMINED_LINES = 5000  # in search of a layout

_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_SENTENCE_END = re.compile(r"[^\W\d]{3}[.!?][\"')]?(?:\s|$)|[。！？]")
_LONG_LINE = 8  # words; few terms have as many
_PROSE_WORDS = 30

# By the remedy: the sign of a line that will never be spoken as it stands, and the share of lines that must show it.
_LAYOUTS = {
    "if it holds several, give each a line": (r"[,;，、|].+[,;，、|].", 0.3),
    "remove any bullets, numbering, quotes or commas around the terms": (r'^([-*•–]|\d+[.)])\s|^"[^"]+"$|[,;]$', 0.3),
    "keep the term alone; how it sounds goes in a sheet's column 'readings', and what it means is not needed": (
        r"\S\s+([-–—=→]|[-=]>|--)\s+\S|\w—\w+ \w+|\S\s+[(\[/].+[)\]/]$",
        0.0,
    ),
    "if it is a title, remove it": (r"^#+\s|\w:$", 0.0),
    "to find the terms in a text, run `jaxbias terms DOC -o terms.csv`": (r"^(\S+\s+){7}.*\w{3}[.!?]$", 0.3),
}
_LONE_LINE = re.compile(r"\w[,;，、|].")


def without_markers(lines: Sequence[str]) -> list[str]:
    """`lines` without their bullets and running numbers, if most have them. "1. FC Köln" runs with no other."""
    found = {index: mark for index, line in enumerate(lines) if (mark := MARKER.match(line))}
    marked = {index for index, mark in found.items() if mark.lastgroup in (None, "outline")}
    for style in "number", "letter", "capital":
        value = int if style == "number" else ord
        marked |= _running([(index, value(mark[style])) for index, mark in found.items() if mark[style]])
    if 2 * len(marked) <= sum(map(bool, lines)):
        return list(lines)
    return [line[found[index].end() :] if index in marked else line for index, line in enumerate(lines)]


def _running(numbered: Sequence[tuple[int, int]]) -> set[int]:
    """The lines whose numbers rise, if half or more rise by one. A count may skip, or begin anew."""
    rises = [(index, other, then - now) for (index, now), (other, then) in itertools.pairwise(numbered) if then > now]
    if 2 * sum(step == 1 for *_, step in rises) < len(numbered) - 1:
        return set()
    return {index for *pair, _ in rises for index in pair}


def doubts(lines: Sequence[tuple[str, str]], *, lone: bool) -> Iterator[str]:
    """Warnings about lines, each given after its place, that seem to hold more than one term.

    If the list has a `lone` line, one comma is enough.
    """
    if lone and lines and _LONE_LINE.search(lines[0][1][:MAX_FORM_LENGTH]):
        yield one_term(lines, next(iter(_LAYOUTS)))
        return
    for remedy, (sign, share) in _LAYOUTS.items():
        if alike := showing(sign, share, lines):
            yield one_term(alike, remedy)


def showing(sign: str, share: float, lines: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """The lines that show `sign`, if they are more than that share."""
    search = re.compile(sign).search
    alike = [(place, line) for place, line in lines if search(line[:MAX_FORM_LENGTH])]
    return alike if len(alike) > share * (len(lines) + 1) else []


def one_term(alike: Sequence[tuple[str, str]], remedy: str) -> str:
    place, line = alike[0]
    others = f" (as {'is 1 more' if len(alike) == 2 else f'are {len(alike) - 1} more'} like it)" * (len(alike) > 1)
    return f"{place}, {line[:60]!r}, is read as one term{others}; {remedy}"


def is_prose(text: str) -> bool:
    """Whether most words stand in long lines, with sentences among them and not just commas."""
    counts = [len(_WORD.findall(line)) for line in text.splitlines()]
    words = sum(count for count in counts if count >= _LONG_LINE)
    has_sentences = 60 * len(_SENTENCE_END.findall(text)) >= words > 3 * text.count(",")
    return words >= _PROSE_WORDS and 2 * words > sum(counts) and has_sentences
