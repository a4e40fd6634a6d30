"""A recording's page, on which its text is heard and corrected.

The page holds the model's text. Its script lays the reviewer's decisions over that, those of earlier reviews too.
"""

import bisect
import collections
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.term import Term
from jaxbias.writers.layout import Layout
from jaxbias.writers.mentions import TermCounts, find_terms
from jaxbias.writers.reviewed import REVIEW_VERSION, decisions_of, text_digest, unreviewed
from jaxbias.writers.rows import OutputRow, Passage, ends_paragraph, runs
from jaxbias.writers.templating import fill

MAX_UNHEARD = 2_000  # the index names them all

_UNSURE_WORD, _UNSURE_EDIT = 0.5, 0.8  # confidences
_SCRIPTS = ("words", "decisions", "marks", "player", "likes", "editor", "controls")


class Shown(NamedTuple):
    """A word, an edit or a suggestion on a page.

    Attributes:
        parts: its text as (kind, text, the other text). The kind is "edit", "suggestion" or "" for the rest.
        term: the written form of the term that it is part of.
        confidence: the lowest of its edits and suggestions.
    """

    piece: Passage
    parts: list[tuple[str, str, str]]
    term: str | None
    unsure: bool
    confidence: float | None


class Paragraph(NamedTuple):
    start: float
    channel: int | None = None
    voice: str | None = None
    words: Sequence[Shown] = ()
    gap_end: float | None = None  # if it stands for speech that gave no words


def page(
    row: OutputRow,
    layout: Layout,
    terms: Sequence[Term],
    own_terms: Sequence[Term],
    skipped: Sequence[str],
    **links: str | None,
) -> str:
    tally, times, model = TermCounts(terms, skipped), collections.defaultdict(list), unreviewed(row)
    for mention in tally.add(row, own_terms):
        times[mention.term].append(mention.time)
    paragraphs = [*_paragraphs(layout.pieces(model, terms, own_terms), find_terms(model, terms, own_terms))]
    voices = list(dict.fromkeys(paragraph.voice for paragraph in paragraphs))
    for gap in row.get("gaps", ()):
        place = bisect.bisect(paragraphs, gap["start"], key=lambda paragraph: paragraph.start)
        paragraphs.insert(place, Paragraph(gap["start"], gap_end=gap["end"]))
    summary = summarise(row)
    review = {"version": REVIEW_VERSION, "recording": summary["name"], "offset": summary["offset"]}
    review |= {"digest": text_digest(model), "decisions": decisions_of(row)}
    values = {"summary": summary, "review": review, "paragraphs": paragraphs, "voices": voices, "times": times}
    return fill("page.html", _SCRIPTS, **values, **links, **tally.groups(), max_unheard=MAX_UNHEARD)


def summarise(row: OutputRow) -> dict[str, Any]:
    """A row's name and counts. Its doubts are the suggestions, and the edits and other words of low confidence."""
    edited = {edit["start"] for edit in (*row["edits"], *row.get("suggestions", ()))}
    doubts = len(row.get("suggestions", ()))
    doubts += sum(word["confidence"] < _UNSURE_WORD and word["start"] not in edited for word in row["words"])
    doubts += sum(_is_unsure(edit) for edit in row["edits"])
    return {
        "name": row.get("audio_filepath", "Transcript"),
        "offset": row.get("offset"),
        "words": len(row["words"]),
        "edits": len(row["edits"]),
        "suggestions": len(row.get("suggestions", ())),
        "doubts": doubts,
        "gaps": len(row.get("gaps", ())),
        "reviewed": bool(decisions_of(row)),
    }


def _is_unsure(edit: OutputRow) -> bool:
    return edit.get("confidence") is not None and edit["confidence"] < _UNSURE_EDIT and not edit.get("reviewer")


def _paragraphs(pieces: Sequence[Passage], matches: Sequence[Match]) -> Iterator[Paragraph]:
    def show(piece: Passage) -> Shown:
        place = bisect.bisect(matches, piece.offset, key=lambda match: match.end)
        term = next((match.term.written for match in matches[place : place + 1] if match.start < piece.stop), None)
        changes = (*piece.edits, *piece.suggestions)
        unsure = not changes and any(word["confidence"] < _UNSURE_WORD for word in piece.words)
        confidence = min((edit["confidence"] for edit in changes if edit.get("confidence") is not None), default=None)
        return Shown(piece, _parts(piece), term, unsure, confidence)

    for run in runs(pieces, ends_paragraph):
        yield Paragraph(run[0].start, run[0].channel, run[0].voice, [show(piece) for piece in run])


def _parts(piece: Passage) -> list[tuple[str, str, str]]:
    changes = [(edit["offset"], "edit", edit["after"], edit["before"]) for edit in piece.edits]
    changes += [(edit["offset"], "suggestion", edit["before"], edit["after"]) for edit in piece.suggestions]
    parts, place = [], 0
    for offset, kind, text, other in sorted(changes, key=lambda change: change[0]):
        parts += [("", piece.text[place : offset - piece.offset], ""), (kind, text, other)]
        place = offset - piece.offset + len(text)
    return [*parts, ("", piece.text[place:], "")]
