"""What a job asks of all its rows, and the request that follows for each."""

import dataclasses
import logging
from typing import Any

from jaxbias.engine.options import LIST_BEAM, DecodeOptions, Request
from jaxbias.errors import InputError, ManifestError
from jaxbias.io import storage
from jaxbias.jobs.manifest import Row, terms_of
from jaxbias.punctuation.choosing import PunctuationChoice, check_choice
from jaxbias.tables import Progressive, VocabTables, compile_vocabulary, find_problems
from jaxbias.tables.token_rules import rule_name
from jaxbias.tokenizers import Tokenizer

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class JobOptions:
    """All that a job's transcripts depend on, besides the model and the rows.

    Attributes:
        decoding: what the engine is asked. A row may name a language of its own.
        tables: the common list.
        rule: by which rows' own terms are compiled. It is the common list's, if there is one.
        strict: whether an unusable term fails its row, instead of being left out with a warning.
        channels: "mix", "split", or the number of one, counting from 0.
        track: the number of the audio track, counting from 0. None is the file's default.
        punctuate: what restores marks and capitals, if anything.
        stamps: whether each result says what its recording was, which only a stored job needs.
    """

    decoding: DecodeOptions = dataclasses.field(default_factory=DecodeOptions)
    tables: VocabTables | None = None
    rule: str | Progressive = "spelling"
    strict: bool = False
    channels: str | int = "mix"
    track: int | None = None
    punctuate: PunctuationChoice = None
    stamps: bool = False

    def __post_init__(self) -> None:
        if self.channels not in ("mix", "split") and not (type(self.channels) is int and self.channels >= 0):
            raise InputError(f"channels is {self.channels!r}; give 'mix', 'split' or a channel's number, from 0")
        if self.track is not None and not (type(self.track) is int and self.track >= 0):
            raise InputError(f"track is {self.track!r}; give a track's number, from 0")
        check_choice(self.punctuate)
        if self.tables and self.tables.rule != rule_name(self.rule):
            object.__setattr__(self, "rule", self.tables.rule)

    def settings(self) -> dict[str, Any]:
        """What must be the same for results to belong together, by flag. Channels are part of a row instead."""
        has_terms = self.tables and self.tables.terms
        return self.decoding.by_flag() | {
            "--vocab": self.tables and f"{len(self.tables.terms):,} terms ({self.tables.fingerprint[:12]})",
            "--rule": str(self.rule),
            "--track": self.track,
            "--beam": self.decoding.beam_size or (LIST_BEAM if has_terms else None),
        }

    def request(self, row: Row, tokenizer: Tokenizer) -> Request:
        """The row's own terms are compiled here, on top of the common list."""
        decoding = dataclasses.replace(self.decoding, language=row.language) if row.language else self.decoding
        if not row.has_terms:
            return Request(self.tables, decoding)
        place = storage.bare(row.path) + (f" from {row.offset:g} s" if row.offset else "")
        language = self.tables.language if self.tables else decoding.language or "en"
        try:
            terms = terms_of(row.fields, place, strict=self.strict)
            unusable = {} if self.strict else dict(find_problems(terms, tokenizer))
            for reason in unusable.values():
                logger.warning("skipping a term of %s: %s", place, reason)
            usable = [term for index, term in enumerate(terms) if index not in unusable]
            tables = compile_vocabulary(usable, tokenizer, rule=self.rule, language=language, base=self.tables)
        except InputError as error:
            raise ManifestError(f"{place}: {error}") from None
        return Request(tables, decoding)
