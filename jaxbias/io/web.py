"""Reads over HTTP. An address is sent exactly as it was given, since a signature may cover every character of it."""

import base64
import contextlib
import http.client
import re
import shutil
import string
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import IO, NamedTuple

_TIMEOUT_SECONDS = 60.0
_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_PASSING = (408, 429)  # besides these, only the server's own errors are worth another try


class Refused(OSError):
    """An answer that asking again would not change."""


class Resource(NamedTuple):
    """What a server tells of a file.

    Attributes:
        size: in bytes, or 0 if the server does not say.
        version: changes when the file does. It is empty if the server does not say.
        has_ranges: whether parts of it can be asked for.
    """

    size: int
    version: str
    has_ranges: bool


def describe(url: str) -> Resource:
    """Asks for the first byte. A URL that is signed for GET would refuse HEAD."""
    with _get(url, 0, 1) as reply:
        version = reply.headers["ETag"] or reply.headers["Last-Modified"] or ""
        if reply.status == 206 and (found := _RANGE.fullmatch(reply.headers["Content-Range"] or "")):
            return Resource(int(found[2]), version, has_ranges=True)
        return Resource(reply.length or 0 if reply.status == 200 else 0, version, has_ranges=False)


def read_range(url: str, start: int, end: int) -> bytes:
    with _get(url, start, end) as reply:
        found = _RANGE.fullmatch(reply.headers["Content-Range"] or "")
        if not found or int(found[1]) != start:
            raise OSError("the server gave another range of bytes than was asked for")
        return reply.read()


def download(url: str) -> IO[bytes]:
    """The whole file, in a temporary one."""
    with contextlib.ExitStack() as on_failure, _get(url) as reply:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(reply, file)
        if reply.length:
            raise OSError(f"the connection closed {reply.length:,} bytes before the end")
        file.seek(0)
        on_failure.pop_all()
        return file


@contextlib.contextmanager
def _get(url: str, start: int = 0, end: int | None = None) -> Iterator[http.client.HTTPResponse]:
    try:
        reply = urllib.request.build_opener().open(_request(url, start, end), timeout=_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        reply = error
        if error.code != 416:  # an empty file has no first byte
            error.close()
            kind = OSError if error.code >= 500 or error.code in _PASSING else Refused
            kind = FileNotFoundError if error.code in (404, 410) else kind
            raise kind(None, f"the server answered {error.code} {error.reason}") from None
    except urllib.error.URLError as error:
        raise OSError(getattr(error.reason, "strerror", None) or str(error.reason)) from None
    except (ValueError, http.client.InvalidURL) as error:
        raise Refused(f"it is not a valid address: {error}") from None
    with reply:
        yield reply


def _request(url: str, start: int, end: int | None) -> urllib.request.Request:
    scheme, authority, rest = re.split(r"://([^/?#]*)", url, maxsplit=1)
    login, _, host = authority.rpartition("@")
    # Only what cannot be sent at all is escaped: spaces, and letters outside ASCII.
    request = urllib.request.Request(f"{scheme}://{host}{urllib.parse.quote(rest, safe=string.punctuation)}")
    request.add_header("User-Agent", "jaxbias")
    if end is not None:
        request.add_header("Range", f"bytes={start}-{end - 1}")
    if login:
        secret = base64.b64encode(urllib.parse.unquote_to_bytes(login if ":" in login else f"{login}:"))
        request.add_unredirected_header("Authorization", f"Basic {secret.decode()}")
    return request
