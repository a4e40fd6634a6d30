"""Pages that show what a list did: one for each recording and an index for the job, each a single file."""

import base64
import bisect
import collections
import dataclasses
import functools
import hashlib
import importlib.resources
import os
import urllib.parse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxbias.io.terminal import printable
from jaxbias.vocabulary.matcher import Match, Matcher
from jaxbias.vocabulary.spellings import spell
from jaxbias.vocabulary.term import Term
from jaxbias.writers.rows import OutputRow, Passage, pieces, runs

if TYPE_CHECKING:
    import jinja2

MAX_UNHEARD = 2_000  # on a recording's page; the index names them all

_PARAGRAPH_PAUSE = 2.0  # seconds
_PARAGRAPH_WORDS = 40  # from here on the end of a sentence ends the paragraph, and at three times this any word does
_UNSURE = 0.5  # confidence


class Shown(NamedTuple):
    """A word or an edit on a page.

    Attributes:
        parts: its text as (what the model wrote, what stands now), with None first where nothing changed.
        term: the written form of the term that it is part of.
        first: whether the term starts here.
    """

    start: float
    parts: list[tuple[str | None, str]]
    term: str | None
    first: bool
    unsure: bool


class Paragraph(NamedTuple):
    start: float
    channel: int | None = None
    words: Sequence[Shown] = ()
    gap_end: float | None = None  # if it stands for speech that gave no words


@dataclasses.dataclass
class Count:
    """How often a term stands in the transcripts, and what it replaced there."""

    heard: int = 0
    replaced: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    page: str | None = None  # the first that has it


class TermCounts:
    """The counts of a list's terms, over one row or many."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._matcher = _common_matcher(tuple(terms))
        self._listed = dict.fromkeys(term.written for term in terms if not term.suppressed)
        self._counts: dict[str, Count] = collections.defaultdict(Count)

    def add(self, row: OutputRow, own_terms: Sequence[Term], page: str | None = None) -> list[Match]:
        """Counts the terms in `row`, and returns their places."""
        self._listed |= dict.fromkeys(term.written for term in own_terms if not term.suppressed)
        matcher = Matcher(spell(own_terms)[0], self._matcher) if own_terms else self._matcher
        matches = [match for match in matcher.find(row["pred_text"]) if not match.term.suppressed]
        for match in matches:
            count = self._counts[match.term.written]
            count.heard += 1
            count.page = count.page or page
        for edit in row["edits"]:
            if edit["term"] in self._counts:
                self._counts[edit["term"]].replaced[edit["before"]] += 1
        return matches

    def heard(self) -> list[tuple[str, Count]]:
        """Those that changed most come first."""
        return sorted(self._counts.items(), key=lambda item: (-item[1].replaced.total(), -item[1].heard))

    def unheard(self) -> list[str]:
        return [term for term in self._listed if term not in self._counts]


def page(row: OutputRow, terms: Sequence[Term], own_terms: Sequence[Term], audio: str | None, index: str | None) -> str:
    tally = TermCounts(terms)
    paragraphs = [*_paragraphs(row, tally.add(row, own_terms))]
    for gap in row.get("gaps", ()):
        place = bisect.bisect(paragraphs, gap["start"], key=lambda paragraph: paragraph.start)
        paragraphs.insert(place, Paragraph(gap["start"], gap_end=gap["end"]))
    summary = _summarise(row)
    return _fill("page.html", tally, MAX_UNHEARD, summary=summary, paragraphs=paragraphs, audio=audio, index=index)


class Index:
    """The page for a whole job. It keeps a line for each row, not the transcript."""

    def __init__(self, terms: Sequence[Term] = ()) -> None:
        self._tally = TermCounts(terms)
        self._lines: list[dict[str, Any]] = []

    def add(self, row: OutputRow, *, page: str | None = None, own_terms: Sequence[Term] = ()) -> None:
        """Adds a transcribed or failed row. `page` is a `link` to its page."""
        if "error" in row:
            self._lines.append({"name": row.get("audio_filepath", ""), "error": row["error"]})
        else:
            self._lines.append(_summarise(row) | {"page": page, "mentions": len(self._tally.add(row, own_terms, page))})

    def render(self) -> str:
        return _fill("index.html", self._tally, None, lines=self._lines)


def link(target: str | os.PathLike[str], page: str | os.PathLike[str]) -> str | None:
    """The relative address of `target` as seen from `page`; None unless both are on disk or in the same bucket."""
    (store, path), (page_store, page_path) = _locate(os.fspath(target)), _locate(os.fspath(page))
    if store != page_store:
        return None
    relative = os.path.relpath(path, os.path.join(page_path, os.pardir))  # noqa: PTH118
    return urllib.parse.quote(os.fsencode(relative.replace(os.sep, "/")))


def _locate(name: str) -> tuple[str, str]:
    """The bucket, or "" for the disk, and the path in it."""
    scheme, remote, rest = name.removeprefix("file://").partition("://")
    bucket, _, key = rest.partition("/")
    return (f"{scheme}://{bucket}", f"/{key}") if remote else ("", scheme)


def _summarise(row: OutputRow) -> dict[str, Any]:
    return {
        "name": row.get("audio_filepath", "Transcript"),
        "offset": row.get("offset"),
        "words": len(row["words"]),
        "edits": len(row["edits"]),
        "gaps": len(row.get("gaps", ())),
    }


def _paragraphs(row: OutputRow, matches: list[Match]) -> Iterator[Paragraph]:
    def show(piece: Passage) -> Shown:
        place = bisect.bisect(matches, piece.offset, key=lambda match: match.end)
        match = next(
            (match for match in matches[place : place + 1] if match.start < piece.offset + len(piece.text)), None
        )
        unsure = not piece.edits and any(word["confidence"] < _UNSURE for word in piece.words)
        first = match is not None and match.start >= piece.offset
        return Shown(piece.start, _parts(piece), match.term.written if match else None, first, unsure)

    for run in runs(pieces(row), _ends_paragraph):
        yield Paragraph(run[0].start, run[0].channel, [show(piece) for piece in run])


def _ends_paragraph(run: list[Passage], following: Passage) -> bool:
    enough = _PARAGRAPH_WORDS if run[-1].ends_sentence else 3 * _PARAGRAPH_WORDS
    return len(run) >= enough or following.start - run[-1].end >= _PARAGRAPH_PAUSE


def _parts(piece: Passage) -> list[tuple[str | None, str]]:
    parts: list[tuple[str | None, str]] = []
    place = 0
    for edit in piece.edits:
        start = edit["offset"] - piece.offset
        parts += [(None, piece.text[place:start]), (edit["before"], edit["after"])]
        place = start + len(edit["after"])
    return [*parts, (None, piece.text[place:])]


@functools.lru_cache(1)
def _common_matcher(terms: tuple[Term, ...]) -> Matcher:
    return Matcher(spell(terms)[0])


def _fill(template: str, tally: TermCounts, max_unheard: int | None, **values: Any) -> str:
    values |= {"heard": tally.heard(), "unheard": tally.unheard(), "max_unheard": max_unheard}
    return _templates().get_template(template).render(values)


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2  # slow to import, and only this format needs it

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    script = (importlib.resources.files(__package__) / "templates" / "page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(script=script, script_digest=digest)
    templates.filters.update(clock=_clock, counted=_counted)
    return templates


def _clock(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
