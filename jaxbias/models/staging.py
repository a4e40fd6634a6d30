"""The memory in which clips are laid out for a device. Fresh pages would cost the host more than the copy itself."""

import collections
import contextlib
import mmap
import weakref
from collections.abc import Sequence

import numpy as np

from jaxbias.models.tensors import pages


class Staging:
    """Lends its blocks to any thread. One comes back once nothing refers to it, not even a transfer under way."""

    def __init__(self) -> None:
        self._free: collections.deque[mmap.mmap] = collections.deque()

    def padded(self, clips: Sequence[np.ndarray], length: int) -> np.ndarray:
        """float32[B, length]: the clips, each followed by zeros."""
        block = self._block(4 * len(clips) * length)
        samples = np.ndarray((len(clips), length), np.float32, block)
        weakref.finalize(samples, self._free.append, block)
        for row, clip in enumerate(clips):
            samples[row, : len(clip)], samples[row, len(clip) :] = clip, 0
        return samples

    def _block(self, size: int) -> mmap.mmap:
        with contextlib.suppress(IndexError):
            if len(block := self._free.pop()) >= size:
                return block
        return pages(1 << size.bit_length())  # only those that are written take memory
