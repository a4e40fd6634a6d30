"""Runs a pipeline for the command line, to standard output or into a job. Both return the rows' errors."""

import contextlib
import json
import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

from tqdm import tqdm

from jaxbias.engine.devices import Resources
from jaxbias.engine.reading import Standby
from jaxbias.io import storage
from jaxbias.io.terminal import printable
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.job import Job
from jaxbias.jobs.output.presentation import Presentation, file_date
from jaxbias.jobs.output.results import Result
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.progress import ProgressBar, Tally
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.models import Model

Results = list[tuple[int, Result]]  # each after the place of its row

logger = logging.getLogger(__name__)


def print_rows(
    rows: Sequence[Row],
    model: Model,
    options: JobOptions,
    resources: Resources,
    format: str,
    shown: Presentation,
    standby: Standby,
) -> list[str]:
    """Prints transcripts in the order of the input. If there are several, each line of text begins with its file."""

    def show(ended: Results) -> None:
        for place, result in ended:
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

    with Pipeline(rows, model, options, resources, standby=standby) as pipeline:
        return _drain(pipeline.in_order(), pipeline.tally, show)


def run_job(job: Job, model: Model, options: JobOptions, resources: Resources, standby: Standby) -> list[str]:
    """Does what is left of a host's share. However it ends, what was finished is committed first."""
    save = job.mirror.save if job.mirror.formats else None
    pipeline = Pipeline(job.rows, model, options, resources, save, job.states, standby)
    with pipeline, _signal_held(pipeline.stop):
        try:
            return _drain(pipeline.results(), pipeline.tally, job.add)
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


def _drain(results: Iterator[Results], tally: Tally, take: Callable[[Results], None]) -> list[str]:
    """Hands all results to `take`, under a progress bar. Returns the errors of the rows that failed."""
    failures: dict[int, str] = {}
    with contextlib.closing(ProgressBar(tally)) as bar:
        for ended in results:
            with tally.timing("writing"):
                take(ended)
            failures |= {place: error for place, result in ended if (error := result.error) is not None}
            bar.update()
    logger.info("%s", tally.summary())
    return [failures[place] for place in sorted(failures)]
