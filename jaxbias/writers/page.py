"""A recording's page, on which its text is heard and corrected.

The page holds the model's text. Its script lays the reviewer's decisions over that, those of earlier reviews too.
"""

import bisect
import collections
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jaxbias.transcript import Edit, Transcript, passages
from jaxbias.transcript.passages import Passage, choices, ends_paragraph, runs
from jaxbias.transcript.records import REVIEW_VERSION, OutputRow
from jaxbias.vocabulary.matcher import Match
from jaxbias.vocabulary.term import Term
from jaxbias.writers.layout import Layout
from jaxbias.writers.mentions import TermCounts, find_terms
from jaxbias.writers.templating import fill

MAX_UNHEARD = 2_000  # the index names them all

_UNSURE_WORD, _UNSURE_EDIT = 0.5, 0.8  # confidences
_SCRIPTS = ("words", "carrying", "decisions", "marks", "player", "likes", "editor", "speakers", "saving", "controls")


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
    span: tuple[int, int] = (0, 0)  # in the text, with the words of its speaker that clean text leaves out
    gap_end: float | None = None  # if it stands for speech that gave no words


def page(
    transcript: Transcript,
    row: OutputRow,
    layout: Layout,
    terms: Sequence[Term],
    own_terms: Sequence[Term],
    skipped: Sequence[str],
    **links: str | None,
) -> str:
    tally, times, model = TermCounts(terms, skipped), collections.defaultdict(list), transcript.unreviewed()
    for mention in tally.add(transcript, own_terms):
        times[mention.term].append(mention.time)
    paragraphs = [*_paragraphs(model, layout.pieces(model, terms, own_terms), find_terms(model, terms, own_terms))]
    for start, end in transcript.gaps:
        place = bisect.bisect(paragraphs, start, key=lambda paragraph: paragraph.start)
        paragraphs.insert(place, Paragraph(start, gap_end=end))
    summary = summarise(transcript, row)
    review = {"version": REVIEW_VERSION, "recording": summary["name"], "offset": summary["offset"]}
    review |= {"digest": model.digest, "choices": choices(model)}
    review |= {"decisions": [*map(dataclasses.asdict, transcript.decisions)]}
    shown, plain = [word.piece for paragraph in paragraphs for word in paragraph.words], model.plain_text
    values = {
        "summary": summary,
        "review": review,
        "paragraphs": paragraphs,
        "times": times,
        "edits": sum(bool(piece.edits) for piece in shown),  # as the reviewer meets them, whatever is decided
        "suggestions": sum(bool(piece.suggestions and not piece.edits) for piece in shown),
        "plain": plain,
        "plain_digest": Transcript(plain, plain, [], [], []).digest,
    }
    return fill("page.html", _SCRIPTS, **values, **links, **tally.groups(), max_unheard=MAX_UNHEARD)


def summarise(transcript: Transcript, row: OutputRow) -> dict[str, Any]:
    """A row's name and counts. Its doubts are the suggestions, and the edits and other words of low confidence."""
    edited = {edit.start for edit in (*transcript.edits, *transcript.suggestions)}
    doubts = len(transcript.suggestions)
    doubts += sum(word.confidence < _UNSURE_WORD and word.start not in edited for word in transcript.words)
    doubts += sum(_is_unsure(edit) for edit in transcript.edits)
    return {
        "name": row.get("audio_filepath", "Transcript"),
        "offset": row.get("offset"),
        "words": len(transcript.words),
        "edits": len(transcript.edits),
        "doubts": doubts,
        "gaps": len(transcript.gaps),
        "begun": bool(transcript.decisions),
        "reviewed": transcript.is_finished,
    }


def _is_unsure(edit: Edit) -> bool:
    return edit.confidence is not None and edit.confidence < _UNSURE_EDIT and not edit.reviewer


def _paragraphs(model: Transcript, pieces: Sequence[Passage], matches: Sequence[Match]) -> Iterator[Paragraph]:
    def show(piece: Passage) -> Shown:
        place = bisect.bisect(matches, piece.offset, key=lambda match: match.end)
        term = next((match.term.written for match in matches[place : place + 1] if match.start < piece.stop), None)
        changes = (*piece.edits, *piece.suggestions)
        unsure = not changes and any(word.confidence < _UNSURE_WORD for word in piece.words)
        confidence = min((edit.confidence for edit in changes if edit.confidence is not None), default=None)
        return Shown(piece, _parts(piece), term, unsure, confidence)

    turns = [run[0].offset for run in runs(passages.pieces(model), lambda *_: False)] + [len(model.text)]
    paragraphs, start = runs(pieces, ends_paragraph), 0
    for run, following in itertools.zip_longest(paragraphs, paragraphs[1:]):
        turn = bisect.bisect(turns, run[0].offset, hi=len(turns) - 1)
        span = max(start, turns[turn - 1]), (start := min(turns[turn], following[0].offset if following else turns[-1]))
        yield Paragraph(run[0].start, run[0].channel, run[0].voice, [show(piece) for piece in run], span)


def _parts(piece: Passage) -> list[tuple[str, str, str]]:
    changes = [(edit.offset, "edit", edit.after, edit.before) for edit in piece.edits]
    changes += [(edit.offset, "suggestion", edit.before, edit.after) for edit in piece.suggestions]
    parts, place = [], 0
    for offset, kind, text, other in sorted(changes, key=lambda change: change[0]):
        parts += [("", piece.text[place : offset - piece.offset], ""), (kind, text, other)]
        place = offset - piece.offset + len(text)
    return [*parts, ("", piece.text[place:], "")]
