"""Each recording's own files, in a tree that mirrors the input's."""

import dataclasses
import functools
import json
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.output.ledger import Ledger
from jaxbias.jobs.output.presentation import Presentation, file_date
from jaxbias.jobs.state.store import Entry, digest

INDEX, STATE = "index.html", ".jaxbias"

_ELSEWHERE = "_elsewhere"
_LONGEST_NAME = 220  # bytes, which leaves room for a tag and a suffix within the 255 that file systems allow


@dataclasses.dataclass(frozen=True)
class Mirror:
    """Writes a/x.wav's files as a/x.wav.txt and so on. The audio's suffix stays, so x.mp3's are others.

    Attributes:
        folder: where the files go.
        root: the folder of inputs that it mirrors. It changes only when that folder moves.
        formats: some of `writers.FORMATS`.
        presentation: how results are shown.
        tags: a further suffix for each row whose name is taken, by the row's path and line.
    """

    folder: str
    root: str
    formats: Sequence[str]
    presentation: Presentation = dataclasses.field(default_factory=Presentation)
    tags: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def name(self, row: Row) -> str:
        """The path of the row's files in the folder, without their suffix."""
        path = storage.bare(row.path)
        name = path.removeprefix(f"{self.root}/") if path.startswith(f"{self.root}/") else f"{_ELSEWHERE}/{path}"
        parts = ["_" if part == ".." else part for part in name.replace("://", "/").split("/") if part not in ("", ".")]
        if row.offset:
            parts[-1] += f".{row.offset:.3f}".rstrip("0").rstrip(".") + "s"
        if len(encoded := parts[-1].encode(errors="surrogateescape")) > _LONGEST_NAME:
            parts[-1] = f"{encoded[: _LONGEST_NAME - 9].decode(errors='ignore')}.{digest(parts[-1])[:8]}"
        return "/".join(parts) + self.tags.get(row.path + row.line, "")

    def for_rows(self, rows: Sequence[Row], keys: Sequence[str]) -> "Mirror":
        """This mirror with a tag for each row whose name another has taken, even in other capitals."""
        taken, tags = {posixpath.splitext(INDEX)[0]: ""}, {}
        for row, key in zip(rows, keys, strict=True):
            if taken.setdefault(self.name(row).casefold(), key) != key:
                tags[row.path + row.line] = f".{key[:8]}"
        return dataclasses.replace(self, tags=tags)

    def entry(self, key: str, row: Row) -> Entry:
        name = self.name(row) if self.formats else None
        return Entry(key, storage.redacted(row.path), name, row.fields, self.presentation.turns(row))

    def save(self, row: Row, fields: Mapping[str, Any]) -> None:
        """Writes the files of a result that is about to be committed."""
        self.write(self.entry("", row), fields, digest(writers.dumps(fields)))

    def write(self, entry: Entry, fields: Mapping[str, Any], version: str) -> None:
        """Writes a result in the formats that are asked for, and in those that earlier runs have left.

        `version` changes whenever `fields` do, and can be known without reading them.
        """
        ledger, paths = self.ledger(entry), self.paths(entry)
        left = [format for format in ledger.digests if format not in self.formats and storage.exists(paths[format])]
        files = {format: (paths[format], self.render(format, entry, fields)) for format in [*self.formats, *left]}
        ledger.write(files, self._source(entry, version))

    def is_current(self, entry: Entry, version: str) -> bool:
        """Whether the row's files were all last written from that `version` of its result, in today's style."""
        return self.ledger(entry).source == self._source(entry, version)

    def remove(self, entry: Entry) -> None:
        self.ledger(entry).remove(self.paths(entry))

    def ledger(self, entry: Entry) -> Ledger:
        return Ledger.read(f"{self.folder}/{STATE}", f"{entry.name}")

    def paths(self, entry: Entry) -> dict[str, str]:
        return {format: f"{self.folder}/{entry.name}.{format}" for format in writers.FORMATS}

    def render(self, format: str, entry: Entry, fields: Mapping[str, Any]) -> bytes:
        targets = {"audio": storage.bare(entry.path), "index": f"{self.folder}/{INDEX}"}
        links = {name: writers.link(target, self.paths(entry)["html"]) for name, target in targets.items()}
        date = file_date(entry.path) if format in ("docx", "md") else None
        content = self.presentation.render(format, entry.fields, fields, entry.turns, **links, file_date=date)
        return content if isinstance(content, bytes) else content.encode()

    def _source(self, entry: Entry, version: str) -> str:
        return digest(json.dumps([self._style, self.folder, entry.path, entry.fields, entry.turns, version]))

    @functools.cached_property
    def _style(self) -> str:
        return digest(json.dumps(self.presentation.header()))
