"""Which files are a job's own. It never replaces one that it did not write, or that someone has changed since."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.state.store import digest

_VERSION = 2
_REMEMBERED = 3  # digests for each file, since a write may be killed, or lose a race with another host's

logger = logging.getLogger(__name__)


@dataclasses.dataclass
class Ledger:
    """The digests of what a job wrote to a group of files, such as one recording's.

    A digest is stored before its file is replaced, so that after a kill the job knows either version as its own.

    Attributes:
        path: where it is stored.
        digests: by each file's label within the group, newest last.
        source: a digest of all that the files were made from. It is None while they may disagree with each other.
        modes: the permissions of files that the job removed, which they get back if it writes them again.
    """

    path: str
    digests: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    source: str | None = None
    modes: dict[str, int | None] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, state: str, group: str) -> "Ledger":
        """`state` is the folder of the job's state."""
        path = f"{state}/written/{digest(group)}.json"
        try:
            stored = json.loads(storage.read(path))
            version, digests = stored["version"], stored["digests"]
        except (FileNotFoundError, ValueError, TypeError, KeyError):  # then every file counts as the user's
            return cls(path)
        if version != _VERSION:
            raise JobError(f"{path} has version {version!r}, and this reads {_VERSION}; upgrade jaxbias")
        return cls(path, digests, stored.get("source"), stored.get("modes", {}))

    def write(self, files: Mapping[str, tuple[str, bytes]], source: str | None = None) -> None:
        """Writes each label's content to its path."""
        wanted, due, replaces = {}, [], False
        for label, (path, content) in files.items():
            present, new = _digest_of(path), _digest([content])
            if present in (None, new) or self._holds(label, present):
                wanted[label] = [present, new]
                due += [(label, path, content)] if present != new else []
                replaces |= present not in (None, new)
            else:
                _warn(path)
        self._note(wanted, None if replaces else source)  # a file that a kill leaves missing is noticed anyway
        for label, path, content in due:
            storage.write(path, [content], self.modes.get(label))
        self._note({}, source)

    def stream(self, label: str, path: str, chunks: Iterable[bytes]) -> bool:
        """Writes a file that may not fit in memory, and says whether `path` now holds it. Every chunk is taken."""
        if (present := _digest_of(path)) is not None and not self._holds(label, present):
            if (new := _digest(chunks)) == present:
                self._note({label: [new]})
            else:
                _warn(path)
            return new == present

        def noted() -> Iterator[bytes]:
            summed = hashlib.sha256()
            for chunk in chunks:
                summed.update(chunk)
                yield chunk
            self._note({label: [present, summed.hexdigest()]})

        storage.write(path, noted())
        return True

    def adopt(self, paths: Mapping[str, str]) -> None:
        """Takes what these labels' files now hold for the job's own."""
        self._note({label: [_digest_of(path)] for label, path in paths.items()})

    def remove(self, paths: Mapping[str, str]) -> None:
        """Removes those that are the job's own."""
        if own := {label: path for label, path in paths.items() if self._holds(label, _digest_of(path))}:
            self.modes |= {label: storage.mode_of(path) for label, path in own.items()}
            self._store()
        for path in own.values():
            storage.remove(path)

    def _holds(self, label: str, present: str | None) -> bool:
        return present in self.digests.get(label, ())

    def _note(self, new: Mapping[str, list[str | None]], source: str | None = None) -> None:
        before, self.source = (dict(self.digests), self.source), source
        for label, digests in new.items():
            fresh = list(dict.fromkeys(filter(None, digests)))
            older = [each for each in self.digests.get(label, ()) if each not in fresh]
            self.digests[label] = [*older, *fresh][-_REMEMBERED:]
        if (self.digests, self.source) != before:
            self._store()

    def _store(self) -> None:
        stored = {"version": _VERSION, "digests": self.digests, "source": self.source, "modes": self.modes}
        storage.write(self.path, [json.dumps(stored).encode()])


def _warn(path: str) -> None:
    logger.warning(
        "%s is kept, as it may hold someone's own work; to have it written, move or delete it and run the job again",
        path,
    )


def _digest(chunks: Iterable[bytes]) -> str:
    summed = hashlib.sha256()
    for chunk in chunks:
        summed.update(chunk)
    return summed.hexdigest()


def _digest_of(path: str) -> str | None:
    with storage.writing(path):
        try:
            with storage.open_file(path) as file:
                return _digest(iter(lambda: file.read(1 << 20), b""))
        except FileNotFoundError:
            return None
