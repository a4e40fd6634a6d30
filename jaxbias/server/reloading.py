"""Keeps the server's list in step with its files."""

import dataclasses
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import anyio

from jaxbias.engine.sources import SourceOptions
from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.metrics import Metrics

POLL_SECONDS = 0.5

logger = logging.getLogger(__name__)


@dataclasses.dataclass
class ListWatcher:
    """Make it before the files are first read, so that it misses no change.

    Attributes:
        paths: the list's files.
        load: reads and compiles them.
    """

    paths: Sequence[str]
    load: Callable[[], SourceOptions]

    def __post_init__(self) -> None:
        self._loaded = self._stamps()

    async def watch(self, dispatcher: Dispatcher, metrics: Metrics) -> None:
        """A change counts once the files have stood still between two looks, as they may be half written before."""
        seen = self._loaded
        while self.paths:
            await anyio.sleep(POLL_SECONDS)
            before, seen = seen, await anyio.to_thread.run_sync(self._stamps)
            if before == seen != self._loaded:
                self._loaded = seen
                metrics.reloads.labels(await self._reload(dispatcher)).inc()

    async def _reload(self, dispatcher: Dispatcher) -> str:
        try:
            options = await anyio.to_thread.run_sync(self.load)
            await dispatcher.change(options)
        except Exception as error:  # Whatever is wrong with the new list, the old one still works.
            logger.error("the list has changed, but the old one stays: %s", error)
            return "failed"
        logger.info("the list has changed, and has %s terms now", f"{count_terms(options):,}")
        return "loaded"

    def _stamps(self) -> list[tuple[int, ...]]:
        return [_stamp(Path(path)) for path in self.paths]


def count_terms(options: SourceOptions) -> int:
    return len(options.tables.terms) if options.tables else 0


def _stamp(path: Path) -> tuple[int, ...]:
    """Editors and deployments replace a file as often as they write into it."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
