"""Transcribes recordings with several settings of the search, encoding each window once for all of them."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxbias.audio.windows import WINDOW_SECONDS, Window
from jaxbias.engine.batch import search_batch
from jaxbias.engine.batching import Batch, Batcher
from jaxbias.engine.devices import choose_resources
from jaxbias.engine.encoding import encode_windows
from jaxbias.engine.options import Options
from jaxbias.errors import InputError
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.stages import Lists, Opened, Reader
from jaxbias.models import Model
from jaxbias.tables import VocabTables
from jaxbias.transcript.recording import Recording

_HELD_SECONDS = 1800.0  # of audio that is read ahead, so that clips of like length meet in a batch

logger = logging.getLogger(__name__)


class Setting(NamedTuple):
    beam_size: int
    strength: float | None = None  # the default


class Texts(NamedTuple):
    """What the row at `place` gave: with no list, and with each setting. `gaps` is speech that gave no words."""

    place: int
    plain: str
    biased: list[str]
    gaps: list[tuple[float, float]]


@dataclasses.dataclass
class _Task:
    place: int
    recordings: list[Recording]  # one for each setting
    tables: VocabTables | None = None


def sweep(rows: Sequence[Row], model: Model, options: Options, settings: Sequence[Setting]) -> Iterator[Texts]:
    """The texts of `rows`, in any order, cut and joined as in a job. A row that cannot be read is only a warning."""
    lists = Lists(model.tokenizer, options)
    reader = Reader(lists, min(WINDOW_SECONDS, model.max_seconds))
    batcher: Batcher[tuple[_Task, Window]] = Batcher(choose_resources().capacity, model.mesh.size if model.mesh else 1)
    batcher.close()  # one thread does everything, so it must never wait

    def put(task: _Task, window: Window) -> None:
        batcher.put((task, window), model.padded_length(len(window.samples)))

    def drain() -> Iterator[Texts]:
        while batch := batcher.take():
            for task, retries in _decode(batch, model, options, settings):
                for window in retries:
                    put(task, window)
                if task.recordings[0].complete:
                    yield _finish(task)

    held = 0.0
    for place, row in enumerate(rows):
        task = _Task(place, [Recording() for _ in settings])
        try:
            for message in reader(row):
                if isinstance(message, Opened):
                    task.tables = lists.tables(message.own)
                    continue
                put(task, window := message[1])
                if (held := held + window.end - window.start) > _HELD_SECONDS:
                    yield from drain()
                    held = 0.0
        except InputError as error:
            logger.warning("%s", error)
    yield from drain()


def _decode(
    batch: Batch[tuple[_Task, Window]], model: Model, options: Options, settings: Sequence[Setting]
) -> Iterator[tuple[_Task, list[Window]]]:
    """Adds each window to its task. Retries follow from the plain text, so all settings ask for the same ones."""
    encoded = encode_windows(model, [window for _, window in batch.clips], batch.rows)
    tables = [task.tables for task, _ in batch.clips] + [options.tables] * (batch.rows - len(batch.clips))
    drafts = [search_batch(encoded, tables, guard=options.guard, **setting._asdict()) for setting in settings]
    for place, (task, window) in enumerate(batch.clips):
        asked = [recording.add(window, each[place]) for recording, each in zip(task.recordings, drafts, strict=True)]
        yield task, asked[0]


def _finish(task: _Task) -> Texts:
    joined = [recording.join() for recording in task.recordings]
    draft, gaps = joined[0]
    return Texts(task.place, draft.plain.text, [draft.finish().text for draft, _ in joined], gaps)
