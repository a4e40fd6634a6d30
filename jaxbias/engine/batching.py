"""Gathers clips into batches of a few shapes, by their lengths and their deadlines."""

import collections
import heapq
import itertools
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from jaxbias.models.padding import doubled

_READY_BATCHES = 2  # with so many full batches waiting, there is no room
_BRIEF = 1.0  # A clip with less patience than so many seconds has someone waiting for it.
_WINDOW = 480_000  # samples
_OVERHEAD = 0.02  # Any batch costs this share of a full one of whole windows, besides its rows.
_STRETCH = 1.25  # An awaited clip does not wait for clips that are much longer than itself.
_NEARLY = 0.95  # A larger batch wins if it is this close to the most efficient, so a recording's windows stay together.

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
        packs: whether the model spends nothing on a batch's padding.
    """

    def __init__(self, capacity: Callable[[int], int], devices: int = 1, packs: bool = False) -> None:
        self._capacity, self._devices, self._packs = capacity, devices, packs
        self._buckets: dict[int, list[_Waiting[Clip]]] = collections.defaultdict(list)  # heaps, by deadline
        self._order, self._changed = itertools.count(), threading.Condition()
        self._sizes: set[int] = set()
        self._hurried = self._closed = False

    def put(self, clip: Clip, length: int, patience: float) -> None:
        """Adds a clip that pads to `length` samples, and may wait `patience` seconds for a full batch of its like."""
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
        """The first clip of `length`, with others. While patient clips wait, batches are as full as they can be."""
        is_awaited = all(bucket[0].is_awaited for bucket in self._buckets.values() if bucket)
        lengths = self._thriftiest(length) if is_awaited else self._filling(length, length)
        clips = [heapq.heappop(self._buckets[each]).clip for each in lengths]
        rows = self._tight_rows(len(clips), max(lengths))
        # A job has few partial batches, so it pads them to a size that is compiled. A server has too many for that.
        if not is_awaited:
            most = self._capacity(length) * self._devices
            self._sizes.add(rows := min((size for size in self._sizes if len(clips) <= size <= most), default=rows))
        self._changed.notify_all()
        return Batch(clips, rows)

    def _filling(self, first: int, longest: int) -> list[int]:
        """The lengths of a batch's clips: one of length `first`, and then others from `longest` downwards."""
        lengths = sorted((length for length in self._buckets if length <= longest), reverse=True)
        others = (length for length in lengths for _ in range(len(self._buckets[length]) - (length == first)))
        return [first, *itertools.islice(others, self._capacity(longest) * self._devices - 1)]

    def _thriftiest(self, first: int) -> list[int]:
        """The largest batch among those with the least padding. Clips that are left out wait for the next."""
        overhead = _OVERHEAD * _WINDOW * self._capacity(_WINDOW) * self._devices
        reach = _STRETCH * first + overhead
        shares = {}  # of the work that is not waste, by the longest clip and the number of clips
        for longest in (length for length, bucket in self._buckets.items() if bucket and first <= length <= reach):
            for count, useful in enumerate(itertools.accumulate(self._filling(first, longest)), 1):
                work = useful if self._packs else self._tight_rows(count, longest) * longest
                shares[longest, count] = useful / (work + overhead)
        enough = _NEARLY * max(shares.values())
        longest, count = max((key for key in shares if shares[key] >= enough), key=lambda key: (key[1], shares[key]))
        return self._filling(first, longest)[:count]

    def _tight_rows(self, count: int, length: int) -> int:
        """A power of two on each device."""
        return min(doubled(self._devices, count), self._capacity(length) * self._devices)

    def _full_batches(self, length: int) -> int:
        return len(self._buckets[length]) // (self._capacity(length) * self._devices)
