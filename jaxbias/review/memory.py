"""What a list has learned, and from which decisions. It is kept in a hidden file beside the list.

Whatever that file does not name was typed by a person. So a list that is copied without it keeps all that it has.
"""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from jaxbias.errors import VocabularyError
from jaxbias.io import storage
from jaxbias.review.lessons import Lesson
from jaxbias.review.sheet import Fact

VERSION = 1


class Precedent(NamedTuple):
    """A decision that made the plain text from `start` to `end` read as `said`, and its lessons.

    They are kept because they cannot be drawn again: once a list has learned them, a rerun shows no mistake there.
    """

    time: int
    start: int
    end: int
    said: str
    lessons: tuple[Lesson, ...]


@dataclasses.dataclass
class Memory:
    """That of one list, or of the rows that one `--where` chooses in it.

    Attributes:
        sources: the decisions that stand, by the identity of their recording.
        added: what they have put into the list.
        coined: the folded terms that a correction has ever brought into it.
    """

    sources: dict[str, list[Precedent]] = dataclasses.field(default_factory=dict)
    added: list[Fact] = dataclasses.field(default_factory=list)
    coined: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def read(cls, listed: Path, selection: str) -> "Memory":
        try:
            if not (fields := _selections(listed).get(selection)):
                return cls()
            sources = {
                identity: [Precedent(*each[:-1], tuple(Lesson(*lesson) for lesson in each[-1])) for each in own]  # type: ignore[call-arg]
                for identity, own in fields["sources"].items()
            }
            return cls(sources, [Fact(*fact) for fact in fields["added"]], fields["coined"])
        except VocabularyError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError):
            raise VocabularyError(
                f"{beside(listed, 'learned.json')} is damaged; delete it, and {listed} keeps all that it has"
            ) from None

    def write(self, listed: Path, selection: str) -> None:
        stored = {"version": VERSION, "selections": _selections(listed) | {selection: vars(self)}}
        storage.write(str(beside(listed, "learned.json")), [json.dumps(stored).encode()], storage.mode_of(str(listed)))


def beside(listed: Path, suffix: str) -> Path:
    """A hidden file that belongs to a list, whichever link leads to that."""
    return (real := listed.resolve()).with_name(f".{real.name}.{suffix}")


@contextlib.contextmanager
def locked(listed: Path) -> Iterator[None]:
    """Whoever changes a list reads and writes it within this, while other processes wait their turn."""
    with storage.writing(str(listed)), filelock.FileLock(beside(listed, "lock")):
        yield


def _selections(listed: Path) -> dict[str, Any]:
    """A list that has been deleted starts afresh."""
    if not (listed.exists() and (path := beside(listed, "learned.json")).exists()):
        return {}
    if (stored := json.loads(path.read_bytes()))["version"] > VERSION:
        raise VocabularyError(f"{path} has version {stored['version']}, and this reads {VERSION}; upgrade jaxbias")
    return stored["selections"]
