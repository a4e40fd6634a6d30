"""Reads the head of a binary file without trusting the lengths in it."""

import io
import struct
from typing import Any, BinaryIO

from jaxbias.errors import TokenizerError

_MAX_BYTES = 100_000_000  # weights follow the vocabulary, so the file's size alone bounds little


class ByteCursor:
    """A place in a little-endian file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._left = file.seek(0, io.SEEK_END)
        self._taken = file.seek(0)

    def expect(self, size: int, what: str) -> None:
        """Refuses the file unless `size` more bytes are there to read."""
        if size > self._left:
            raise TokenizerError(f"it is cut short in {what}, after byte {self._taken}; download it again")
        if size < 0 or self._taken + size > _MAX_BYTES:
            raise TokenizerError(f"it claims {size} bytes for {what}, so it is damaged; download it again")

    def take(self, size: int, what: str) -> bytes:
        self.expect(size, what)
        self._left -= size
        self._taken += size
        return self._file.read(size)

    def number(self, code: str, what: str) -> Any:
        """One number of the `struct` type `code`."""
        return struct.unpack(f"<{code}", self.take(struct.calcsize(code), what))[0]

    def strings(self, count: int, length_code: str, what: str) -> list[bytes]:
        """`count` strings, each preceded by its length as a `length_code`."""
        self.expect(count * struct.calcsize(length_code), what)
        return [self.take(self.number(length_code, what), what) for _ in range(count)]
