"""Shares the readers and the engine among uploads and live sessions, so that short work never waits for long.

A short recording is read whole, and its windows are due at once. A long one goes a batch at a time, and all long
ones together leave one of the engine's lanes free. The end of a live turn goes before both, and interims get what
time is left.
"""

import asyncio
import contextlib
import dataclasses
import functools
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import Self

import anyio

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.windows import Window
from jaxbias.engine.devices import Resources
from jaxbias.engine.drafting import Decoded
from jaxbias.engine.engine import Engine
from jaxbias.engine.options import Request
from jaxbias.engine.reading import Reader, ReaderProcess
from jaxbias.engine.sources import Source, SourceOptions
from jaxbias.engine.voices import VoiceEmbedder
from jaxbias.errors import AudioError, ModelError, ScoresError
from jaxbias.io.hub import DEFAULT_SPEAKER_MODEL
from jaxbias.models import Model
from jaxbias.punctuation.choosing import Punctuate
from jaxbias.server import warming
from jaxbias.server.limits import Limits, Refusal
from jaxbias.server.readers import ReaderPool
from jaxbias.transcript import Transcript
from jaxbias.transcript.recording import Recording

Progress = Callable[[Transcript, float], Awaitable[None]]  # is given the text and the seconds of the audio so far

_SHORT_WINDOWS = 4
_LONG_RECORDINGS = 4  # at once, since each keeps a reader
_GATHERING = 0.05  # the seconds for which windows that are submitted together may wait for each other
_HEAD_START = 1.0  # The end of a live turn goes before all that has waited for less than so many seconds.
_LULL_SHARE = 4  # Interims begin only while the work that is awaited is less than one in so many rows of a batch.
_GROWTH = 1.05  # Each report finishes all the text again, so reports thin out as a recording goes on.

logger = logging.getLogger(__name__)


class Dispatcher:
    """Works while it is open as a context. All its methods belong to one event loop.

    Attributes:
        options: those in force, with the server's list.
        window_seconds: the longest audio that the model takes at once.
    """

    _compiles_ahead = True

    def __init__(
        self,
        model: Model,
        options: SourceOptions,
        resources: Resources,
        limits: Limits,
        punctuate: Punctuate | None = None,
        speaker_model: str = DEFAULT_SPEAKER_MODEL,
    ) -> None:
        # No drafting processes: they would keep the old list after a reload, and a crash would fail every later batch.
        self._resources = resources = dataclasses.replace(resources, lanes=max(resources.lanes, 2), drafters=0)
        self.model, self.options, self.limits, self.punctuate = model, options, limits, punctuate
        self._engine = Engine(model, resources)
        self.window_seconds = self._engine.window_seconds
        self._load_embedder = functools.cache(lambda: VoiceEmbedder(speaker_model, model))
        self._loading = anyio.CapacityLimiter(1)
        self._readers = self._pool(options)
        self._short_turns = anyio.Semaphore(resources.readers)
        self._long_turns, self._long_lanes = anyio.Semaphore(_LONG_RECORDINGS), anyio.Semaphore(resources.lanes - 1)
        self._awaited, self._most_awaited = 0, max(self._rows(self.window_seconds) // _LULL_SHARE, 1)
        self._interim_turn, self._eased = anyio.Lock(), anyio.Event()

    def __enter__(self) -> Self:
        self._engine.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._readers.close()
        self._engine.__exit__()

    async def transcribe(
        self,
        source: Source,
        progress: Progress | None = None,
        embedder: VoiceEmbedder | None = None,
        speaker_count: int | None = None,
    ) -> tuple[Transcript, float]:
        """The transcript of `source`, and its length in seconds. Cancelling spares the work that has not begun."""
        recording = Recording(speaker_count=speaker_count)
        async with self._short_turns:
            with self._readers.reading(source) as reading:
                windows = await reading.windows(_SHORT_WINDOWS)
        if reading.ended:
            with self._awaiting():
                await self._hear(recording, windows, reading.request, embedder)
            return await self._finish(recording, windows[-1].end)
        del windows, reading  # Reading these again costs little, and meanwhile they hold neither memory nor a reader.
        return await self._transcribe_long(source, recording, progress, embedder)

    async def hear_live(self, windows: Sequence[Window], request: Request, *, is_final: bool) -> Recording:
        """For an interim, call it straight after `wait_for_lull`."""
        with self._awaiting():
            await self._hear(recording := Recording(), windows, request, head_start=_HEAD_START * is_final)
        return recording

    async def wait_for_lull(self) -> None:
        """Waits, in turn with other sessions, until an interim would hold up no one."""
        async with self._interim_turn:
            while self._awaited >= self._most_awaited:
                await self._eased.wait()

    async def compile(self, request: Callable[[], Request]) -> Request:
        """Calls `request` in a thread. It takes a turn as an upload does, whose reader compiles its terms."""
        async with self._short_turns:
            return await anyio.to_thread.run_sync(request)

    async def embedder(self) -> VoiceEmbedder:
        """It is loaded for the first request that asks for speakers."""
        try:
            return await anyio.to_thread.run_sync(self._load_embedder, limiter=self._loading)
        except ModelError as error:
            logger.error("speakers cannot be found: %s", error)
            raise Refusal("this server could not load its model of speakers; its log says why", status=503) from None

    async def warm_up(self, seconds: float) -> None:
        """Starts the readers, and compiles the searches, and the encoder for lone clips of up to `seconds`.

        With 0, now and for later lists, it compiles only what one trial request needs.
        """
        self._compiles_ahead = seconds > 0
        await self._prepare(self.options, self._readers)
        await self._rehearse(warming.lone_clips(self.model, self.options, min(seconds, self.window_seconds)))

    async def change(self, options: SourceOptions) -> None:
        """Puts another list in force, once all is ready for it. Requests under way keep the one that they have."""
        readers = self._pool(options)
        try:
            await self._prepare(options, readers)
            self.options, self._readers, readers = options, readers, self._readers
        finally:
            readers.close()

    async def _transcribe_long(
        self, source: Source, recording: Recording, progress: Progress | None, embedder: VoiceEmbedder | None
    ) -> tuple[Transcript, float]:
        reported = 0.0
        async with self._long_turns:
            with self._readers.reading(source) as reading:
                while not reading.ended:
                    windows = await reading.windows(self._rows(self.window_seconds))
                    async with self._long_lanes:
                        await self._hear(recording, windows, reading.request, embedder)
                    seconds = windows[-1].end
                    if progress and not reading.ended and seconds > _GROWTH * reported:
                        await progress(*await self._finish(recording, reported := seconds))
        return await self._finish(recording, seconds)

    async def _hear(
        self,
        recording: Recording,
        windows: Sequence[Window],
        request: Request,
        embedder: VoiceEmbedder | None = None,
        head_start: float = 0.0,
    ) -> None:
        while windows:
            try:
                decoded = await self._decode([(window, request) for window in windows], embedder, head_start)
            except ScoresError as error:
                raise AudioError(f"{error}; check the audio's level") from None
            windows = [retry for pair in zip(windows, decoded, strict=True) for retry in recording.add(*pair)]

    async def _decode(
        self, orders: Sequence[tuple[Window, Request]], embedder: VoiceEmbedder | None = None, head_start: float = 0.0
    ) -> list[Decoded]:
        patience = -head_start or (_GATHERING if len(orders) > 1 else 0.0)
        futures = [self._engine.submit(*order, patience=patience, embedder=embedder) for order in orders]
        try:
            return [await asyncio.wrap_future(future) for future in futures]
        finally:
            for future in futures:
                future.cancel()

    async def _finish(self, recording: Recording, seconds: float) -> tuple[Transcript, float]:
        return await anyio.to_thread.run_sync(recording.finish, self.punctuate), seconds

    async def _prepare(self, options: SourceOptions, readers: ReaderPool) -> None:
        with warming.recording() as source, contextlib.ExitStack() as lent:
            for reading in [lent.enter_context(readers.reading(source)) for _ in range(self._resources.readers)]:
                windows = await reading.windows(_SHORT_WINDOWS)
        await self._hear(recording := Recording(), windows, reading.request)
        await self._finish(recording, 0.0)
        if self._compiles_ahead:
            rows = min(self._rows(1.0), self.limits.requests)
            samples = warming.searches(self.model, options, rows, self.limits.terms)
            await self._rehearse(await anyio.to_thread.run_sync(list, samples))

    async def _rehearse(self, samples: Iterable[warming.Sample]) -> None:
        for sample in samples:
            async with self._long_lanes:
                await self._decode(sample)

    @contextlib.contextmanager
    def _awaiting(self) -> Iterator[None]:
        """Counts work for which a client is waiting from moment to moment."""
        self._awaited += 1
        try:
            yield
        finally:
            self._awaited -= 1
            self._eased.set()
            self._eased = anyio.Event()

    def _rows(self, seconds: float) -> int:
        """How many windows of this length fill a batch."""
        devices = self.model.mesh.size if self.model.mesh else 1
        return devices * self._resources.capacity(self.model.padded_length(round(seconds * SAMPLE_RATE)))

    def _pool(self, options: SourceOptions) -> ReaderPool:
        reader = Reader(options, self.model.tokenizer, self.window_seconds)  # Each process works on a copy.
        return ReaderPool(functools.partial(ReaderProcess, reader, self._resources.read_timeout), self.limits)
