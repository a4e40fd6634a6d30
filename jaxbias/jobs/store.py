"""A job's state, as it is stored: a plan, and parts that are written once and never changed.

Both are JSON lines, whose first is a header with the format's version. docs/clusters.md describes them.
"""

import concurrent.futures
import hashlib
import itertools
import json
import re
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.manifest import loads
from jaxbias.jobs.results import Result
from jaxbias.jobs.stamps import Stamp

VERSION = 2

_PLAN, _CORRECTIONS = "plan.jsonl", "corrections-"
_TIME = re.compile(r"-(\d{19})-")
_REQUESTS = 16
_HEADER_BYTES = 1 << 16


class Entry(NamedTuple):
    """A row of the plan. `name` is where its own files go, if it gets any, and `turns` say who speaks when."""

    key: str
    path: str
    name: str | None
    fields: dict[str, Any]
    turns: Sequence[Sequence[Any]] = ()


class Done(NamedTuple):
    """The part that has a row's transcript, and what its recording was then. Version 1 did not store that."""

    part: str
    audio: Stamp | None


class Filed(NamedTuple):
    """Where a corrected row is stored: its file, and its place after the header."""

    name: str
    line: int


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def time_of(name: str) -> int:
    """When the stored file with this name was written, in nanoseconds; 0 if the name does not say."""
    return int(found[1]) if (found := _TIME.search(name)) else 0


class Store:
    """The folder, local or not, that holds a job's state. Parts belong to the `settings` that they were made with."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._latest: int | None = None

    def header(self) -> dict[str, Any] | None:
        """The first line of the plan; None if no job has begun here."""
        try:
            return self._header(_PLAN)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def entries(self) -> Iterator[Entry]:
        for line in self._body(_PLAN):
            try:
                yield Entry(*loads(line.decode()))
            except (ValueError, TypeError):
                raise self._damaged(_PLAN) from None

    def write_plan(self, header: Mapping[str, Any], entries: Sequence[bytes]) -> None:
        """`entries` are lines, each a JSON array."""
        self._write(_PLAN, header, entries)

    def parts(self, settings: Mapping[str, Any] | None = None) -> list[str]:
        """The names of the parts, oldest first: all, or those made with `settings`."""
        return self._names("part-" if settings is None else _prefix(settings))

    def done(self, settings: Mapping[str, Any]) -> dict[str, Done]:
        """The rows that have a transcript, by key. Only the parts' headers are read."""
        done: dict[str, Done] = {}
        for name, header in self._headers(self.parts(settings)):
            for key in header.get("withdrawn", ()):
                done.pop(key, None)
            for key in header["done"]:
                done[key] = Done(name, done[key].audio if key in done else None)
            for key, stamp in header.get("audio", {}).items():
                if key in done:
                    done[key] = Done(done[key].part, Stamp(*stamp))
        return done

    def results(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, bytes | None]]:
        """Every key with its result's fields, oldest first. A key may come again. None withdraws what came before."""
        for name in self.parts(settings):
            yield from self._results(name)

    def transcripts(self, done: Mapping[str, Done]) -> Iterator[tuple[str, bytes]]:
        """The fields of those rows' results."""
        for name in sorted({each.part for each in done.values()}):
            for key, fields in self._results(name):
                if fields and key in done and done[key].part == name:
                    yield key, fields

    def commit(
        self,
        settings: Mapping[str, Any],
        results: Mapping[str, Result],
        *,
        audio: Mapping[str, Stamp] | None = None,
        withdrawn: Collection[str] = (),
    ) -> None:
        """`audio` has new stamps for earlier results, and `withdrawn` the keys whose results no longer hold."""
        failed = [key for key, result in results.items() if result.error is not None]
        done = [key for key, result in results.items() if result.error is None]
        stamps = {**(audio or {}), **{key: results[key].audio for key in done if results[key].audio}}
        header = {"done": done, "failed": failed, "withdrawn": list(withdrawn), "audio": stamps}
        lines = [f"{results[key].fields}\n".encode() for key in done + failed]
        self._write(self._new_name(_prefix(settings)), header, lines)

    def keep_corrections(self, corrected: Sequence[tuple[Sequence[str], Result]]) -> None:
        """Stores rows as a person corrected them, each under some names. They are never removed."""
        lines = [f"{result.fields}\n".encode() for _, result in corrected]
        self._write(self._new_name(_CORRECTIONS), {"names": [names for names, _ in corrected]}, lines)

    def corrections(self) -> dict[str, Filed]:
        """Where the latest corrected row of each name is stored."""
        return {
            name: Filed(file, line)
            for file, header in self._headers(self._names(_CORRECTIONS))
            for line, names in enumerate(header["names"])
            for name in names
        }

    def corrected(self, place: Filed) -> dict[str, Any]:
        return json.loads(next(itertools.islice(self._body(place.name), place.line, None)))

    def remove(self, names: Iterable[str]) -> None:
        with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
            list(pool.map(storage.remove, (f"{self.folder}/{name}" for name in names)))

    def _names(self, start: str) -> list[str]:
        names = [name for name in storage.versions(self.folder) if name.endswith(".jsonl")]
        self._latest = max([self._latest or 0, *map(time_of, names)])
        return sorted(name for name in names if name.startswith(start))

    def _new_name(self, start: str) -> str:
        """It sorts after every name that has been seen, even one from a host whose clock is ahead."""
        if self._latest is None:
            self._names(start)
        self._latest = max(time.time_ns(), (self._latest or 0) + 1)
        return f"{start}{self._latest}-{uuid.uuid4().hex[:8]}.jsonl"

    def _headers(self, names: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
            yield from zip(names, pool.map(self._header, names), strict=True)

    def _results(self, name: str) -> Iterator[tuple[str, bytes | None]]:
        with storage.open_file(f"{self.folder}/{name}") as file:
            header = self._parse(name, file.readline())
            yield from ((key, None) for key in header.get("withdrawn", ()))
            yield from zip(header["done"] + header["failed"], map(bytes.rstrip, file), strict=True)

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
        if version not in (1, VERSION):
            raise JobError(f"{self.folder}/{name} has version {version!r}, and this reads {VERSION}; upgrade jaxbias")
        if size != (storage.size(f"{self.folder}/{name}") or 0) - len(line):
            raise self._damaged(name)
        return header

    def _damaged(self, name: str) -> JobError:
        return JobError(f"{self.folder}/{name} is damaged; delete it and run the job again, which makes up for it")


def _prefix(settings: Mapping[str, Any]) -> str:
    return f"part-{digest(json.dumps(settings, sort_keys=True))[:12]}-"
