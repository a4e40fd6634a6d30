"""Which files are a job's own. It never replaces one that it did not write, or that someone has changed since."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping

from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.jobs.store import VERSION, digest

_REMEMBERED = 3  # a write may be killed, or race with another host's, so the digests before the last still count

logger = logging.getLogger(__name__)


@dataclasses.dataclass
class Ledger:
    """The digests of what a job wrote to a group of files, such as one recording's.

    A digest is stored before its file is replaced, so that no kill leaves the job a stranger to its own file.

    Attributes:
        path: where it is stored.
        digests: by each file's label within the group, newest last.
        exists: whether it has ever been stored.
    """

    path: str
    digests: dict[str, list[str]]
    exists: bool = True

    @classmethod
    def read(cls, state: str, group: str) -> "Ledger":
        """`state` is the folder of the job's state."""
        path = f"{state}/written/{digest(group)}.json"
        try:
            stored = json.loads(storage.read(path))
            version, digests = stored["version"], stored["digests"]
        except (FileNotFoundError, ValueError, TypeError, KeyError):  # without it, files are only kept too often
            return cls(path, {}, exists=False)
        if version != VERSION:
            raise JobError(f"{path} has version {version!r}, and this reads {VERSION}; upgrade jaxbias")
        return cls(path, digests)

    def write(
        self, files: Mapping[str, tuple[str, bytes]], known: Callable[[str, bytes], bool] = lambda *_: False
    ) -> None:
        """Writes each label's content to its path. `known` may vouch for a label's content that has no digest here."""
        wanted, due = {}, []
        for label, (path, content) in files.items():
            present, new = _digest_of(path), _digest([content])
            if present in (None, new) or self._holds(label, present) or known(label, storage.read(path)):
                wanted[label] = [present, new]
                due += [(path, content)] if present != new else []
            else:
                _warn(path)
        self._note(wanted)
        for path, content in due:
            storage.write(path, [content])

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

    def adopt(self, paths: Mapping[str, str | None]) -> None:
        """Takes what these labels' files now hold for the job's own. None stands for a file that is another's."""
        self._note({label: [path and _digest_of(path)] for label, path in paths.items()})

    def remove(self, paths: Mapping[str, str]) -> None:
        """Removes those that are the job's own."""
        for label, path in paths.items():
            if self._holds(label, _digest_of(path)):
                storage.remove(path)

    def _holds(self, label: str, present: str | None) -> bool:
        return present in self.digests.get(label, ())

    def _note(self, new: Mapping[str, list[str | None]]) -> None:
        before = dict(self.digests)
        for label, digests in new.items():
            fresh = list(dict.fromkeys(filter(None, digests)))
            older = [each for each in before.get(label, ()) if each not in fresh]
            self.digests[label] = [*older, *fresh][-_REMEMBERED:]
        if self.digests != before or not self.exists:
            storage.write(self.path, [json.dumps({"version": VERSION, "digests": self.digests}).encode()])
            self.exists = True


def _warn(path: str) -> None:
    logger.warning(
        "%s is kept, as this job did not write it or it has been changed since; "
        "to have it written, move or delete it and run the job again",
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
