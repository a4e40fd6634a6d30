"""A client of the engine that takes rows from their files to their results.

    files ─ readers ─ Engine ─ queue ─ finishers ─ queue ─ caller
                        └─ speech that gave no words

Each reader is a thread that waits for a worker process. Beside an accelerator, so is each finisher.
"""

import collections
import contextlib
import dataclasses
import functools
import itertools
import logging
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Self

from jaxbias.audio.windows import Window
from jaxbias.engine.devices import Resources
from jaxbias.engine.drafting import Decoded
from jaxbias.engine.engine import Engine
from jaxbias.engine.options import Request
from jaxbias.engine.reading import Channel, Cut, Opened, Reader, ReaderProcess, Standby
from jaxbias.engine.voices import VoiceEmbedder
from jaxbias.engine.workers import Worker, WorkerLost, run_all
from jaxbias.errors import ModelError, ScoresError
from jaxbias.io import storage
from jaxbias.jobs.inputs.gathering import by_file
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.inputs.stamps import Stamp, stamp_of
from jaxbias.jobs.output.results import Result
from jaxbias.jobs.pipeline.finishing import Finisher, Save
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.progress import Tally
from jaxbias.jobs.state.encoder_states import StateStore
from jaxbias.models import Model
from jaxbias.transcript.recording import Recording

_QUEUED_ROWS = 1024
_ROWS_A_CALL = 64  # for a finisher's process
_TICK_SECONDS = 0.1

logger = logging.getLogger(__name__)


@dataclasses.dataclass(eq=False)
class _Task:
    """A row on its way through."""

    place: int
    request: Request = dataclasses.field(default_factory=Request)
    recordings: dict[Channel, Recording] = dataclasses.field(default_factory=dict)
    ends: dict[Channel, float] = dataclasses.field(default_factory=dict)  # how far each channel has been read
    audio: Stamp | None = None
    settled: bool = False  # it has failed, or gone on to a finisher


class Pipeline:
    """Transcribes `rows` while it is open as a context. Leaving it cancels all but the batches under way.

    Args:
        save: writes a finished row's own files.
        states: where encoder states are looked for, and kept.
        standby: the process for the first reader, if it has been started already.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        model: Model,
        options: JobOptions,
        resources: Resources,
        save: Save | None = None,
        states: StateStore | None = None,
        standby: Standby | None = None,
    ) -> None:
        self._speaking = functools.cache(model.decoder.speaking)
        self._speaking(options.decoding.language)  # refuses one that the model lacks
        self.tally = Tally(rows)
        self._rows, self._resources, self._states = rows, resources, states
        self._options = dataclasses.replace(options, punctuate=None)  # readers need none, and it may not pickle
        self._engine = Engine(model, resources, options.tables)
        self._embedder = VoiceEmbedder(options.speaker_model, model) if options.speaker_model else None
        self._finisher = Finisher(options.punctuate, save)
        self._apart = resources.format_apart and not callable(options.punctuate)
        self._files = collections.deque(by_file(rows).values())
        self._decoded: queue.Queue[_Task | None] = queue.Queue(_QUEUED_ROWS)
        self._results: queue.Queue[list[tuple[int, Result]]] = queue.Queue(_QUEUED_ROWS // _ROWS_A_CALL)
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._failure: BaseException | None = None
        self._threads: list[threading.Thread] = []
        self._processes: list[Worker | ReaderProcess] = []
        self._reading = min(resources.readers, len(self._files))
        self._standby, self._warned = standby, False

    def __enter__(self) -> Self:
        self._engine.__enter__()
        stages = [self._read] * self._reading + [self._finish] * min(self._resources.formatters, len(self._rows))
        for stage in stages:
            self._threads.append(threading.Thread(target=self._guarded, args=[stage], name="jaxbias_job", daemon=True))
            self._threads[-1].start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._engine.close()
        with contextlib.suppress(queue.Full):
            for _thread in self._threads:
                self._decoded.put_nowait(None)  # wakes a finisher
        with self._lock:
            processes = list(self._processes)
        for process in processes:
            process.close()
        for thread in self._threads:
            thread.join()
        self._engine.__exit__()

    def stop(self) -> None:
        """Starts no more work, and ends `results` once it has given the rows that are finished."""
        self._stopping.set()

    def results(self) -> Iterator[list[tuple[int, Result]]]:
        """The rows that have just ended, by their places, in any order. An empty list comes ten times a second."""
        left, last = len(self._rows), False
        while left and not last:
            last = self._stopping.is_set()
            ended = [result for results in _drained(self._results, _QUEUED_ROWS) for result in results]
            left -= len(ended)
            yield ended
        if self._failure:
            raise self._failure

    def in_order(self) -> Iterator[list[tuple[int, Result]]]:
        """Like `results`, but each row is held back until all those before it have ended."""
        held, due = dict[int, Result](), 0
        for ended in self.results():
            held.update(ended)
            ready = [(place, held.pop(place)) for place in itertools.takewhile(held.__contains__, itertools.count(due))]
            due += len(ready)
            yield ready

    def _read(self) -> None:
        reader, suspects = None, collections.deque[list[int]]()
        while not self._stopping.is_set() and (files := [suspects.popleft()] if suspects else self._next_files()):
            reader = reader or self._own(self._new_reader())
            tasks = collections.deque(_Task(place) for places in files for place in self._by_offset(places))
            try:
                self._read_rows(reader, tasks)
            except WorkerLost as error:
                reader, paths = None, by_file([self._rows[task.place] for task in tasks])
                if len(paths) > 1:  # any of them may be to blame, so each is read again alone
                    again = ([tasks[i].place for i in left if self._settle(tasks[i])] for left in paths.values())
                    suspects += filter(None, again)
                    continue
                path = storage.bare(next(iter(paths)))
                for task in tasks:  # a file that has hung one reader would hang the next
                    self._fail(
                        task,
                        f"the reader of {path} {error}; check that it plays, or copy it again",
                    )
        if reader:
            reader.close()  # its memory is free for the rest of the job
        with self._lock:
            self._reading -= 1
            if not self._reading:
                self._engine.hurry()

    def _new_reader(self) -> ReaderProcess:
        engine, stamps = self._engine, stamp_of if self._options.stamps else None
        reader = Reader(self._options, engine.model.tokenizer, engine.window_seconds, stamps)
        with self._lock:
            standby, self._standby = self._standby, None
        return ReaderProcess(reader, self._resources.read_timeout, standby)

    def _next_files(self) -> list[list[int]]:
        """The places of some files' rows. Towards the end they are few, so that no reader is left with many."""
        with self._lock:
            count = min(self._resources.files_at_once, -(-len(self._files) // (4 * self._resources.readers)))
            return [self._files.popleft() for _ in range(count)]

    def _by_offset(self, places: list[int]) -> list[int]:
        return sorted(places, key=lambda place: self._rows[place].offset) if len(places) > 1 else places

    def _read_rows(self, reader: ReaderProcess, tasks: collections.deque[_Task]) -> None:
        """Removes each task once its row has been read to the end."""
        sources = [self._rows[task.place].source for task in tasks]
        for events in self.tally.timed("reading", reader.read(sources, self._resources.files_at_once)):
            for event in events:
                task = tasks[0]
                if isinstance(event, Opened):
                    self._open(task, event)
                elif isinstance(event, Cut):
                    channel, window = event
                    fresh, task.ends[channel] = (window.end - task.ends[channel]) / len(task.ends), window.end
                    self._submit(task, channel, window, fresh)
                elif tasks.popleft() and event.error:
                    self._fail(task, event.error)
            self._engine.wait_for_room()
            if self._stopping.is_set():
                return

    def _open(self, task: _Task, opened: Opened) -> None:
        row, task.request, task.audio = self._rows[task.place], opened.request, opened.stamp
        task.recordings = {channel: Recording(row.offset, self._options.speaker_count) for channel in opened.channels}
        task.ends = dict.fromkeys(opened.channels, 0.0)
        self.tally.opened(row, opened.seconds)
        try:
            self._speaking(row.language)
        except ModelError as error:
            self._fail(task, f"{storage.bare(row.path)}: {error}")

    def _submit(self, task: _Task, channel: Channel, window: Window, fresh: float) -> None:
        """`fresh` is the seconds by which the window advances the job."""
        if task.settled:
            return
        path = self._states.path(window) if self._states else ""
        saved = self._states.load(path) if self._states else None
        future = self._engine.submit(
            window, task.request, saved=saved, keep_states=bool(path and not saved), embedder=self._embedder
        )
        future.add_done_callback(functools.partial(self._guarded, self._collect, task, channel, window, fresh, path))

    def _collect(
        self, task: _Task, channel: Channel, window: Window, fresh: float, path: str, future: Future[Decoded]
    ) -> None:
        try:
            decoded = future.result()
        except ScoresError as error:
            where = f"{storage.bare(self._rows[task.place].path)} near {window.start:.0f} s"
            return self._fail(task, f"{error} for {where}; check the audio's level")
        if self._states and decoded.saved:
            self._states.save(path, decoded.saved)
            decoded = decoded._replace(saved=None)
        with self._lock:
            if task.settled:
                return None
            self.tally.seconds += fresh
            again = task.recordings[channel].add(window, decoded)
            complete = task.settled = all(recording.complete for recording in task.recordings.values())
        for retry in again:
            self._submit(task, channel, retry, 0.0)
        return self._put(self._decoded, task) if complete else None

    def _finish(self) -> None:
        workers = [self._own(Worker(self._finisher, self._engine.model.tokenizer, self._options.tables))] * self._apart
        while not self._stopping.is_set():
            if not (tasks := list(filter(None, _drained(self._decoded, _ROWS_A_CALL if workers else 1)))):
                continue
            call = [(self._rows[task.place], task.recordings) for task in tasks], self._options.channels == "split"
            with self.tally.timing("formatting"):
                try:
                    [finished] = run_all(workers, self._finisher.finish_rows, [call])
                except WorkerLost as error:
                    raise OSError(f"a worker {error}; run the same command again") from None
            if cause := next((cause for _, cause in finished if cause), None):
                with self._lock:
                    if not self._warned:
                        self._warned = True
                        logger.warning("text is left without punctuation: %s", cause)
            self._put(
                self._results, [(t.place, Result(each[0], t.audio)) for t, each in zip(tasks, finished, strict=True)]
            )

    def _settle(self, task: _Task) -> bool:
        """Marks the task as settled. Returns False if it already was."""
        with self._lock:
            was_open, task.settled = not task.settled, True
        return was_open

    def _fail(self, task: _Task, message: str) -> None:
        if self._settle(task):
            self._put(self._results, [(task.place, Result.failure(message))])

    def _put(self, into: queue.Queue, item: Any) -> None:
        while not self._stopping.is_set():
            with contextlib.suppress(queue.Full):
                return into.put(item, timeout=_TICK_SECONDS)
        return None

    def _own(self, process: Any) -> Any:
        """`process`, which is closed with the pipeline."""
        with self._lock:
            self._processes.append(process)
            if self._stopping.is_set():
                process.close()
        return process

    def _guarded(self, stage: Callable[..., None], *args: Any) -> None:
        """Runs `stage`. If it fails, so does the job."""
        try:
            stage(*args)
        except BaseException as error:
            if not self._stopping.is_set():
                self._failure = error
                self.stop()


def _drained(source: queue.Queue, most: int) -> list:
    """Up to `most` items, having waited a moment for the first."""
    items = []
    with contextlib.suppress(queue.Empty):
        items.append(source.get(timeout=_TICK_SECONDS))
        while len(items) < most:
            items.append(source.get_nowait())
    return items
