"""Splits a chained Ogg file into its links, which are whole recordings laid end to end.

FFmpeg refuses a link whose rate, channels or codec differ from the first's, and takes one link's clock for the file's.
"""

import itertools
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from jaxbias.io.ranges import RangedFile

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
    return [_part(file, start, end) for start, end in itertools.pairwise([*starts, file.seek(0, os.SEEK_END)])]


def _pages(file: BinaryIO) -> Iterator[tuple[int, bool]]:
    """Where each page begins, and whether it is the first of its stream."""
    for place in range(0, file.seek(0, os.SEEK_END), _BLOCK):
        file.seek(place)
        for page in _PAGE.finditer(file.read(_BLOCK + _PAGE_BYTES - 1)):
            yield place + page.start(), bool(page["first"])


def _part(file: BinaryIO, first: int, last: int) -> RangedFile:
    def fetch(start: int, end: int) -> bytes:
        file.seek(first + start)
        return file.read(end - start)

    return RangedFile(last - first, fetch)
