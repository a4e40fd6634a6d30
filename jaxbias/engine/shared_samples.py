"""Memory that a reader shares with its parent, so that audio need not pass through a pipe."""

import collections
import mmap
import os
import resource
import tempfile
import weakref
from multiprocessing import reduction
from typing import Any, NamedTuple

import numpy as np

from jaxbias.audio.reading import Samples

_BYTES = 1 << 32  # of addresses; only the pages that are written take memory
_STEP = 1 << 16  # samples; places come in multiples of this, so that a free one soon fits again


class Place(NamedTuple):
    first: int
    length: int


class SharedSamples:
    """An unnamed file that both processes map, and that vanishes with them.

    The reader `put`s samples there. The parent `take`s them, and tells the reader which places are `unused` again.
    """

    def __init__(self, inherited: Any = None) -> None:
        if inherited:
            self._file: Any = os.fdopen(inherited.detach(), "rb+")
        else:
            in_memory = hasattr(os, "memfd_create")
            self._file = os.fdopen(os.memfd_create("audio"), "rb+") if in_memory else tempfile.TemporaryFile()  # noqa: SIM115
            limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
            self._file.truncate(_BYTES if limit == resource.RLIM_INFINITY else min(_BYTES, limit))
        self._memory = mmap.mmap(self._file.fileno(), 0)
        self._end = 0
        self._free: dict[int, list[int]] = collections.defaultdict(list)  # first samples, by the size of the place
        self._unused: collections.deque[Place] = collections.deque()
        weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple:
        return SharedSamples, (reduction.DupFd(self._file.fileno()),)

    def put(self, samples: Samples) -> Place | Samples:
        """Where the samples now lie; or they themselves, if there is no room."""
        size = _size(len(samples))
        if not self._free[size]:
            if (self._end + size) * samples.itemsize > len(self._memory):
                return samples
            self._free[size].append(self._end)
            self._end += size
        place = Place(self._free[size].pop(), len(samples))
        self._view(place)[:] = samples
        return place

    def take(self, place: Place | Samples) -> Samples:
        """The samples, with no copy. Their place is unused once nothing refers to them."""
        if not isinstance(place, Place):
            return place
        weakref.finalize(samples := self._view(place), self._unused.append, place)
        return samples

    def unused(self) -> list[Place]:
        return [self._unused.popleft() for _ in range(len(self._unused))]

    def free(self, places: list[Place]) -> None:
        for first, length in places:
            self._free[_size(length)].append(first)

    def _view(self, place: Place) -> Samples:
        return np.frombuffer(self._memory, np.float32, place.length, 4 * place.first)


def _size(length: int) -> int:
    return (length // _STEP + 1) * _STEP
