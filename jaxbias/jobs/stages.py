"""The host's work on a row, before the device and after it. It needs no JAX, so that it can run in other processes."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxbias import writers
from jaxbias.audio import AudioFile
from jaxbias.audio.windows import Window, cut_windows
from jaxbias.engine.options import Options
from jaxbias.errors import AudioError, InputError, ManifestError
from jaxbias.io import storage
from jaxbias.jobs.manifest import Row, terms_of
from jaxbias.tables import VocabTables, compile_vocabulary, find_problems
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript import Draft

Channel = int | None  # None is the mix of all
Save = Callable[[Row, Mapping[str, Any]], None]  # is given a row and the fields of its result

logger = logging.getLogger(__name__)


class OwnTables(NamedTuple):
    """A row's tables without the common list and the tokenizer, which every process already has."""

    terms: tuple
    packed: Any
    sequences: tuple


@dataclasses.dataclass(frozen=True)
class Lists:
    """Adds rows' own terms to the common list."""

    tokenizer: Tokenizer
    options: Options

    def compile(self, row: Row) -> OwnTables | None:
        if not row.has_terms:
            return None
        options, place = self.options, row.path + (f" from {row.offset:g} s" if row.offset else "")
        try:
            terms = terms_of(row.fields, place, strict=options.strict)
            unusable = {} if options.strict else dict(find_problems(terms, self.tokenizer))
            for reason in unusable.values():
                logger.warning("skipping a term of %s: %s", place, reason)
            usable = [term for index, term in enumerate(terms) if index not in unusable]
            tables = compile_vocabulary(
                usable, self.tokenizer, rule=options.rule, language=options.word_language, base=options.tables
            )
        except InputError as error:
            raise ManifestError(f"{place}: {error}") from None
        return OwnTables(tables.terms, tables.packed, tables.sequences)

    def tables(self, own: OwnTables | None) -> VocabTables | None:
        if own is None:
            return self.options.tables
        rule, language = self.options.rule_name, self.options.word_language
        return VocabTables(own.terms, self.tokenizer, rule, language, own.packed, own.sequences, self.options.tables)


class Opened(NamedTuple):
    """What a reader knows of a row before it has decoded any audio. `seconds` is a guess, and 0 if there is none."""

    own: OwnTables | None
    channels: Sequence[Channel]
    seconds: float


class Reader:
    """Turns a row into an `Opened`, and then each channel's windows. A file stays open from one row to the next."""

    def __init__(self, lists: Lists, window_seconds: float) -> None:
        self._lists, self._window_seconds = lists, window_seconds
        self._open: dict[str, AudioFile] = {}
        self._closing = contextlib.ExitStack()

    def __call__(self, row: Row) -> Iterator[Opened | tuple[Channel, Window]]:
        own, wanted = self._lists.compile(row), self._lists.options.channels
        try:
            audio = self._audio(row.path)
            channels = range(audio.channels) if wanted == "split" else [wanted if isinstance(wanted, int) else None]
            yield Opened(own, channels, row.duration or max((audio.seconds or 0) - row.offset, 0))
            for channel in channels:
                blocks = audio.blocks(offset=row.offset, duration=row.duration, channel=channel)
                for window in cut_windows(blocks, max_seconds=self._window_seconds):
                    if not (window.start or len(window.samples)):
                        raise AudioError(f"{row.path} holds no samples; copy or record it again")
                    yield channel, window
        except OSError as error:
            self._open.clear()
            raise AudioError(f"cannot read {row.path} ({storage.reason(error)}); check the path") from error

    def _audio(self, path: str) -> AudioFile:
        if path not in self._open:
            self._open.clear()
            self._closing.close()
            audio = AudioFile(self._closing.enter_context(storage.open_file(path)), path)
            self._closing.callback(audio.close)
            self._open[path] = audio
        return self._open[path]


class Joined(NamedTuple):
    """One channel's windows as one draft. It travels without its tables; `biased` says whether it had any."""

    draft: Draft
    biased: bool
    gaps: list[tuple[float, float]]


@dataclasses.dataclass(frozen=True)
class Formatter:
    """Turns a row's drafts into the fields of its result, as JSON, having saved its own files if it gets any."""

    lists: Lists
    save: Save | None = None

    def __call__(self, row: Row, own: OwnTables | None, channels: Mapping[Channel, Joined]) -> Iterator[str]:
        tables, options = self.lists.tables(own), self.lists.options
        transcripts, notes = {}, {}
        for channel, (draft, biased, _) in channels.items():
            draft = dataclasses.replace(draft, tables=tables if biased else None)
            transcript, cause = options.punctuation.finish(draft) if options.punctuation else (draft.finish(), None)
            transcripts[channel or 0] = transcript
            if cause:
                notes["punctuation_error"] = cause
        gaps = [gap for joined in channels.values() for gap in joined.gaps]
        fields = writers.row_fields(transcripts if options.channels == "split" else transcripts.popitem()[1], gaps)
        fields |= notes
        if self.save:
            self.save(row, fields)
        yield writers.dumps(fields)
