"""Tells a recording that was replaced from one that was only copied, moved or touched."""

import collections
import concurrent.futures
import contextlib
import hashlib
import os
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

from jaxbias.errors import InputError
from jaxbias.io import storage

WHOLE = 4096  # blocks, so a file of up to 256 MB is read whole and a larger one is sampled evenly
GLANCE = 3

_BLOCK_BYTES = 1 << 16
_REQUESTS = 32
_WORTH_LISTING = 100  # so many files in one folder of a bucket are listed, instead of being asked for one by one

Answer = TypeVar("Answer")


class Stamp(NamedTuple):
    """What a file was when it was read.

    Attributes:
        size, version: as `storage.version` gives them. While they stay the same, the file is not opened.
        blocks: the most that `digest` covers.
        digest: of the content. A file behind a URL has none, as its version does not change with a mere copy.
    """

    size: int
    version: str
    blocks: int = 0
    digest: str = ""


def stamp_of(path: str, blocks: int = WHOLE) -> Stamp:
    size, version = storage.version(path)
    if storage.is_url(path) or not size:  # a pipe has no size, and can be read only once
        return Stamp(size, version)
    summed, step = hashlib.sha256(), max(_BLOCK_BYTES, -(-(size - _BLOCK_BYTES) // (blocks - 1)))
    with storage.open_file(path) as file:
        for start in range(0, size, step):
            summed.update(os.pread(file.fileno(), _BLOCK_BYTES, start))
    return Stamp(size, version, blocks, summed.hexdigest()[:24])


def same_content(first: Stamp, second: Stamp) -> bool:
    return first.size == second.size and (first.digest or first.version) == (second.digest or second.version)


def changed(stamps: Collection[tuple[str, Stamp]]) -> dict[tuple[str, Stamp], Stamp]:
    """Today's stamp for each file whose size or version has changed. One that is out of reach has not."""
    now = _versions({path for path, _ in stamps})
    touched = [(path, stamp) for path, stamp in stamps if now.get(path, stamp[:2]) != stamp[:2]]
    return ask(lambda pair: stamp_of(pair[0], pair[1].blocks or WHOLE), touched)


def ask(question: Callable[..., Answer], subjects: Iterable) -> dict:
    """The answer for each subject, many at a time. Those whose file cannot be read are left out."""

    def answer(some: list) -> dict:
        answers = {}
        for subject in some:
            with contextlib.suppress(OSError, InputError):
                answers[subject] = question(subject)
        return answers

    listed = list(subjects)
    with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
        pieces = pool.map(answer, (listed[start::_REQUESTS] for start in range(min(_REQUESTS, len(listed)))))
        return {subject: found for piece in pieces for subject, found in piece.items()}


def _versions(paths: Iterable[str]) -> dict[str, tuple[int, str]]:
    found, folders = {}, collections.defaultdict(list)
    for path in paths:
        if storage.is_url(path):
            folders[None if storage.is_web(path) else path.rpartition("/")[0]].append(path)
        else:  # threads would only slow these down
            with contextlib.suppress(OSError):
                found[path] = storage.version(path)
    crowded = [folder for folder, files in folders.items() if folder and len(files) >= _WORTH_LISTING]
    for folder, listed in ask(storage.versions, crowded).items():
        found |= {f"{folder}/{name}": version for name, version in listed.items()}
    return found | ask(storage.version, (path for files in folders.values() for path in files if path not in found))
