"""Reading, decoding and formatting, all at once.

    files ─ readers ─ Batcher ─ lanes to the devices ─ queue ─ formatters ─ queue ─ caller
                         └─ speech that gave no words ─┘

Each stage is a few threads, and the queues between them are bounded. A reader's thread only waits for its process.
"""

import collections
import contextlib
import dataclasses
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import jax

from jaxbias.audio.windows import WINDOW_SECONDS, Window
from jaxbias.engine.batch import search_batch
from jaxbias.engine.batching import Batch, Batcher
from jaxbias.engine.devices import Resources
from jaxbias.engine.encoding import encode_windows
from jaxbias.engine.options import LIST_BEAM, Options
from jaxbias.errors import InputError, ScoresError
from jaxbias.jobs.inputs import by_file
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.progress import Tally
from jaxbias.jobs.results import Result
from jaxbias.jobs.stages import Channel, Formatter, Joined, Lists, Opened, OwnTables, Reader, Save
from jaxbias.jobs.worker import Worker, WorkerLost
from jaxbias.models import Model
from jaxbias.tables import VocabTables
from jaxbias.transcript import Draft
from jaxbias.transcript.recording import Recording

_QUEUED_ROWS = 1024
_TICK_SECONDS = 0.1


@dataclasses.dataclass(eq=False)
class _Task:
    """A row on its way through."""

    place: int
    own: OwnTables | None = None
    tables: VocabTables | None = None
    recordings: dict[Channel, Recording] = dataclasses.field(default_factory=dict)
    settled: bool = False  # it has failed, or gone on to a formatter


class _Clip(NamedTuple):
    task: _Task
    channel: Channel
    window: Window
    fresh: float  # the seconds by which it advances the job


class _Stopped(Exception):
    """Unwinds a thread when the pipeline closes."""


class Pipeline:
    """Transcribes `rows` while it is open as a context. Leaving it cancels all but the batches under way."""

    def __init__(
        self, rows: Sequence[Row], model: Model, options: Options, resources: Resources, save: Save | None = None
    ) -> None:
        self.tally = Tally(rows)
        self._rows, self._model, self._options, self._resources, self._save = rows, model, options, resources, save
        self._lists = Lists(model.tokenizer, options)
        self._files = collections.deque(by_file(rows).values())
        self._batcher: Batcher[_Clip] = Batcher(resources.capacity, model.mesh.size if model.mesh else 1)
        self._decoded: queue.Queue[_Task] = queue.Queue(_QUEUED_ROWS)
        self._results: queue.Queue[tuple[int, Result]] = queue.Queue(_QUEUED_ROWS)
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._failure: BaseException | None = None
        self._threads: list[threading.Thread] = []
        self._workers: list[Worker] = []
        self._unread = len(rows)

    def __enter__(self) -> Self:
        resources = self._resources
        reader = Reader(self._lists, min(WINDOW_SECONDS, self._model.max_seconds))
        for _ in range(min(resources.readers, len(self._files))):
            self._start(self._read, self._worker(reader, resources.read_timeout))
        for _ in range(resources.lanes):
            self._start(self._decode)
        formatter = Formatter(self._lists, self._save)
        apart = resources.format_apart and self._options.punctuation is None  # which runs on the device
        for _ in range(min(resources.formatters, len(self._rows))):
            self._start(self._format, self._worker(formatter) if apart else formatter)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._batcher.close()
        for worker in self._workers:
            worker.close()
        for thread in self._threads:
            thread.join()

    def stop(self) -> None:
        """Starts no more work, and ends `results` once it has given the rows that are finished."""
        self._stopping.set()

    def results(self) -> Iterator[list[tuple[int, Result]]]:
        """The rows that have just ended, by their places, in any order. An empty list comes ten times a second."""
        left, last = len(self._rows), False
        while left and not last:
            ended, last = [], self._stopping.is_set()
            with contextlib.suppress(queue.Empty):
                ended.append(self._results.get(timeout=_TICK_SECONDS))
                while len(ended) < _QUEUED_ROWS:
                    ended.append(self._results.get_nowait())
            left -= len(ended)
            yield ended
        if self._failure:
            raise self._failure

    def _read(self, reader: Worker) -> None:
        while not self._stopping.is_set():
            try:
                places = self._files.popleft()
            except IndexError:
                reader.close()  # its memory is free for the rest of the job
                return
            lost = None  # a file that has hung one reader would hang the next
            for task in map(_Task, sorted(places, key=lambda place: self._rows[place].offset)):
                row = self._rows[task.place]
                try:
                    self._fail(task, lost) if lost else self._read_row(reader, task, row)
                except InputError as error:
                    self._fail(task, str(error))
                except (WorkerLost, RuntimeError) as error:
                    how = error if isinstance(error, WorkerLost) else f"failed ({error})"
                    self._fail(task, lost := f"the reader of {row.path} {how}; check that it plays, or copy it again")
            with self._lock:
                self._unread -= len(places)
                if not self._unread:
                    self._batcher.close()

    def _read_row(self, reader: Worker, task: _Task, row: Row) -> None:
        ends: dict[Channel, float] = collections.defaultdict(float)
        for message in self.tally.timed("reading", reader(row)):
            if isinstance(message, Opened):
                task.own, task.tables = message.own, self._lists.tables(message.own)
                task.recordings = {channel: Recording(offset=row.offset) for channel in message.channels}
                self.tally.opened(row, message.seconds)
            else:
                channel, window = message
                fresh, ends[channel] = (window.end - ends[channel]) / len(task.recordings), window.end
                self._queue(_Clip(task, channel, window, fresh), wait=True)

    def _queue(self, clip: _Clip, *, wait: bool) -> None:
        self._batcher.put(clip, self._model.padded_length(len(clip.window.samples)), wait=wait)

    def _decode(self) -> None:
        while not self._stopping.is_set() and (batch := self._batcher.take()):
            with self.tally.timing("decoding"):
                decoded = self._search(batch)
            for clip, draft in decoded:
                self._join(clip, draft)

    def _search(self, batch: Batch[_Clip]) -> list[tuple[_Clip, Draft]]:
        """The drafts of the clips whose rows have not failed, now or before."""
        options = self._options
        while (clips := [clip for clip in batch.clips if not clip.task.settled]) and not self._stopping.is_set():
            has_terms = options.has_terms or any(clip.task.own for clip in clips)
            try:
                drafts = search_batch(
                    encode_windows(self._model, [clip.window for clip in clips], batch.rows),
                    [clip.task.tables for clip in clips] + [options.tables] * (batch.rows - len(clips)),
                    beam_size=options.beam_size or (LIST_BEAM if has_terms else 1),
                    strength=options.strength,
                    guard=options.guard,
                )
                if options.beam_size is None:  # or the text of a row without terms would depend on its batch
                    drafts = [each if each.tables else dataclasses.replace(each, biased=each.plain) for each in drafts]
                return list(zip(clips, drafts, strict=False))
            except ScoresError as error:
                for clip in [clips[row] for row in error.rows if row < len(clips)] or clips:
                    where = f"{self._rows[clip.task.place].path} near {clip.window.start:.0f} s"
                    self._fail(clip.task, f"the model's scores are not finite for {where}; check the audio's level")
            except jax.errors.JaxRuntimeError as error:
                if "RESOURCE_EXHAUSTED" not in str(error):
                    raise
                raise OSError(f"{batch.rows} clips do not fit the device; give a smaller --batch-size") from error
        return []

    def _join(self, clip: _Clip, draft: Draft) -> None:
        task = clip.task
        with self._lock:
            if task.settled:
                return
            self.tally.seconds += clip.fresh
            again = task.recordings[clip.channel].add(clip.window, draft)
            complete = task.settled = all(recording.complete for recording in task.recordings.values())
        for window in again:
            self._queue(_Clip(task, clip.channel, window, 0.0), wait=False)
        if complete:
            self._put(self._decoded, task)

    def _format(self, formatter: Formatter | Worker) -> None:
        while not self._stopping.is_set():
            with contextlib.suppress(queue.Empty):
                task = self._decoded.get(timeout=_TICK_SECONDS)
                with self.tally.timing("formatting"):
                    channels = {channel: _joined(recording) for channel, recording in task.recordings.items()}
                    task.recordings = {}
                    try:
                        [fields] = formatter(self._rows[task.place], task.own, channels)
                    except WorkerLost as error:
                        raise OSError(f"a formatter {error}; run the same command again") from None
                self._put(self._results, (task.place, Result(fields)))

    def _fail(self, task: _Task, message: str) -> None:
        with self._lock:
            if task.settled:
                return
            task.settled = True
        self._put(self._results, (task.place, Result.failure(message)))

    def _put(self, into: queue.Queue, item: Any) -> None:
        while not self._stopping.is_set():
            with contextlib.suppress(queue.Full):
                return into.put(item, timeout=_TICK_SECONDS)
        raise _Stopped

    def _worker(self, function: Reader | Formatter, patience: float | None = None) -> Worker:
        self._workers.append(Worker(function, patience=patience))
        return self._workers[-1]

    def _start(self, stage: Callable[..., None], *args: Any) -> None:
        def run() -> None:
            try:
                stage(*args)
            except BaseException as error:
                if not self._stopping.is_set():
                    self._failure = error
                    self.stop()

        self._threads.append(threading.Thread(target=run, name=f"jaxbias{stage.__name__}", daemon=True))
        self._threads[-1].start()


def _joined(recording: Recording) -> Joined:
    draft, gaps = recording.join()
    return Joined(dataclasses.replace(draft, tables=None), draft.tables is not None, gaps)
