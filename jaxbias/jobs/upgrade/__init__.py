"""Brings a job that an earlier release stored to today's format. No other package knows the earlier ones.

Each file is replaced whole, and the plan last. So an upgrade that is killed is done again at the next opening, where it
passes over the files that it has replaced. Hosts that start together all write the same.
"""

import collections
import contextlib
import json
from collections.abc import Mapping, Sequence

from jaxbias.io import storage
from jaxbias.jobs.inputs.gathering import redacted_fields
from jaxbias.jobs.inputs.manifest import Row, as_read, row_of
from jaxbias.jobs.inputs.stamps import Stamp
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.plan import key_of, request_of
from jaxbias.jobs.state import claims
from jaxbias.jobs.state.corrections import Corrections
from jaxbias.jobs.state.store import PLAN, VERSION, Catalogue, Done, Entry, Store, digest, time_of
from jaxbias.jobs.upgrade.files import adopt_files

_BLOCK_BYTES = 1 << 16  # version 2 took a file's digest from a limited number of such blocks


def upgrade(output: Output) -> None:
    """Does nothing to a job of today's version. It needs no recording."""
    store = output.store
    header = store.header() if store.has_plan() else {}  # the plan may have been deleted as damaged
    if header.get("version") == VERSION:
        return
    if rival := next((other for other in claims.living(store.folder) if other["version"] < VERSION), None):
        raise claims.in_use(output.path, rival)
    old = list(store.entries()) if header else []
    keys = {stored: key for key, stored in header.get("aliases", {}).items()}  # version 2 kept a moved row's first key
    rows = {entry.key: row_of(entry.path, entry.fields) for entry in old}
    channels = _channels([(keys.get(key, key), row) for key, row in list(rows.items())[:100]])
    keys |= {key: key_of(row, channels) for key, row in rows.items()}
    done = _upgrade_parts(store, keys, rows, channels)
    stored_keys = {new: key for key, new in keys.items()}
    _upgrade_corrections(store, old, {stored_keys.get(key, key): each.audio for key, each in done.items()})
    if not header:
        return
    entries = [
        Entry(keys[e.key], storage.redacted(e.path), e.name, redacted_fields(e.fields, e.path), e.turns) for e in old
    ]
    new = {name: value for name, value in header.items() if name not in ("version", "aliases", "entries", "work")}
    new["tags"] = {keys[entry.key]: entry.key for entry in old if str(entry.name).endswith(entry.key[:8])}
    if header["version"] == 1:
        new |= {"given": header["settings"], "terms": header.get("index", []), "list_version": 1}
        adopt_files(output, new, old, entries)
    store.write(PLAN, new, map(json.dumps, entries))


def _channels(rows: Sequence[tuple[str, Row]]) -> str | int:
    """The job's --channels, which shows only in its keys. Those of version 1 lack a row's language."""
    forms = [(key, form) for key, row in rows for form in (row, row._replace(language=None))]
    choices: list[str | int] = ["mix", "split", *range(1000)]
    return next((each for each in choices if any(key_of(row, each) == key for key, row in forms)), "mix")


def _upgrade_parts(
    store: Store, keys: Mapping[str, str], rows: Mapping[str, Row], channels: str | int
) -> dict[str, Done]:
    """Gives each part a new header above the same lines. Returns the latest result of each row, with any settings."""
    catalogues: dict[str, Catalogue] = collections.defaultdict(Catalogue)
    latest: dict[str, Done] = {}
    for name, header in sorted(store.headers(store.parts()), key=lambda part: time_of(part[0])):
        catalogue = catalogues[name.split("-")[1]]
        if header["version"] < VERSION:
            lines, stamps = list(store.body(name)), header.get("audio", {})
            results = dict(zip(header["done"] + header["failed"], lines, strict=True))
            done: dict[str, Done | None] = {keys.get(key, key): None for key in header.get("withdrawn", ())}
            for key in {*header["done"], *stamps}:
                row, before = rows.get(key), catalogue.done.get(keys.get(key, key))
                if result := digest(results[key]) if key in results else before and before.result:
                    path = storage.redacted(row.path) if row else ""
                    audio = _stamp(path, *stamps[key]) if key in stamps else before.audio if before else Stamp(path)
                    done[keys.get(key, key)] = Done(result, request_of(row, channels) if row else "", audio)
            failed = {keys.get(key, key): json.loads(results[key])["error"] for key in header["failed"]}
            header = {"done": done, "failed": failed, "results": list(map(digest, lines))}
            store.write(name, header, lines)
        catalogue.add(name, header)
        latest |= {key: catalogue.done[key] for key in header["done"] if key in catalogue.done}
    return latest


def _stamp(path: str, size: int, version: str, blocks: int, sampled: str) -> Stamp:
    """A digest that left bytes out proves nothing. Such a file is known by its size and date until it is next seen."""
    if size <= blocks * _BLOCK_BYTES or not sampled:
        return Stamp(path, size, version, sampled)
    return Stamp(path, size, version.partition("-")[0])


def _upgrade_corrections(store: Store, entries: Sequence[Entry], stamps: Mapping[str, Stamp]) -> None:
    """Version 2 filed a corrected row under its key, its path and its name as it was given."""
    if not (files := store.names("corrections-")):
        return
    named = {entry.key: entry for entry in entries}
    for entry in entries:
        for name in storage.bare(entry.path), as_read(entry.fields)["audio_filepath"]:
            named.setdefault(f"{name} from {entry.offset}", entry)
    latest = {}
    with contextlib.suppress(FileNotFoundError):  # another host has stored them all, and is removing these
        for file in files:
            for names, line in zip(store.header(file)["names"], store.body(file), strict=True):
                path, _, offset = names[1].rpartition(" from ")
                audio, row = stamps.get(names[0], Stamp(""))._replace(path=path), json.loads(line)
                found = next((named[name] for name in names if name in named), None)
                if found and (found.key == names[0] or not audio.digest):
                    audio = stamps.get(found.key, Stamp(storage.redacted(found.path)))
                correction = audio, float(offset), digest(line), row, time_of(file)
                latest[audio.content, offset, row["plain_text"]] = correction
        corrections = Corrections(store)
        for correction in latest.values():
            corrections.keep(*correction)
    for file in files:  # oldest first, so that what a kill leaves never undoes a later correction
        store.remove([file])
