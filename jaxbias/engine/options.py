"""How a job decodes its rows."""

import dataclasses
import logging
from typing import Any

from jaxbias.errors import InputError
from jaxbias.jobs.punctuating import Punctuation
from jaxbias.tables import Progressive, VocabTables
from jaxbias.tables.token_rules import rule_name

LIST_BEAM = 4  # the default where there are terms

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """All that a transcript depends on, besides the model and the row.

    Attributes:
        tables: the common list.
        rule: by which rows' own terms are compiled. It is the common list's, if there is one.
        language: as the user gave it.
        strict: whether an unusable term fails its row, instead of being left out with a warning.
        beam_size: None is LIST_BEAM for a row that has any terms, and otherwise 1.
        channels: "mix", "split", or the number of one, counting from 0.
    """

    tables: VocabTables | None = None
    rule: str | Progressive = "spelling"
    language: str | None = None
    strict: bool = False
    beam_size: int | None = None
    strength: float | None = None
    guard: bool = True
    channels: str | int = "mix"
    punctuation: Punctuation | None = None

    def __post_init__(self) -> None:
        if self.channels not in ("mix", "split") and not (type(self.channels) is int and self.channels >= 0):
            raise InputError(f"channels is {self.channels!r}; give 'mix', 'split' or a channel's number, from 0")
        if self.tables and self.tables.rule != self.rule_name:
            object.__setattr__(self, "rule", self.tables.rule)
        if self.tables and self.language not in (None, self.tables.language):
            logger.warning(
                "the tables keep the word frequencies of %r; compile them again for those of %r",
                self.tables.language,
                self.language,
            )

    def __getstate__(self) -> dict[str, Any]:
        """What another process needs: not the punctuator."""
        return vars(self) | {"punctuation": None}

    @property
    def has_terms(self) -> bool:
        """Whether every row has some."""
        return bool(self.tables and self.tables.terms)

    @property
    def rule_name(self) -> str:
        return rule_name(self.rule)

    @property
    def word_language(self) -> str:
        """Whose word frequencies rows' own terms follow."""
        return self.tables.language if self.tables else self.language or "en"

    def settings(self) -> dict[str, Any]:
        """What must be the same for results to belong together, by flag. Channels are part of a row instead."""
        return {
            "--vocab": self.tables and f"{len(self.tables.terms):,} terms ({self.tables.fingerprint[:12]})",
            "--rule": str(self.rule),
            "--language": self.language,
            "--beam": self.beam_size or (LIST_BEAM if self.has_terms else None),
            "--strength": self.strength,
            "--no-guard": not self.guard,
        }
