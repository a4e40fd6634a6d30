"""How far a job has come, in minutes or hours of audio, and where its time went."""

import collections
import contextlib
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

from jaxbias.jobs.inputs.manifest import Row

_LOG_SECONDS = 60.0  # between two lines of progress, where standard error is not a terminal
_MINUTES_UP_TO = 5 * 3600.0  # seconds

Item = TypeVar("Item")


class Tally:
    """What the stages of a pipeline count.

    Attributes:
        seconds: of audio decoded so far.
        busy: the seconds that each stage has worked, summed over its threads.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self.seconds = 0.0
        self.busy: dict[str, float] = collections.defaultdict(float)
        durations = [row.duration for row in rows if row.duration]
        self._rows, self._measured_rows, self._measured_seconds = len(rows), len(durations), sum(durations)
        self._started, self._lock = time.monotonic(), threading.Lock()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def expected(self) -> float:
        """All the seconds of audio, if the files not yet opened are like the others."""
        return max(self._measured_seconds * self._rows / max(self._measured_rows, 1), self.seconds)

    def opened(self, row: Row, seconds: float) -> None:
        if seconds and not row.duration:
            with self._lock:
                self._measured_rows += 1
                self._measured_seconds += seconds

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        with self._lock:
            self.busy[stage] += time.monotonic() - start

    def timed(self, stage: str, items: Iterator[Item]) -> Iterator[Item]:
        """`items`, with the waits for them counted as the work of `stage`."""
        while True:
            with self.timing(stage):
                item = next(items, None)
            if item is None:
                return
            yield item

    def status(self) -> str:
        unit, name = _unit(self.expected)
        done = f"{self.seconds / unit:,.1f} of {self.expected / unit:,.1f} {name}"
        if not (speed := self.seconds / self.elapsed):
            return f"{done}, after {_length(self.elapsed)}"
        return f"{done}, {speed:,.0f}× real time, {_length((self.expected - self.seconds) / speed)} left"

    def summary(self) -> str:
        stages = ", ".join(f"{stage} {seconds:,.1f} s" for stage, seconds in self.busy.items())
        speed = (
            f"{_length(self.seconds)} of audio in {self.elapsed:,.1f} s, {self.seconds / self.elapsed:,.1f}× real time"
        )
        return f"{speed} (summed over threads: {stages})" if stages else speed


class ProgressBar:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._logged = tally, 0.0
        self._bar = tqdm(
            total=1,
            bar_format="{percentage:3.0f}%|{bar}| {desc}",
            disable=None,
            leave=False,
            miniters=0,
            file=sys.stderr,
        )

    def update(self) -> None:
        tally = self._tally
        if not self._bar.disable:
            self._bar.set_description_str(tally.status(), refresh=False)
            self._bar.n = tally.seconds / (tally.expected or 1)
            self._bar.update(0)
        elif tally.elapsed - self._logged >= _LOG_SECONDS:
            self._logged = tally.elapsed
            print(f"jaxbias: {tally.status()}", file=sys.stderr)

    def close(self) -> None:
        self._bar.close()


def _unit(seconds: float) -> tuple[int, str]:
    return (60, "min") if seconds < _MINUTES_UP_TO else (3600, "h")


def _length(seconds: float) -> str:
    unit, name = _unit(seconds)
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / unit:,.1f} {name}"
