"""The files of a job's state: a plan, and parts that are written once and never changed.

Each is JSON lines, whose first is a header with the format's version. docs/clusters.md describes them.
"""

import concurrent.futures
import dataclasses
import hashlib
import json
import re
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.inputs.manifest import as_read, loads
from jaxbias.jobs.inputs.stamps import Stamp

VERSION = 3
PLAN = "plan.jsonl"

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

    @property
    def offset(self) -> float:
        return as_read(self.fields)["offset"]


class Done(NamedTuple):
    """A result, and what it was made from. It serves any row with that request and that content.

    Attributes:
        result: the digest of its fields, under which a part holds them.
        request: the digest of the row's span, channels, terms and language.
        audio: the recording, as it was last seen.
    """

    result: str
    request: str
    audio: Stamp


@dataclasses.dataclass
class Catalogue:
    """What the headers of the parts add up to.

    Attributes:
        done, failed: the result or the error of each row, by its key.
        parts: the name of the part that holds each result.
    """

    done: dict[str, Done] = dataclasses.field(default_factory=dict)
    failed: dict[str, str] = dataclasses.field(default_factory=dict)
    parts: dict[str, str] = dataclasses.field(default_factory=dict)

    def add(self, part: str, header: Mapping[str, Any]) -> None:
        self.parts |= dict.fromkeys(header["results"], part)
        for key, done in header["done"].items():
            self.failed.pop(key, None)
            if done and done[0] in self.parts:  # the part that held it may have been deleted as damaged
                self.done[key] = Done(done[0], done[1], Stamp(*done[2]))
            else:
                self.done.pop(key, None)
        self.failed |= header["failed"]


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

    def has_plan(self) -> bool:
        return storage.exists(f"{self.folder}/{PLAN}")

    def entries(self) -> Iterator[Entry]:
        for line in self.body(PLAN):
            try:
                yield Entry(*loads(line))
            except (ValueError, TypeError):
                raise self._damaged(PLAN) from None

    def parts(self, settings: Mapping[str, Any] | None = None) -> list[str]:
        """The names of the parts, oldest first: all, or those made with `settings`."""
        return self.names("part-" if settings is None else _prefix(settings))

    def catalogue(self, settings: Mapping[str, Any]) -> Catalogue:
        catalogue = Catalogue()
        for name, header in self.headers(self.parts(settings)):
            catalogue.add(name, header)
        return catalogue

    def results(self, catalogue: Catalogue, wanted: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each `wanted` result's digest and fields, in the order in which they are stored."""
        for name in sorted({catalogue.parts[result] for result in wanted}):
            held = zip(self.header(name)["results"], self.body(name), strict=True)
            yield from (
                (result, fields) for result, fields in held if result in wanted and catalogue.parts[result] == name
            )

    def commit(
        self,
        settings: Mapping[str, Any],
        done: Mapping[str, Done | None],
        results: Mapping[str, str] | None = None,
        failed: Mapping[str, str] | None = None,
    ) -> None:
        """Writes a part. `results` has new fields by their digests, and None in `done` withdraws a row's result."""
        if self._latest is None:
            self.parts()
        # The name sorts after every one that has been seen, even one from a host whose clock is ahead.
        self._latest = max(time.time_ns(), (self._latest or 0) + 1)
        name, results = f"{_prefix(settings)}{self._latest}-{uuid.uuid4().hex[:8]}.jsonl", results or {}
        self.write(name, {"done": done, "failed": failed or {}, "results": list(results)}, results.values())

    def names(self, start: str) -> list[str]:
        names = [name for name in storage.versions(self.folder) if name.endswith(".jsonl")]
        self._latest = max([self._latest or 0, *map(time_of, names)])
        return sorted(name for name in names if name.startswith(start))

    def write(self, name: str, header: Mapping[str, Any], lines: Iterable[str]) -> None:
        body = [f"{line}\n".encode() for line in lines]
        first = json.dumps({"version": VERSION, "bytes": sum(map(len, body)), **header})
        storage.write(f"{self.folder}/{name}", [f"{first}\n".encode(), *body])

    def header(self, name: str = PLAN) -> dict[str, Any]:
        with storage.open_file(f"{self.folder}/{name}", _HEADER_BYTES) as file:
            return self._parse(name, file.readline(), file.seek(0, 2))

    def headers(self, names: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
            yield from zip(names, pool.map(self.header, names), strict=True)

    def body(self, name: str) -> Iterator[str]:
        """The lines after the header, which has been checked."""
        with storage.open_file(f"{self.folder}/{name}") as file:
            file.readline()
            yield from (line.decode(errors="replace").rstrip("\n") for line in file)

    def remove(self, names: Iterable[str]) -> None:
        with concurrent.futures.ThreadPoolExecutor(_REQUESTS) as pool:
            list(pool.map(storage.remove, (f"{self.folder}/{name}" for name in names)))

    def _parse(self, name: str, line: bytes, size: int) -> dict[str, Any]:
        """A header. The size that it gives shows a file that a copy has cut short."""
        try:
            header = json.loads(line)
            is_newer, is_whole = header["version"] > VERSION, header.pop("bytes", None) == size - len(line)
        except (ValueError, TypeError, KeyError):
            raise self._damaged(name) from None
        if is_newer:
            raise JobError(
                f"{self.folder}/{name} has version {header['version']}, and this reads {VERSION}; upgrade jaxbias"
            )
        if not is_whole:
            raise self._damaged(name)
        return header

    def _damaged(self, name: str) -> JobError:
        return JobError(f"{self.folder}/{name} is damaged; delete it and run the job again, which makes up for it")


def _prefix(settings: Mapping[str, Any]) -> str:
    return f"part-{digest(json.dumps(settings, sort_keys=True))[:12]}-"
