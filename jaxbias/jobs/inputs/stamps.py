"""What a recording's content is, which tells one that was replaced from one that was only copied, moved or touched."""

import collections
import concurrent.futures
import contextlib
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from jaxbias.errors import InputError
from jaxbias.io import storage

UNKNOWN = -1  # the size of a recording of which nothing was noted

_REQUESTS = 32
_WORTH_LISTING = 100  # so many files in one folder of a bucket are listed, instead of being asked for one by one

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


class Stamp(NamedTuple):
    """What a file was when it was read.

    Attributes:
        path: where it was, as `storage.redacted` gives it.
        size, version: as `storage.version` gives them. While they stay the same, the file is not opened again.
        digest: of all its bytes. A file behind a URL has none, as it would have to be downloaded for it.
    """

    path: str
    size: int = UNKNOWN
    version: str = ""
    digest: str = ""

    @property
    def content(self) -> str:
        """The same for equal recordings, wherever they lie."""
        return self.digest or self.outline

    @property
    def outline(self) -> str:
        """Stands in for a digest: the size, and a bucket's checksum or a file's date. A rename changes neither."""
        if storage.is_web(self.path) or self.size == UNKNOWN:  # two files of one server may have the same version
            return f"{self.path} {self.size} {self.version}"
        return f"{self.size} {self.version if storage.is_url(self.path) else self.version.partition('-')[0]}"

    def still_holds(self, now: "Stamp") -> bool:
        return self.size == UNKNOWN or self.content in (now.digest, now.outline)


def stamp_of(path: str) -> Stamp:
    stamp = Stamp(storage.redacted(path), *storage.version(path))
    if storage.is_url(path) or not stamp.size:  # a pipe has no size, and can be read only once
        return stamp
    with Path(path).open("rb") as file:
        return stamp._replace(digest=hashlib.file_digest(file, "sha256").hexdigest()[:24])


def glance(paths: Iterable[str]) -> dict[str, Stamp]:
    """Stamps without digests, for which no file is opened. Files that are out of reach are left out."""
    found, folders = {}, collections.defaultdict(list)
    for path in paths:
        if storage.is_url(path):
            folders[None if storage.is_web(path) else path.rpartition("/")[0]].append(path)
        else:  # threads would only slow these down
            with contextlib.suppress(OSError):
                found[path] = storage.version(path)
    crowded = [folder for folder, files in folders.items() if folder and len(files) >= _WORTH_LISTING]
    for folder, listed in ask(storage.versions, crowded).items():
        found |= {path: listed[name] for path in folders[folder] if (name := path.rpartition("/")[2]) in listed}
    found |= ask(storage.version, (path for files in folders.values() for path in files if path not in found))
    return {path: Stamp(storage.redacted(path), *version) for path, version in found.items()}


def ask(question: Callable[[Subject], Answer], subjects: Iterable[Subject]) -> dict[Subject, Answer]:
    """The answer for each subject, many at a time. Those whose file cannot be read are left out."""

    def answer(some: list[Subject]) -> dict[Subject, Answer]:
        answers = {}
        for subject in some:
            with contextlib.suppress(OSError, InputError):
                answers[subject] = question(subject)
        return answers

    listed = list(subjects)
    with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
        pieces = pool.map(answer, (listed[start::_REQUESTS] for start in range(min(_REQUESTS, len(listed)))))
        return {subject: found for piece in pieces for subject, found in piece.items()}
