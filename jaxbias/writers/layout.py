"""The choices of how text is laid out for a reader."""

import dataclasses
from collections.abc import Sequence

from jaxbias.transcript import Transcript
from jaxbias.transcript.passages import Passage, ends_paragraph, merge, pieces, runs
from jaxbias.vocabulary.language import detect_language
from jaxbias.vocabulary.term import Term
from jaxbias.writers.mentions import find_terms


@dataclasses.dataclass(frozen=True)
class Layout:
    """How a row is shown. The row itself, and so "json", is the same in every layout.

    Attributes:
        paragraphs: whether "txt" comes in paragraphs, rather than a line for each turn.
        clean: whether to drop fillers and stutters, and write amounts as digits.
        cue_width: the most columns in a line of a subtitle.
        cue_seconds: the longest that a subtitle's speech may last.
    """

    paragraphs: bool = False
    clean: bool = False
    cue_width: int = 42
    cue_seconds: float = 7.0

    def pieces(self, transcript: Transcript, terms: Sequence[Term], own_terms: Sequence[Term]) -> list[Passage]:
        if not self.clean:
            return pieces(transcript)
        from jaxbias.writers.cleaning import cleaned  # slow to import

        language = transcript.language or detect_language(transcript.plain_text)
        return cleaned(pieces(transcript), find_terms(transcript, terms, own_terms), language)

    def blocks(self, pieces: Sequence[Passage]) -> list[Passage]:
        """Paragraphs, or else what each voice says until another speaks."""
        return [merge(run) for run in runs(pieces, ends_paragraph if self.paragraphs else lambda *_: False)]
