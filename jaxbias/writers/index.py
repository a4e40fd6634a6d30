"""The page for a whole job: its recordings, and where each term was said."""

import collections
from collections.abc import Sequence
from typing import Any

from jaxbias.io.terminal import printable
from jaxbias.transcript.records import OutputRow, Transcript
from jaxbias.vocabulary.term import Term
from jaxbias.writers.mentions import Mention, TermCounts
from jaxbias.writers.page import summarise
from jaxbias.writers.templating import fill

_QUOTED = 50  # so many of a term's mentions come with the words around them, and the rest with their times alone
_CONTEXT = 45  # characters on each side


class Index:
    """Keeps a line for each row and a time for each mention, not the transcripts.

    `skipped` are the written forms of the terms that could not be used.
    """

    def __init__(self, terms: Sequence[Term] = (), skipped: Sequence[str] = ()) -> None:
        self._tally = TermCounts(terms, skipped)
        self._lines: list[dict[str, Any]] = []
        self._mentions: dict[str, list[tuple[Any, ...]]] = collections.defaultdict(list)

    def add(self, row: OutputRow, *, page: str | None = None, own_terms: Sequence[Term] = ()) -> None:
        """Adds a transcribed or failed row. `page` is a `link` to its page."""
        number = len(self._lines)
        if "error" in row:
            self._lines.append({"name": row.get("audio_filepath", ""), "number": number, "error": row["error"]})
            return
        transcript = Transcript.from_row(row)
        mentions = self._tally.add(transcript, own_terms)
        for mention in mentions:
            found = self._mentions[mention.term]
            quote = _quote(transcript.text, mention) if len(found) < _QUOTED else ()
            found.append((number, mention.time, int(mention.suggested), *quote))
        heard = sum(not mention.suggested for mention in mentions)
        self._lines.append(summarise(transcript, row) | {"number": number, "page": page, "mentions": heard})

    def render(self) -> str:
        groups: dict[str, Any] = self._tally.groups()
        mentions = [self._mentions[term] for term, _ in groups["heard"] + groups["suggested"]]
        values = {"lines": self._lines, "mentions": mentions, "max_unheard": None}
        return fill("index.html", ("recordings", "mentions"), **values, **groups)


def _quote(text: str, mention: Mention) -> list[str]:
    """The whole words before the mention, its own, and those after it."""
    before, after = text[max(mention.start - _CONTEXT, 0) : mention.start], text[mention.end : mention.end + _CONTEXT]
    if mention.start > _CONTEXT:
        before = f"…{before.split(' ', 1)[-1]}"
    if mention.end + _CONTEXT < len(text):
        after = f"{after.rsplit(' ', 1)[0]}…"
    return [printable(part) for part in (before, text[mention.start : mention.end], after)]
