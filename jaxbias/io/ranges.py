"""A file to read and seek in, made of a function that gives ranges of its bytes."""

import io
import os
from collections.abc import Callable
from typing import Any


class RangedFile(io.RawIOBase):
    """`fetch(start, end)` gives the bytes from `start` up to `end`. FFmpeg takes the suffix of `name` as a hint."""

    def __init__(self, size: int, fetch: Callable[[int, int], bytes], name: str = "") -> None:
        self.name, self._size, self._fetch, self._position = name, size, fetch, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        if end <= self._position:
            return 0
        data = self._fetch(self._position, end)
        if len(data) != end - self._position:
            raise OSError("another range of bytes came than was asked for")
        buffer[: len(data)] = data
        self._position = end
        return len(data)
