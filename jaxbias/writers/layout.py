"""The choices of how text is laid out for a reader."""

import dataclasses
from collections.abc import Sequence

from jaxbias.vocabulary.language import detect_language
from jaxbias.vocabulary.term import Term
from jaxbias.writers.cleaning import cleaned
from jaxbias.writers.mentions import find_terms
from jaxbias.writers.rows import OutputRow, Passage, ends_paragraph, merge, pieces, runs


@dataclasses.dataclass(frozen=True)
class Layout:
    """How a row is shown. The row itself, and so "json", is the same in every layout.

    Attributes:
        paragraphs: whether "txt" comes in paragraphs, rather than a line for each turn.
        clean: whether to drop fillers and write numbers as digits.
    """

    paragraphs: bool = False
    clean: bool = False

    def pieces(self, row: OutputRow, terms: Sequence[Term], own_terms: Sequence[Term]) -> list[Passage]:
        if not self.clean:
            return pieces(row)
        return cleaned(
            pieces(row), find_terms(row, terms, own_terms), row.get("language") or detect_language(row["plain_text"])
        )

    def blocks(self, pieces: Sequence[Passage]) -> list[Passage]:
        """Paragraphs, or else what each voice says until another speaks."""
        return [merge(run) for run in runs(pieces, ends_paragraph if self.paragraphs else lambda *_: False)]
