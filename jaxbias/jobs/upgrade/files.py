"""Takes over the files of a job of version 1, which kept no ledgers. One that may have been edited is backed up."""

import collections
import contextlib
import functools
import hashlib
import itertools
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.jobs.inputs.manifest import loads
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.ledger import Ledger
from jaxbias.jobs.output.mirror import INDEX
from jaxbias.jobs.output.results import output_row
from jaxbias.jobs.state.store import Entry, digest

_FORMATS = ("txt", "json", "srt", "vtt", "html")  # a file of any other is the user's

logger = logging.getLogger(__name__)


def adopt_files(output: Output, header: Mapping[str, Any], old: Sequence[Entry], entries: Sequence[Entry]) -> None:
    """Writes each recording's files anew, and leaves the merged ones to a merge. `old` has the `entries` as stored."""
    mirror, catalogue = output.mirror(header), output.store.catalogue(header["settings"])
    present = set(storage.find(output.path) if output.is_folder else ())

    @functools.cache
    def say_once() -> None:
        logger.warning(
            "an earlier release began %s. Those of its files that may have been edited, such as all pages, are kept "
            "with .bak after their names, and written anew; delete the .bak files that you do not need",
            output.path,
        )

    def adopt(ledger: Ledger, paths: Mapping[str, str], is_unedited: Callable[[str], bool]) -> None:
        """A file enters its ledger after its backup is whole, and only then can it be replaced."""
        paths = {label: path for label, path in paths.items() if label not in ledger.digests}
        for label in itertools.filterfalse(is_unedited, paths):
            say_once()
            _back_up(paths[label])
        ledger.adopt(paths)

    def adopt_recording(entry: Entry, fields: Mapping[str, Any] | None, result: str) -> None:
        paths = {format: mirror.paths(entry)[format] for format in _FORMATS if f"{entry.name}.{format}" in present}

        def is_unedited(format: str) -> bool:
            return fields is not None and storage.read(paths[format]) == mirror.render(format, entry, fields)

        if paths:
            present.difference_update(f"{entry.name}.{format}" for format in paths)  # equal rows share the first's
            adopt(mirror.ledger(entry), paths, is_unedited)
            if fields is not None:
                mirror.write(entry, fields, result)

    by_result, rows = collections.defaultdict(list), {}
    for place, entry in enumerate(entries):
        if entry.key in catalogue.done:
            by_result[catalogue.done[entry.key].result].append(place)
        else:  # a killed run may have written files, and not stored their result
            adopt_recording(entry, None, "")
    for result, line in output.store.results(catalogue, by_result):
        for place in by_result[result]:
            rows[place] = digest(writers.dumps(output_row(old[place].fields, json.loads(line))))
            adopt_recording(entries[place], json.loads(line), result)

    merged = {"rows": output.file} | ({"index": f"{output.path}/{INDEX}"} if "index" in header else {})
    merged = {label: path for label, path in merged.items() if storage.exists(path)}
    adopt(output.ledger, merged, lambda label: label == "rows" and _holds_rows(output.file, old, rows))


def _holds_rows(path: str, entries: Sequence[Entry], digests: Mapping[int, str]) -> bool:
    """Whether each line is its entry's row, with an error or with the digest that `digests` has for its place."""

    def is_unedited(place: int, line: bytes) -> bool:
        row = loads(line.decode())  # version 1 let NaN through
        has_failed = "error" in row and row == output_row(entries[place].fields, {"error": row["error"]})
        return has_failed or digest(writers.dumps(row)) == digests.get(place)

    with contextlib.suppress(ValueError, TypeError), storage.open_file(path) as file:
        return all(is_unedited(place, line) for place, line in zip(range(len(entries)), file, strict=True))
    return False


def _back_up(path: str) -> None:
    """Copies x to x.bak, or to x.2.bak and so on if that holds something else."""
    names = itertools.chain([f"{path}.bak"], (f"{path}.{number}.bak" for number in itertools.count(2)))
    backup = next(name for name in names if not storage.exists(name) or _checksum(name) == _checksum(path))
    with storage.open_file(path) as file:
        storage.write(backup, file, storage.mode_of(path))


def _checksum(path: str) -> bytes:
    summed = hashlib.sha256()
    with storage.open_file(path) as file:
        for line in file:
            summed.update(line)
    return summed.digest()
