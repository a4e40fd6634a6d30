"""Splits a chained Ogg file into its links, which are whole recordings laid end to end.

FFmpeg refuses a link whose rate, channels or codec differ from the first's, and takes one link's clock for the file's.
"""

import io
import itertools
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

_PAGE = re.compile(rb"OggS\0(?:(?P<first>\x02\0{8})|.{9})", re.DOTALL)  # the first of a stream has a flag, and no time
_PAGE_BYTES = 14  # of that pattern
_BLOCK = 2**20


def links_of(file: BinaryIO) -> list[Any]:
    """Each link as a file of its own. Anything but a chained Ogg is its own only link."""
    file.seek(0)
    if file.read(4) != b"OggS":
        return [file]
    # A link opens with the first pages of all its streams, such as picture and sound.
    runs = itertools.groupby(_pages(file), key=lambda page: page[1])
    starts = [next(run)[0] for are_first, run in runs if are_first]
    if len(starts) < 2:
        return [file]
    return [_Part(file, start, end) for start, end in itertools.pairwise([*starts, file.seek(0, os.SEEK_END)])]


def _pages(file: BinaryIO) -> Iterator[tuple[int, bool]]:
    """Where each page begins, and whether it is the first of its stream."""
    for place in range(0, file.seek(0, os.SEEK_END), _BLOCK):
        file.seek(place)
        for page in _PAGE.finditer(file.read(_BLOCK + _PAGE_BYTES - 1)):
            yield place + page.start(), bool(page["first"])


class _Part(io.RawIOBase):
    """The bytes [start, end) of a file."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._start, self._size, self._place = file, start, end - start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._place, os.SEEK_END: self._size}[whence]
        return self._place

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._place)
        data = self._file.read(max(min(len(buffer), self._size - self._place), 0))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)
