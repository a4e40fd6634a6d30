"""A job's state, as it is stored: a plan, and parts that are written once and never changed.

Both are JSON lines, whose first is a header with the format's version. docs/clusters.md describes them.
"""

import concurrent.futures
import hashlib
import json
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.results import Result

VERSION = 1

_PLAN = "plan.jsonl"
_REQUESTS = 16
_HEADER_BYTES = 1 << 16


class Entry(NamedTuple):
    """A row of the plan. `name` is where its own files go, if it gets any."""

    key: str
    path: str
    name: str | None
    fields: dict[str, Any]


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


class Store:
    """The folder, local or not, that holds a job's state. Parts belong to the `settings` that they were made with."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def header(self) -> dict[str, Any] | None:
        """The first line of the plan; None if no job has begun here."""
        try:
            return self._header(_PLAN)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def entries(self) -> Iterator[Entry]:
        for line in self._body(_PLAN):
            try:
                yield Entry(*json.loads(line))
            except (ValueError, TypeError):
                raise self._damaged(_PLAN) from None

    def write_plan(self, header: Mapping[str, Any], entries: Sequence[bytes]) -> None:
        """`entries` are lines, each a JSON array."""
        self._write(_PLAN, header, entries)

    def parts(self, settings: Mapping[str, Any] | None = None) -> list[str]:
        """The names of the parts, oldest first: all, or those made with `settings`."""
        start = "part-" if settings is None else _prefix(settings)
        return [name for name in storage.find(self.folder) if name.startswith(start) and name.endswith(".jsonl")]

    def done(self, settings: Mapping[str, Any]) -> set[str]:
        """The keys of the rows that have a transcript. Only the parts' headers are read."""
        keys: set[str] = set()
        with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
            for header in pool.map(self._header, self.parts(settings)):
                keys.update(header["done"])
        return keys

    def results(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, bytes]]:
        """Every key with its result's fields, oldest first. A key may come more than once."""
        for name in self.parts(settings):
            with storage.open_file(f"{self.folder}/{name}") as file:
                header = self._parse(name, file.readline())
                yield from zip(header["done"] + header["failed"], map(bytes.rstrip, file), strict=True)

    def commit(self, settings: Mapping[str, Any], results: Mapping[str, Result]) -> None:
        failed = [key for key, result in results.items() if result.error is not None]
        done = [key for key, result in results.items() if result.error is None]
        name = f"{_prefix(settings)}{time.time_ns()}-{uuid.uuid4().hex[:8]}.jsonl"
        lines = [f"{results[key].fields}\n".encode() for key in done + failed]
        self._write(name, {"done": done, "failed": failed}, lines)

    def remove(self, names: Iterable[str]) -> None:
        with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
            list(pool.map(storage.remove, (f"{self.folder}/{name}" for name in names)))

    def _write(self, name: str, header: Mapping[str, Any], body: Sequence[bytes]) -> None:
        first = json.dumps({"version": VERSION, "bytes": sum(map(len, body)), **header})
        storage.write(f"{self.folder}/{name}", [f"{first}\n".encode(), *body])

    def _header(self, name: str) -> dict[str, Any]:
        with storage.open_file(f"{self.folder}/{name}", _HEADER_BYTES) as file:
            return self._parse(name, file.readline())

    def _body(self, name: str) -> Iterator[bytes]:
        with storage.open_file(f"{self.folder}/{name}") as file:
            self._parse(name, file.readline())
            yield from file

    def _parse(self, name: str, line: bytes) -> dict[str, Any]:
        """A header. The size that it gives shows a file that a copy has cut short."""
        try:
            header = json.loads(line)
            version, size = header["version"], header.get("bytes")
        except (ValueError, TypeError, KeyError):
            raise self._damaged(name) from None
        if version != VERSION:
            raise JobError(f"{self.folder}/{name} has version {version!r}, and this reads {VERSION}; upgrade jaxbias")
        if size != (storage.size(f"{self.folder}/{name}") or 0) - len(line):
            raise self._damaged(name)
        return header

    def _damaged(self, name: str) -> JobError:
        return JobError(f"{self.folder}/{name} is damaged; delete it and run the job again, which makes up for it")


def _prefix(settings: Mapping[str, Any]) -> str:
    return f"part-{digest(json.dumps(settings, sort_keys=True))[:12]}-"
