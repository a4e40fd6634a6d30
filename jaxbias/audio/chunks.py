"""Checks the sizes in the headers of a WAV, AIFF, AVI or MP4 against the file, which FFmpeg does not do."""

import os
import re
from typing import BinaryIO, Literal

_LAYOUTS: dict[bytes, tuple[bytes, Literal["little", "big"]]] = {
    b"RIFF": (b"data", "little"),
    b"FORM": (b"SSND", "big"),
}
_UNKNOWN_SIZE = 0x7FFF0000  # programs that write to a pipe give a size of at least this
_MOST_CHUNKS = 100  # before the samples
_PADDING = 4096  # bytes that some programs leave after the last chunk
_CHUNK = re.compile(rb"(?!RIFF|FORM|data)[A-Za-z_][\w ]{3}(....)", re.DOTALL)
_TAGS = (b"ID3", b"TAG", b"APETAGEX")  # which some programs append as they would to an MP3


def surplus_bytes(file: BinaryIO) -> int:
    """How many more bytes of samples `file` has than its header says; negative if it has fewer.

    A recorder that loses power leaves the header as it last wrote it. Other kinds of file give 0.
    """
    file.seek(0)
    head = file.read(12)
    if head[:4] + head[8:] == b"RIFFAVI " and (size := int.from_bytes(head[4:8], "little")) < _UNKNOWN_SIZE:
        return min(file.seek(0, os.SEEK_END) - 8 - size, 0)
    if head[:4] not in _LAYOUTS or head[8:] not in (b"WAVE", b"AIFF", b"AIFC"):
        return 0
    samples, order = _LAYOUTS[head[:4]]
    for _ in range(_MOST_CHUNKS):
        chunk = file.read(8)
        size = int.from_bytes(chunk[4:], order)
        if len(chunk) < 8 or chunk[:4] == samples:
            break
        file.seek(size + size % 2, os.SEEK_CUR)
    if chunk[:4] != samples or size == 0:  # FFmpeg reads to the end if the size is 0
        return 0
    end = file.tell() + size
    surplus = file.seek(0, os.SEEK_END) - end
    if surplus <= _PADDING:
        return min(surplus, 0) if size < _UNKNOWN_SIZE else 0
    file.seek(end)
    following = file.read(9)
    for start in {0, size % 2}:  # not every program pads an odd size
        found = _CHUNK.match(following, start)
        if following.startswith(_TAGS, start) or (found and int.from_bytes(found[1], order) <= surplus):
            return 0
    return surplus


def has_whole_boxes(file: BinaryIO) -> bool:
    """Whether an MP4 ends just where its last box says. The file's position is kept."""
    position, length, end = file.tell(), file.seek(0, os.SEEK_END), 0
    while end < length:
        file.seek(end)
        head = file.read(16)
        size = int.from_bytes(head[:4], "big")
        if (size := int.from_bytes(head[8:], "big") if size == 1 else size) < 8:
            break
        end += size
    file.seek(position)
    return end == length
