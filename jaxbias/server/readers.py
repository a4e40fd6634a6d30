"""Lends reader processes to requests, one request at a time, so that a file that crashes one harms no other."""

import contextlib
from collections.abc import Callable, Iterator

import anyio

from jaxbias.audio.windows import Window
from jaxbias.engine.options import Request
from jaxbias.engine.reading import Cut, Opened, ReaderProcess
from jaxbias.engine.sources import Source
from jaxbias.engine.workers import WorkerLost
from jaxbias.errors import AudioError
from jaxbias.server.limits import Limits, too_large


class Reading:
    """One recording in a reader.

    Attributes:
        request: its list and options, once some windows have been read.
        ended: whether it has no more windows.
        lost: whether it has crashed or stalled the reader.
    """

    def __init__(self, reader: ReaderProcess, source: Source, limits: Limits) -> None:
        self._events, self._path, self._limits = reader.read([source]), source.path, limits
        self.request, self.ended, self.lost = Request(), False, False

    async def windows(self, most: int) -> list[Window]:
        """The next windows. If it is cancelled, it still waits for the reader to answer."""
        windows: list[Window] = []
        while len(windows) < most and not self.ended:
            windows += await anyio.to_thread.run_sync(self._next)
        return windows

    def _next(self) -> list[Window]:
        try:
            events = next(self._events)
        except WorkerLost as error:
            self.lost = True
            raise AudioError(f"the reader of {self._path} {error}; check that it plays, or copy it again") from None
        windows = []
        for event in events:
            if isinstance(event, Opened):
                self.request = event.request
                self._check_length(event.seconds)
            elif isinstance(event, Cut):
                windows.append(event.window)
                self._check_length(event.window.end)  # A header may give no length, or a wrong one.
            elif event.error:
                raise AudioError(event.error)
            else:
                self.ended = True
        return windows

    def _check_length(self, seconds: float) -> None:
        if seconds > 60 * self._limits.minutes:
            raise too_large(f"the audio passes the limit of {self._limits.minutes:g} minutes", "file", "--max-minutes")


class ReaderPool:
    """The readers that hold one list. One is started whenever none is idle, so the caller limits their number."""

    def __init__(self, start: Callable[[], ReaderProcess], limits: Limits) -> None:
        self._start, self._limits = start, limits
        self._idle: list[ReaderProcess] = []
        self._closed = False

    @contextlib.contextmanager
    def reading(self, source: Source) -> Iterator[Reading]:
        reader = self._idle.pop() if self._idle else self._start()
        reading = Reading(reader, source, self._limits)
        try:
            yield reading
        finally:
            reader.close() if reading.lost or self._closed else self._idle.append(reader)

    def close(self) -> None:
        """Ends the idle readers now, and the others when they come back."""
        self._closed = True
        while self._idle:
            self._idle.pop().close()
