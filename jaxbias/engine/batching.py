"""Gathers clips into batches of a few shapes, by their lengths and their deadlines."""

import collections
import heapq
import itertools
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

_READY_BATCHES = 2  # with so many full batches waiting, there is no room
_BRIEF = 1.0  # A clip with less patience than so many seconds has someone waiting for it.
_STRETCH = 1.25  # Such a clip shares a batch with others that are up to so many times as long.

Clip = TypeVar("Clip")


class Batch(NamedTuple, Generic[Clip]):
    clips: list[Clip]
    rows: int  # with the empty ones that pad it


class _Waiting(NamedTuple, Generic[Clip]):
    deadline: float
    number: int
    is_awaited: bool
    clip: Clip


class Batcher(Generic[Clip]):
    """A queue that takes clips one by one and gives them in batches, from and to any thread.

    Args:
        capacity: the most clips of a padded length that one device takes at once.
        devices: how many share each batch.
    """

    def __init__(self, capacity: Callable[[int], int], devices: int = 1) -> None:
        self._capacity, self._devices = capacity, devices
        self._buckets: dict[int, list[_Waiting[Clip]]] = collections.defaultdict(list)  # heaps, by deadline
        self._order, self._changed = itertools.count(), threading.Condition()
        self._sizes: set[int] = set()
        self._hurried = self._closed = False

    def put(self, clip: Clip, length: int, patience: float) -> None:
        """Adds a clip that pads to `length`, and that may wait `patience` seconds for a full batch of its like."""
        with self._changed:
            entry = _Waiting(time.monotonic() + patience, next(self._order), patience < _BRIEF, clip)
            heapq.heappush(bucket := self._buckets[length], entry)
            if bucket[0] is entry or self._full_batches(length):
                self._changed.notify_all()

    def wait_for_room(self) -> None:
        with self._changed:
            while not self._closed and sum(map(self._full_batches, self._buckets)) >= _READY_BATCHES:
                self._changed.wait()

    def hurry(self) -> None:
        """Says that few clips are still to come, so that none waits for others any more."""
        with self._changed:
            self._hurried = True
            self._changed.notify_all()

    def close(self) -> list[Clip]:
        """Ends all waiting, and returns the clips that were never taken."""
        with self._changed:
            left = [clip for bucket in self._buckets.values() for *_, clip in bucket]
            self._closed = True
            self._buckets.clear()
            self._changed.notify_all()
            return left

    def take(self) -> Batch[Clip] | None:
        """Waits for the next batch, which clips of other lengths fill up. None once the queue is closed."""
        with self._changed:
            while not self._closed:
                deadlines = {length: bucket[0].deadline for length, bucket in self._buckets.items() if bucket}
                now = time.monotonic()
                if self._hurried and deadlines:
                    return self._batch(max(deadlines))
                if due := [length for length in deadlines if deadlines[length] <= now or self._full_batches(length)]:
                    return self._batch(min(due, key=deadlines.__getitem__))
                self._changed.wait(min(deadlines.values()) - now if deadlines else None)
            return None

    def _batch(self, length: int) -> Batch[Clip]:
        """Clips of `length`, and then those nearest to it."""
        clips: list[Clip] = []
        capacity, is_awaited = self._capacity(length), self._buckets[length][0].is_awaited
        longest = length * _STRETCH if is_awaited else length
        fitting = [other for other in self._buckets if other <= longest and self._capacity(other) >= capacity]
        for other in sorted(fitting, key=lambda other: abs(other - length)):
            while self._buckets[other] and len(clips) < capacity * self._devices:
                clips.append(heapq.heappop(self._buckets[other]).clip)
        self._changed.notify_all()
        return Batch(clips, self._rows_for(-(-len(clips) // self._devices), capacity, is_awaited) * self._devices)

    def _rows_for(self, count: int, capacity: int, is_awaited: bool) -> int:
        """A job pads its odd batch to a size that it has compiled. A server would pay for that padding all day."""
        used = [] if is_awaited else [size for size in self._sizes if count <= size <= capacity]
        self._sizes.add(size := min(used, default=min(1 << (count - 1).bit_length(), capacity)))
        return size

    def _full_batches(self, length: int) -> int:
        return len(self._buckets[length]) // (self._capacity(length) * self._devices)
