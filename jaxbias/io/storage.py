"""Files on a local disk or behind a URL. Network errors are retried, and a written file appears whole or not at all."""

import contextlib
import io
import os
import posixpath
import re
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from jaxbias.errors import InputError

RETRY_SECONDS = (0.5, 2.0, 8.0)

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+)://")
_EXTRAS = {"s3": "jaxbias[s3]", "gs": "jaxbias[gcs]", "gcs": "jaxbias[gcs]"}
_LASTING = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)
_BLOCK_BYTES = 8 << 20

Reply = TypeVar("Reply")


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def absolute(path: str, folder: str = "") -> str:
    """The one name that `path` has from any working directory. A relative path starts at `folder`."""
    if path.startswith("file://"):
        path = path.removeprefix("file://")
    if is_url(path):
        return path.rstrip("/")
    path = posixpath.expanduser(path)
    if is_url(folder) and not path.startswith("/"):
        protocol, _, rest = folder.partition("://")
        return f"{protocol}://{posixpath.normpath(f'{rest}/{path}')}"
    return posixpath.abspath(posixpath.join(folder, path))


def size(path: str) -> int | None:
    """The bytes in a file, or None for a folder. Raises FileNotFoundError."""
    if not is_url(path):
        return None if Path(path).is_dir() else Path(path).stat().st_size
    info = _retry(_filesystem(path).info, path)
    return None if info["type"] == "directory" else info["size"] or 0


def find(folder: str) -> list[str]:
    """The files at any depth under `folder`, relative to it and sorted. There are none if it does not exist."""
    if is_url(folder):
        filesystem = _filesystem(folder)
        found, start = _retry(filesystem.find, folder), filesystem._strip_protocol(folder).rstrip("/") + "/"
    else:
        found, start, seen = [], folder.rstrip("/") + "/", set()
        for parent, folders, files in os.walk(folder, onerror=_unless_missing, followlinks=True):
            seen.add(os.path.realpath(parent))
            folders[:] = sorted(name for name in folders if os.path.realpath(Path(parent, name)) not in seen)
            found += [posixpath.join(parent, name) for name in files]
    return sorted(path.removeprefix(start) for path in found if path.startswith(start) and not path.endswith("/"))


def open_file(path: str, block_bytes: int = _BLOCK_BYTES) -> BinaryIO:
    """A file to read and seek in. One behind a URL is fetched in blocks."""
    return io.BufferedReader(_RemoteFile(path), block_bytes) if is_url(path) else Path(path).open("rb")


def read(path: str) -> bytes:
    return _retry(_filesystem(path).cat_file, path) if is_url(path) else Path(path).read_bytes()


def exists(path: str) -> bool:
    return _retry(_filesystem(path).exists, path) if is_url(path) else Path(path).exists()


def write(path: str, chunks: Iterable[bytes]) -> None:
    """Replaces the file at `path`, and makes its folders. If this fails or is killed, what was there stays."""
    try:
        (_upload if is_url(path) else _replace)(path, chunks)
    except OSError as error:
        raise OSError(f"cannot write {path} ({reason(error)}); mend that and run the same command again") from error


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        _retry(_filesystem(path).rm_file, path) if is_url(path) else Path(path).unlink()


def reason(error: OSError) -> str:
    """The cause, without the number and the path that Python adds to it."""
    return error.strerror or ("No such file or directory" if isinstance(error, FileNotFoundError) else str(error))


def _replace(path: str, chunks: Iterable[bytes]) -> None:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".{uuid.uuid4().hex}.unfinished")
    try:
        with unfinished.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def _upload(path: str, chunks: Iterable[bytes]) -> None:
    with tempfile.NamedTemporaryFile() as file:  # an upload can be tried again only from its start
        file.writelines(chunks)
        file.flush()
        _retry(_filesystem(path).put_file, file.name, path)


class _RemoteFile(io.RawIOBase):
    """Asks for each block on its own, so that a dropped connection costs one block and not the recording."""

    def __init__(self, url: str) -> None:
        self.name, self._size, self._position = url, size(url) or 0, 0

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
        data = _retry(_filesystem(self.name).cat_file, self.name, start=self._position, end=end)
        if len(data) != end - self._position:
            raise OSError("the server gave another range of bytes than was asked for")
        buffer[: len(data)] = data
        self._position = end
        return len(data)


def _filesystem(url: str) -> Any:
    import fsspec  # slow to import, and local files do not need it

    protocol = url.partition("://")[0].lower()
    try:
        return fsspec.filesystem(protocol, use_listings_cache=False)  # other hosts write there too
    except (ImportError, ValueError) as error:
        remedy = f"pip install '{_EXTRAS[protocol]}'" if protocol in _EXTRAS else "check the address"
        raise InputError(f"cannot open {url} ({error}); {remedy}") from error


def _retry(request: Callable[..., Reply], *args: Any, **kwargs: Any) -> Reply:
    """Calls `request` until it works or the pauses run out. Whatever its library raises leaves as an OSError."""
    pauses = iter(RETRY_SECONDS)
    while True:
        try:
            return request(*args, **kwargs)
        except _LASTING:
            raise
        except Exception as error:  # the clients of the various stores share no base class
            if (pause := next(pauses, None)) is None:
                raise OSError(str(error) or type(error).__name__) from error
            time.sleep(pause)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
