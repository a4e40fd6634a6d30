"""Files on a local disk or behind a URL. Network errors are retried, and a written file appears whole or not at all."""

import contextlib
import functools
import hashlib
import io
import os
import posixpath
import re
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

from jaxbias.errors import InputError
from jaxbias.io import web
from jaxbias.io.formats import FORMATS
from jaxbias.io.ranges import RangedFile

RETRY_SECONDS = (0.5, 2.0, 8.0)  # on average, so that the hosts of a job do not all ask again at once

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+)://")
_WEB = re.compile(r"(https?://)(?:[^/?#]*@)?([^?#]*)", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_HIDDEN = re.compile(r"hidden=[0-9a-f]{16}")
# The parameters with which S3, CloudFront, Google, Azure, Akamai and others sign an address, or limit its life.
_SIGNING = re.compile(
    r"(?<![^&])(?:x-(?:amz|goog|oss)-[\w-]*|\w*(?:sig|signature|hmac|token|jwt|expires)_*|exp|policy|hdn\w+"
    r"|key-pair-id|\w*access(?:key)?id|s(?:[eprstv]|pr|rt|ip|k[estv]|k[ot]id))=[^&]*&?",
    re.IGNORECASE,
)
_EXTRAS = {"s3": "jaxbias[s3]", "gs": "jaxbias[gcs]", "gcs": "jaxbias[gcs]"}
_LASTING = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError, web.Refused)
_BLOCK_BYTES = 8 << 20
_TYPES = FORMATS | {"csv": "text/csv", "jsonl": "text/plain"}
_TYPE_KEYWORDS = {"s3": "ContentType", "s3a": "ContentType", "gs": "content_type", "gcs": "content_type"}  # by store

Reply = TypeVar("Reply")


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def is_web(path: str) -> bool:
    return bool(_WEB.match(path))


def bare(path: str) -> str:
    """`path` without a web address's login, query and fragment. They may be secret, and are no part of its name."""
    return found[1] + found[2] if (found := _WEB.match(path)) else path


def redacted(path: str) -> str:
    """`path` as it may be stored. Only a web address changes."""
    return redact_address(path) if is_web(path) else path


def redact_address(address: str) -> str:
    """A web address, perhaps a relative one, without its login and fragment, and with a digest in place of its query.

    Any parameter may be a secret, and any may name the file. The digest keeps two files apart and shows neither. It
    leaves out the well-known signatures, so that a file keeps its name when it is signed again.
    """
    start, _, query = address.partition("#")[0].partition("?")
    if (query := _SIGNING.sub("", query).strip("&")) and not _HIDDEN.fullmatch(query):
        query = f"hidden={hashlib.sha256(query.encode(errors='surrogatepass')).hexdigest()[:16]}"
    return _LOGIN.sub("", start, count=1) + (query and f"?{query}")


def absolute(path: str, folder: str = "") -> str:
    """The one name that `path` has from any working directory. A relative path starts at `folder`."""
    if path.startswith("file://"):
        path = path.removeprefix("file://")
    if is_url(path):
        return path if is_web(path) else path.rstrip("/")
    path = posixpath.expanduser(path)
    if is_url(folder) and not path.startswith("/"):
        protocol, _, rest = folder.partition("://")
        return f"{protocol}://{posixpath.normpath(f'{rest}/{path}')}"
    return posixpath.abspath(posixpath.join(folder, path))


def size(path: str) -> int | None:
    """The bytes in a file, or None for a folder. Raises FileNotFoundError."""
    if not is_url(path):
        return None if Path(path).is_dir() else Path(path).stat().st_size
    if is_web(path):
        return _retry(web.describe, path).size
    info = _retry(_filesystem(path).info, path)
    return None if info["type"] == "directory" else info["size"] or 0


def version(path: str) -> tuple[int, str]:
    """A file's size, and a text that changes whenever it is written, as far as its store tells."""
    if not is_url(path):
        status = os.stat(path)  # noqa: PTH116 (a job asks this of a million files)
        return status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}"
    if is_web(path):
        return _retry(web.describe, path)[:2]
    return _version(_retry(_filesystem(path).info, path))


def versions(folder: str) -> dict[str, tuple[int, str]]:
    """The `version` of each file that lies directly in `folder`, by its name. There are none if it does not exist."""
    found: dict[str, tuple[int, str]] = {}
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if is_url(folder):
            listed = _retry(_filesystem(folder).ls, folder, detail=True)
            return {posixpath.basename(info["name"]): _version(info) for info in listed if info["type"] == "file"}
        for path in Path(folder).iterdir():
            with contextlib.suppress(FileNotFoundError):  # others write and remove files meanwhile
                found |= {path.name: version(str(path))} if path.is_file() else {}
    return found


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
    """A file to read and seek in. One behind a URL is fetched in blocks, or whole if its server gives no less."""
    if not is_url(path):
        return Path(path).open("rb")
    if not is_web(path):
        length, fetch = size(path) or 0, functools.partial(_filesystem(path).cat_file, path)
    elif (resource := _retry(web.describe, path)).has_ranges:
        length, fetch = resource.size, functools.partial(web.read_range, path)
    else:
        return cast(BinaryIO, _retry(web.download, path))
    # Each block is a request of its own, so a dropped connection costs one block and not the recording.
    remote = RangedFile(length, lambda start, end: _retry(fetch, start=start, end=end), bare(path))
    return io.BufferedReader(remote, block_bytes)


def read(path: str) -> bytes:
    if is_web(path):
        with _retry(web.download, path) as file:
            return file.read()
    return _retry(_filesystem(path).cat_file, path) if is_url(path) else Path(path).read_bytes()


def exists(path: str) -> bool:
    if is_web(path):
        with contextlib.suppress(FileNotFoundError):
            return size(path) is not None
        return False
    return _retry(_filesystem(path).exists, path) if is_url(path) else Path(path).exists()


def write(path: str, chunks: Iterable[bytes], mode: int | None = None) -> None:
    """Replaces the file at `path`, and makes its folders. If this fails or is killed, what was there stays.

    A local file keeps its permissions and its group. `mode` has the permissions for a new one.
    """
    with writing(path):
        _upload(path, chunks) if is_url(path) else _replace(path, chunks, mode)


def mode_of(path: str) -> int | None:
    """The permissions of a local file, if there is one."""
    return None if is_url(path) or not Path(path).exists() else stat.S_IMODE(Path(path).stat().st_mode)


def remove(path: str) -> None:
    with writing(path), contextlib.suppress(FileNotFoundError):
        _retry(_filesystem(path).rm_file, path) if is_url(path) else Path(path).unlink()


class WriteError(OSError):
    """A failure to write, whose message names the file."""


@contextlib.contextmanager
def writing(name: str) -> Iterator[None]:
    """Gives a failure the `name` of what was being written. The system names no file for a full disk."""
    try:
        yield
    except (WriteError, BrokenPipeError):
        raise
    except OSError as error:
        raise WriteError(f"cannot write {name} ({reason(error)}); mend that and run the same command again") from error


def reason(error: OSError) -> str:
    """The cause, without the number and the path that Python adds to it."""
    return error.strerror or ("No such file or directory" if isinstance(error, FileNotFoundError) else str(error))


def _replace(path: str, chunks: Iterable[bytes], mode: int | None) -> None:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".{uuid.uuid4().hex}.unfinished")
    try:
        with unfinished.open("wb") as file:
            if target.exists():
                mode = mode_of(path)
                with contextlib.suppress(OSError):  # only a member may give a file to a group
                    os.fchown(file.fileno(), -1, target.stat().st_gid)
            if mode is not None:
                with contextlib.suppress(OSError):  # some file systems have no permissions
                    os.fchmod(file.fileno(), mode)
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
        keyword, kind = _TYPE_KEYWORDS.get(_protocol(path)), _TYPES.get(path.rpartition(".")[2])
        typed = {keyword: f"{kind}; charset=utf-8"} if keyword and kind else {}
        _retry(_filesystem(path).put_file, file.name, path, **typed)


def _version(info: dict[str, Any]) -> tuple[int, str]:
    """Digests of the content come first, since they stay the same when a file is uploaded again."""
    marks = (info.get(name) for name in ("ETag", "crc32c", "etag", "mtime", "last_modified", "created"))
    return info["size"] or 0, str(next(filter(None, marks), ""))


def _protocol(url: str) -> str:
    return url.partition("://")[0].lower()


def _filesystem(url: str) -> Any:
    import fsspec  # slow to import, and local files do not need it

    if is_web(url):
        raise InputError(f"{bare(url)} can only be read; write to a disk or a bucket")
    protocol = _protocol(url)
    try:
        return fsspec.filesystem(protocol, use_listings_cache=False)  # other hosts write there too
    except (ImportError, ValueError) as error:
        remedy = f"pip install '{_EXTRAS[protocol]}'" if protocol in _EXTRAS else "check the address"
        raise InputError(f"cannot open {url} ({error}); {remedy}") from error


def _retry(request: Callable[..., Reply], *args: Any, **kwargs: Any) -> Reply:
    """Calls `request` until it works or the pauses run out. Whatever its library raises leaves as an OSError."""
    import tenacity

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Exception) & tenacity.retry_if_not_exception_type(_LASTING),
        wait=tenacity.wait_chain(*(tenacity.wait_random(pause / 2, 3 * pause / 2) for pause in RETRY_SECONDS)),
        stop=tenacity.stop_after_attempt(len(RETRY_SECONDS) + 1),
    )
    try:
        return retrying(request, *args, **kwargs)
    except tenacity.RetryError as failure:  # the clients of the various stores share no base class
        error = failure.last_attempt.exception()
        raise OSError((reason(error) if isinstance(error, OSError) else str(error)) or type(error).__name__) from error


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
