"""From files to windows, in a process that a bad file may crash or hang. It needs no JAX."""

import contextlib
import importlib
import itertools
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from jaxbias.audio import AudioFile
from jaxbias.audio.windows import Window, cut_windows
from jaxbias.engine.options import Request
from jaxbias.engine.shared_samples import Place, SharedSamples
from jaxbias.engine.sources import Source, SourceOptions
from jaxbias.engine.workers import Worker
from jaxbias.errors import AudioError, InputError
from jaxbias.io import storage
from jaxbias.tokenizers import Tokenizer

Channel = int | None  # None is the mix of all

_ANSWER_SECONDS = 0.5  # a reader that has something to give answers after so long


class Opened(NamedTuple):
    """What is known of a source before any audio is decoded. `seconds` is a guess, and 0 if there is none."""

    request: Request
    channels: Sequence[Channel]
    seconds: float
    stamp: Any = None


class Cut(NamedTuple):
    channel: Channel
    window: Window


class Ended(NamedTuple):
    """The source has no more windows. If it has an `error`, those that it gave are void."""

    error: str | None = None


class Reader:
    """Turns a source into an `Opened`, each channel's windows, and an `Ended`.

    A file stays open from one to the next. What `stamp_of` says of its path comes with each `Opened`.
    """

    def __init__(
        self,
        options: SourceOptions,
        tokenizer: Tokenizer,
        window_seconds: float,
        stamp_of: Callable[[str], Any] | None = None,
    ) -> None:
        self.options, self.tokenizer, self._window_seconds = options, tokenizer, window_seconds
        self._stamp_of, self._stamp = stamp_of, None
        self._open: dict[str, AudioFile] = {}
        self._closing = contextlib.ExitStack()
        self._pending: Iterator[Opened | Cut | Ended] = iter(())

    def read(self, source: Source) -> Iterator[Opened | Cut | Ended]:
        try:
            yield from self._read(source)
            yield Ended()
        except InputError as error:
            yield Ended(str(error))
        except Exception as error:  # a decoder's own fault costs only the file that brought it out
            self._open.clear()
            cause = storage.reason(error) if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
            yield Ended(f"cannot read {storage.bare(source.path)} ({cause}); check the path, and that the file plays")

    def answer(self, sources: Sequence[Source], shared: SharedSamples, unused: list[Place], most: int) -> list[Any]:
        """The next events of `sources`, or of the last given, with at most `most` windows, put in `shared`."""
        shared.free(unused)
        if sources:
            self._pending = itertools.chain.from_iterable(map(self.read, sources))
        events: list[Any] = []
        deadline = time.monotonic() + _ANSWER_SECONDS
        for event in self._pending:
            if isinstance(event, Cut):
                window, most = event.window, most - 1
                events.append(
                    (event.channel, shared.put(window.samples), window.start, window.last, window.passes_gate)
                )
            else:
                events.append(event)
            may_pause = isinstance(event, Ended) or (isinstance(event, Cut) and not event.window.last)
            if may_pause and (most <= 0 or time.monotonic() > deadline):
                break
        return events

    def _read(self, source: Source) -> Iterator[Opened | Cut]:
        request, wanted = self.options.request(source, self.tokenizer), self.options.channels
        audio = self._audio(source.path)
        channels = range(audio.channels) if wanted == "split" else [wanted if isinstance(wanted, int) else None]
        yield Opened(request, channels, source.duration or max((audio.seconds or 0) - source.offset, 0), self._stamp)
        for channel in channels:
            blocks = audio.blocks(offset=source.offset, duration=source.duration, channel=channel)
            for window in cut_windows(blocks, max_seconds=self._window_seconds):
                if not (window.start or len(window.samples)):
                    raise AudioError(f"{storage.bare(source.path)} holds no samples; copy or record it again")
                yield Cut(channel, window)

    def _audio(self, path: str) -> AudioFile:
        if path not in self._open:
            self._open.clear()
            self._closing.close()
            self._stamp = self._stamp_of and self._stamp_of(path)  # first, in case the file is still growing
            file = self._closing.enter_context(storage.open_file(path))
            audio = AudioFile(file, storage.bare(path), track=self.options.track)
            self._closing.callback(audio.close)
            self._open[path] = audio
        return self._open[path]


class Standby:
    """A reader's process, which can start before the model and the list are there. It ends when it is dropped."""

    def __init__(self) -> None:
        self.shared = SharedSamples()
        self.worker = Worker(inherited=[self.shared])
        weakref.finalize(self, self.worker.close)

    def start(self) -> Self:
        """Has it import what a reader needs, and does not wait for that."""
        self.worker.begin(_import_decoders)
        return self


def _import_decoders() -> None:
    importlib.import_module("av")


class ReaderProcess:
    """A `Reader` in a worker. One thread may read, and any may close it. Once it is lost, it is of no more use."""

    def __init__(self, reader: Reader, patience: float, standby: Standby | None = None) -> None:
        self._reader, self._patience, self._process = reader, patience, standby or Standby()
        self._shared, self._worker = self._process.shared, self._process.worker
        self._worker.house(reader, reader.tokenizer, reader.options.tables, reader.options.decoding)

    def read(self, sources: Sequence[Source], at_once: int = 1) -> Iterator[list[Opened | Cut | Ended]]:
        """The events of `sources` in order, with up to `at_once` windows in each list. Raises WorkerLost."""
        left, shared = len(sources), self._shared
        while left:
            events = self._worker.call(
                self._reader.answer, sources, shared, shared.unused(), at_once, patience=self._patience
            )
            sources, left = (), left - sum(isinstance(event, Ended) for event in events)
            yield [event if isinstance(event, Opened | Ended) else self._cut(*event) for event in events]

    def close(self) -> None:
        self._worker.close()

    def _cut(self, channel: Channel, place: Place, start: float, last: bool, voiced: bool) -> Cut:
        return Cut(channel, Window(self._shared.take(place), start, last, voiced=voiced))
