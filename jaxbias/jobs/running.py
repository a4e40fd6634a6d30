"""Runs a pipeline for the command line, to standard output or into a job."""

import contextlib
import json
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tqdm import tqdm

from jaxbias.engine.devices import Resources
from jaxbias.io import storage
from jaxbias.io.terminal import printable
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.job import Job
from jaxbias.jobs.output.presentation import Presentation, file_date
from jaxbias.jobs.output.results import InOrder, Result
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.progress import ProgressBar
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.models import Model


class Outcome(NamedTuple):
    failures: list[str]
    summary: str


def print_rows(
    rows: Sequence[Row], model: Model, options: JobOptions, resources: Resources, format: str, shown: Presentation
) -> Outcome:
    """Prints transcripts in the order of the input. If there are several, each line of text begins with its file."""
    in_order = InOrder()

    def show(ended: list[tuple[int, Result]]) -> None:
        for place, result in in_order.add(ended):
            if result.error is None or format == "json":
                row = rows[place]
                fields, date = json.loads(result.fields), file_date(row.path)
                text = str(shown.render(format, row.fields, fields, shown.turns(row), file_date=date)) or "\n"
                if format == "txt" and len(rows) > 1:
                    name = printable(storage.bare(row.name))
                    text = "".join(f"{name}\t{line}" for line in text.splitlines(keepends=True))
                with storage.writing("the standard output"):
                    tqdm.write(text, end="")
                    sys.stdout.flush()

    with Pipeline(rows, model, options, resources) as pipeline:
        return _drain(pipeline, show)


def run_job(job: Job, model: Model, options: JobOptions, resources: Resources) -> Outcome:
    """Does what is left of a host's share. However it ends, what was finished is committed first."""
    save = job.mirror.save if job.mirror.formats else None
    with Pipeline(job.rows, model, options, resources, save, job.states) as pipeline, _signal_held(pipeline.stop):
        try:
            return _drain(pipeline, job.add)
        finally:
            job.commit()


@contextlib.contextmanager
def _signal_held(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM only calls `stop`, and takes effect when the block ends. A second one does at once.

    A handler's exception strikes anywhere: halfway through a commit, or in a finalizer, which would swallow it.
    """
    numbers = signal.SIGINT, signal.SIGTERM
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    held: list[int] = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        restore()
        held.append(number)
        stop()

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield
    finally:
        restore()
        if held:  # even if the block raised, as it may because of that very signal
            signal.raise_signal(held[0])


def _drain(pipeline: Pipeline, take: Callable[[list[tuple[int, Result]]], None]) -> Outcome:
    failures: dict[int, str] = {}
    with contextlib.closing(ProgressBar(pipeline.tally)) as bar:
        for ended in pipeline.results():
            with pipeline.tally.timing("writing"):
                take(ended)
            failures |= {place: error for place, result in ended if (error := result.error) is not None}
            bar.update()
    return Outcome([failures[place] for place in sorted(failures)], pipeline.tally.summary())
