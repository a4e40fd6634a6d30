"""Each recording's own files, in a tree that mirrors the input's."""

import dataclasses
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.results import kept
from jaxbias.jobs.store import digest
from jaxbias.vocabulary.term import Term

INDEX = "index.html"

_ELSEWHERE = "_elsewhere"
_LONGEST_NAME = 220  # bytes, which leaves room for a tag and a suffix within the 255 that file systems allow


@dataclasses.dataclass(frozen=True)
class Mirror:
    """Writes a/x.wav's files as a/x.wav.txt and so on. The audio's suffix stays, so x.mp3's are others.

    Attributes:
        folder: where the files go.
        root: the folder of inputs that it mirrors. A job's first run fixes it, so that names never move.
        formats: some of `writers.FORMATS`.
        terms: the common list, for pages.
        tags: what sets apart, by their lines, rows that would have one name.
    """

    folder: str
    root: str
    formats: Sequence[str]
    terms: Sequence[Term] = ()
    tags: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def name(self, row: Row) -> str:
        """The path of the row's files in the folder, without their suffix."""
        if row.path.startswith(f"{self.root}/"):
            name = row.path.removeprefix(f"{self.root}/")
        else:
            name = f"{_ELSEWHERE}/{row.path}"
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

    def files(self, row: Row) -> list[str]:
        return [f"{self.name(row)}.{format}" for format in self.formats]

    def save(self, row: Row, fields: Mapping[str, Any]) -> None:
        output = {**kept(row.fields), **fields}
        for format, name in zip(self.formats, self.files(row), strict=True):
            path = f"{self.folder}/{name}"
            links = {"audio": writers.link(row.path, path), "index": writers.link(f"{self.folder}/{INDEX}", path)}
            text = writers.render(format, output, terms=self.terms, own_terms=row.terms, **links)
            storage.write(path, [text.encode()])
