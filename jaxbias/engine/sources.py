"""A recording to read, the options that hold for many, and the request that follows for each."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from jaxbias.engine.options import DecodeOptions, Request
from jaxbias.errors import InputError, VocabularyError
from jaxbias.io import storage
from jaxbias.tables import Progressive, VocabTables, compile_vocabulary, find_problems
from jaxbias.tables.token_rules import rule_name
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.lists import terms_from_json

logger = logging.getLogger(__name__)


class Source(NamedTuple):
    """A file, or a span of one, that a job's row or a client's upload names.

    Attributes:
        path: absolute, or a URL.
        offset: the second at which it starts.
        duration: its length in seconds; None reads to the end.
        language: the code of what is spoken, if it has one of its own.
        terms: its own, as a JSON list has them.
    """

    path: str
    offset: float = 0.0
    duration: float | None = None
    language: str | None = None
    terms: Sequence[Any] = ()


@dataclasses.dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """How every source of a job or a server is read and decoded.

    Attributes:
        decoding: what the engine is asked.
        tables: the common list.
        rule: by which a source's own terms are compiled. It is the common list's, if there is one.
        strict: whether an unusable term fails its source, instead of being left out with a warning.
        channels: "mix", "split", or the number of one, counting from 0.
        track: the number of the audio track, counting from 0. None is the file's default.
    """

    decoding: DecodeOptions = dataclasses.field(default_factory=DecodeOptions)
    tables: VocabTables | None = None
    rule: str | Progressive = "spelling"
    strict: bool = False
    channels: str | int = "mix"
    track: int | None = None

    def __post_init__(self) -> None:
        if self.channels not in ("mix", "split") and not (type(self.channels) is int and self.channels >= 0):
            raise InputError(f"channels is {self.channels!r}; give 'mix', 'split' or a channel's number, from 0")
        if self.track is not None and not (type(self.track) is int and self.track >= 0):
            raise InputError(f"track is {self.track!r}; give a track's number, from 0")
        if self.tables and self.tables.rule != rule_name(self.rule):
            object.__setattr__(self, "rule", self.tables.rule)

    def request(self, source: Source, tokenizer: Tokenizer) -> Request:
        """The source's own terms are compiled here, on top of the common list."""
        decoding = dataclasses.replace(self.decoding, language=source.language) if source.language else self.decoding
        if not source.terms:
            return Request(self.tables, decoding)
        place = storage.bare(source.path) + (f" from {source.offset:g} s" if source.offset else "")
        language = self.tables.language if self.tables else decoding.language or "en"
        try:
            terms = terms_from_json(source.terms, place, strict=self.strict)
            unusable = {} if self.strict else dict(find_problems(terms, tokenizer))
            for reason in unusable.values():
                logger.warning("skipping a term of %s: %s", place, reason)
            usable = [term for index, term in enumerate(terms) if index not in unusable]
            tables = compile_vocabulary(usable, tokenizer, rule=self.rule, language=language, base=self.tables)
        except InputError as error:
            raise VocabularyError(f"{place}: {error}") from None
        return Request(tables, decoding)
