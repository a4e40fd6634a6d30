"""Gathers clips of like length into batches of a few shapes."""

import collections
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

_READY_BATCHES = 2  # with so many full batches waiting, readers pause
_STALE_SECONDS = 30.0  # a clip of a rare length waits no longer for its like

Clip = TypeVar("Clip")


class Batch(NamedTuple, Generic[Clip]):
    clips: list[Clip]
    rows: int  # with the empty ones that pad it


class Batcher(Generic[Clip]):
    """A bounded queue that takes clips one by one and gives them in batches, from and to any thread.

    Args:
        capacity: the most clips of a padded length that one device takes at once.
        devices: how many share each batch.
    """

    def __init__(self, capacity: Callable[[int], int], devices: int = 1) -> None:
        self._capacity, self._devices = capacity, devices
        self._buckets: dict[int, collections.deque[tuple[float, Clip]]] = collections.defaultdict(collections.deque)
        self._changed = threading.Condition()
        self._sizes: set[int] = set()
        self._closed = False

    def put(self, clip: Clip, length: int, *, wait: bool = True) -> None:
        """Adds a clip that pads to `length`. A thread that also takes batches must not `wait` for room."""
        with self._changed:
            while wait and not self._closed and sum(map(self._full_batches, self._buckets)) >= _READY_BATCHES:
                self._changed.wait()
            self._buckets[length].append((time.monotonic(), clip))
            if self._full_batches(length):
                self._changed.notify_all()

    def close(self) -> None:
        """Says that the readers are done: nothing waits any more."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def take(self) -> Batch[Clip] | None:
        """Waits for the next batch, which shorter clips fill up. None once the queue is closed and empty."""
        with self._changed:
            while (length := self._due()) is None:
                if self._closed:
                    return None
                self._changed.wait(1.0)
            clips: list[Clip] = []
            capacity = self._capacity(length)
            for shorter in sorted((other for other in self._buckets if other <= length), reverse=True):
                while self._buckets[shorter] and len(clips) < capacity * self._devices:
                    clips.append(self._buckets[shorter].popleft()[1])
            self._changed.notify_all()
            return Batch(clips, self._rows_for(-(-len(clips) // self._devices), capacity) * self._devices)

    def _rows_for(self, count: int, capacity: int) -> int:
        """A size of batch that has been used before, if one fits: padding costs less than compiling."""
        used = [size for size in self._sizes if count <= size <= capacity]
        self._sizes.add(size := min(used, default=min(1 << (count - 1).bit_length(), capacity)))
        return size

    def _due(self) -> int | None:
        """The length of the bucket to take from, if any."""
        since = {length: clips[0][0] for length, clips in self._buckets.items() if clips}
        if self._closed:
            return max(since, default=None)
        stale = time.monotonic() - _STALE_SECONDS
        due = (length for length in since if self._full_batches(length) or since[length] < stale)
        return min(due, key=since.__getitem__, default=None)

    def _full_batches(self, length: int) -> int:
        return len(self._buckets[length]) // (self._capacity(length) * self._devices)
