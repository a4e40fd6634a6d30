"""Each recording's own files, in a tree that mirrors the input's."""

import dataclasses
import posixpath
from collections.abc import Container, Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.ledger import Ledger
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.presentation import Presentation
from jaxbias.jobs.results import output_row
from jaxbias.jobs.store import Entry, digest
from jaxbias.jobs.version1.files import wrote

INDEX, STATE = "index.html", ".jaxbias"

_ELSEWHERE = "_elsewhere"
_LONGEST_NAME = 220  # bytes, which leaves room for a tag and a suffix within the 255 that file systems allow


@dataclasses.dataclass(frozen=True)
class Mirror:
    """Writes a/x.wav's files as a/x.wav.txt and so on. The audio's suffix stays, so x.mp3's are others.

    Attributes:
        folder: where the files go.
        root: the folder of inputs that it mirrors. A job's first run fixes it, so that names never move.
        formats: some of `writers.FORMATS`.
        presentation: how results are shown.
        tags: what sets apart, by their lines, rows that would have one name.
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

    def save(self, row: Row, fields: Mapping[str, Any]) -> None:
        self.write(Entry("", row.path, self.name(row), row.fields, self.presentation.turns(row)), fields)

    def write(self, entry: Entry, fields: Mapping[str, Any]) -> None:
        """Writes a result in the formats that are asked for, and in those that earlier runs have left."""
        ledger, paths = self._ledger(entry), self._paths(entry)
        left = [format for format in ledger.digests if format not in self.formats and storage.exists(paths[format])]
        row, is_first = output_row(entry.fields, fields), not ledger.exists
        files = {format: (paths[format], self._render(format, entry, fields)) for format in [*self.formats, *left]}
        # Version 1 may have been killed between writing a row's files and committing it.
        ledger.write(files, known=lambda format, content: is_first and wrote(format, content, row))

    def adopt(self, entry: Entry, fields: Mapping[str, Any], present: Container[str]) -> None:
        """Notes which of the `present` files are still as version 1 wrote them for this result."""
        if not (ledger := self._ledger(entry)).exists:
            row = output_row(entry.fields, fields)
            paths = {format: path for format, path in self._paths(entry).items() if f"{entry.name}.{format}" in present}
            ledger.adopt(
                {format: path if wrote(format, storage.read(path), row) else None for format, path in paths.items()}
            )

    def remove(self, entry: Entry) -> None:
        self._ledger(entry).remove(self._paths(entry))

    def _render(self, format: str, entry: Entry, fields: Mapping[str, Any]) -> bytes:
        page, targets = (
            self._paths(entry)["html"],
            {"audio": storage.bare(entry.path), "index": f"{self.folder}/{INDEX}"},
        )
        links = {name: writers.link(target, page) for name, target in targets.items()}
        return self.presentation.render(format, entry.fields, fields, entry.turns, **links).encode()

    def _ledger(self, entry: Entry) -> Ledger:
        return Ledger.read(f"{self.folder}/{STATE}", f"{entry.name}")

    def _paths(self, entry: Entry) -> dict[str, str]:
        return {format: f"{self.folder}/{entry.name}.{format}" for format in writers.FORMATS}
