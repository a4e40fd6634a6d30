"""What a row is, and how it stays the same row when its folder is renamed or its address is signed anew."""

import dataclasses
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from jaxbias.io import storage
from jaxbias.jobs import stamps
from jaxbias.jobs.inputs import AUDIO_SUFFIXES, Inputs
from jaxbias.jobs.manifest import Row, as_read, language_of
from jaxbias.jobs.store import Done, Entry, digest

# The parameters with which S3, CloudFront, Google, Azure and most others sign an address, or limit its life.
_SIGNING = re.compile(
    r"(?<=[?&])(?:x-(?:amz|goog|oss)-[\w-]*|[\w-]*(?:sig|signature|token|expires|hmac|accesskeyid)|exp|policy"
    r"|googleaccessid|key-pair-id|s(?:[eprstv]|pr|rt|ip|k[a-z]+))=[^&]*&?",
    re.IGNORECASE,
)


def key_of(row: Row, channels: str | int) -> str:
    """Rows with one key have one result, whatever their other fields. Keys are stored."""
    terms = json.dumps(row.listed, sort_keys=True) if row.has_terms else ""
    language = f"\0{row.language}" if row.language else ""
    return digest(f"{row.path}\0{row.offset}\0{row.duration}\0{channels}\0{terms}{language}")


@dataclasses.dataclass
class Keys:
    """The keys under which a job stores its rows.

    Attributes:
        root: the folder of inputs that its files mirror.
        aliases: the stored key, for each `key_of` that is not its own. No two have the same.
        was_at, is_at: where the output was in the last run, if that is known, and where it is now.
    """

    channels: str | int
    root: str
    aliases: dict[str, str]
    was_at: str | None
    is_at: str

    def stored(self, keys: Iterable[str]) -> list[str]:
        return [self.aliases.get(key, key) for key in keys] if self.aliases else list(keys)

    def follow(self, inputs: Inputs, keys: Sequence[str], gone: Sequence[Entry], done: Mapping[str, Done]) -> None:
        """Gives the keys of entries that are `gone` from the plan to the rows that they have become.

        `inputs` has only rows that are new to the plan, and `keys` has the `key_of` each.
        """
        pairs = {(entry.path, row.path): (entry, row) for entry, row, _ in self._candidates(inputs, keys, gone)}
        same = stamps.ask(lambda paths: self._is_same_recording(*pairs[paths], done), pairs)
        owners = {stored: key for key, stored in self.aliases.items()}
        taken, root = set(), self.root
        for entry, row, key in self._candidates(inputs, keys, gone):
            if same.get((entry.path, row.path)) and entry.key not in taken:
                taken.add(entry.key)
                # The two trade keys, so that a recording which turns up at the old path is a row of its own.
                other, mine = owners.get(entry.key, entry.key), self.aliases.get(key, key)
                self.aliases |= {key: entry.key, other: mine}
                owners |= {entry.key: key, mine: other}
                old, new = storage.bare(entry.path), storage.bare(row.path)
                if old.startswith(f"{self.root}/") and new.endswith(inside := old.removeprefix(self.root)):
                    root = new.removesuffix(inside)
        self.aliases = {key: stored for key, stored in self.aliases.items() if key != stored}
        self.root = root

    def settle_root(self, before: str, rows: Sequence[Row]) -> None:
        """Keeps the root `before` while it has rows, as only a part has moved then. Else it may go with the output."""

        def has_rows(root: str) -> bool:
            return any(row.path.startswith(f"{root}/") for row in rows)

        if self.root != before and before and has_rows(before) and not self.root.startswith(f"{before}/"):
            self.root = before
        elif self.root == before and not has_rows(before) and has_rows(moved := self._beside_output(before)):
            self.root = moved

    def _beside_output(self, path: str) -> str:
        """Where `path` is now if it has moved, or was copied, together with the output."""
        if not (self.was_at and all(each.startswith("/") for each in (path, self.was_at, self.is_at))):
            return path
        return posixpath.normpath(posixpath.join(self.is_at, posixpath.relpath(path, self.was_at)))

    def _candidates(
        self, inputs: Inputs, keys: Sequence[str], gone: Sequence[Entry]
    ) -> Iterator[tuple[Entry, Row, str]]:
        """Entries and rows that are named alike, or lie alike in their folders, and differ in nothing but the path."""
        known: dict[tuple[str, float], list[Entry]] = {}
        for entry in gone:
            given = as_read(entry.fields)
            for name in _names(entry.path, given["audio_filepath"], self.root):
                known.setdefault((name, given["offset"]), []).append(entry)
        for row, key in zip(inputs.rows, keys, strict=True):
            names = _names(row.path, storage.bare(row.name), inputs.root)
            alike = (entry for name in names for entry in known.get((name, row.offset), ()))
            if found := next((entry for entry in alike if self._is_keyed_as(entry, row)), None):
                yield found, row, key

    def _is_keyed_as(self, entry: Entry, row: Row) -> bool:
        there = row._replace(path=entry.path)
        keys = [key_of(there, self.channels), key_of(there._replace(language=None), self.channels)]  # as in version 1
        return entry.key in self.stored(keys) and language_of(entry.fields) == row.language

    def _is_same_recording(self, entry: Entry, row: Row, done: Mapping[str, Done]) -> bool:
        """One in the same place counts even if it was replaced. The job finds that out, and redoes it there."""
        if row.path in (entry.path, self._beside_output(entry.path)):
            return True
        stamp = done[entry.key].audio if entry.key in done else None
        if storage.is_web(row.path):  # a token may be all that names a file, and only its version would show that
            return storage.bare(row.path).lower().endswith(AUDIO_SUFFIXES) or bool(stamp and stamp.version)
        is_named_alike = as_read(entry.fields)["audio_filepath"] == row.name
        if is_named_alike and not storage.exists(entry.path):
            return True
        stamp = stamp or stamps.stamp_of(entry.path, stamps.GLANCE)
        return stamps.same_content(stamp, stamps.stamp_of(row.path, stamp.blocks or stamps.WHOLE))


def _names(path: str, given: str, root: str) -> list[str]:
    if storage.is_web(path):
        return [_SIGNING.sub("", path).rstrip("?&")]
    return [f"given {given}", f"at {path.removeprefix(root)}"]
