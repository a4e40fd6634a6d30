"""Decides what a run has to do, from what is stored and what is asked for. `make_plan` looks at no file."""

import json
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxbias.io import storage
from jaxbias.jobs.inputs import stamps
from jaxbias.jobs.inputs.gathering import AUDIO_SUFFIXES
from jaxbias.jobs.inputs.manifest import Row, as_read
from jaxbias.jobs.inputs.stamps import Stamp
from jaxbias.jobs.state.store import Done, Entry, digest


class Transcribe(NamedTuple):
    """The row has no result."""

    key: str


class Withdraw(NamedTuple):
    """The row's recording was replaced, so its result and its files must go."""

    key: str


class Reuse(NamedTuple):
    """The row takes the result that is stored for `source`: its recording was only moved, copied or touched."""

    key: str
    source: str
    audio: Stamp


class Rename(NamedTuple):
    """The recording of an earlier row is now another row's, so the files under its old name can go."""

    entry: Entry


class Drop(NamedTuple):
    """The recording of an earlier row is no longer among the inputs."""

    entry: Entry


Action = Transcribe | Withdraw | Reuse | Rename | Drop


class Wanted(NamedTuple):
    """What a run asks for.

    Attributes:
        rows: those of all hosts, by key.
        keys: of the rows to plan for.
        channels: as in `JobOptions`.
        at: where the output is.
    """

    rows: Mapping[str, Row]
    keys: Sequence[str]
    channels: str | int
    at: str


class Stored(NamedTuple):
    """What earlier runs have left.

    Attributes:
        header: the last plan's. Its `root` is the folder of inputs that the output mirrors.
        entries: the last plan's rows that are no longer asked for, under those keys.
        done: the results that have this run's settings.
        seen: the same, and those with the last plan's settings. They tell where recordings were.
    """

    header: Mapping[str, Any]
    entries: Sequence[Entry]
    done: Mapping[str, Done]
    seen: Mapping[str, Done]


class Survey(NamedTuple):
    """Today's stamps by path, of the recordings that matter and are within reach, and whether the old root is there."""

    found: Mapping[str, Stamp]
    has_root: bool = True


class Plan(NamedTuple):
    root: str
    actions: list[Action]


def key_of(row: Row, channels: str | int) -> str:
    """Rows with one key have one result, whatever their other fields. Keys are stored."""
    terms = json.dumps(row.listed, sort_keys=True) if row.has_terms else ""
    language = f"\0{row.language}" if row.language else ""
    return digest(f"{row.path}\0{row.offset}\0{row.duration}\0{channels}\0{terms}{language}")


def request_of(row: Row, channels: str | int) -> str:
    """The key that the row has wherever its recording lies."""
    return key_of(row._replace(path=""), channels)


def identify(stored: Stored) -> Stored:
    """Takes the missing stamps of rows that have left the inputs, so that copies of their files are recognised."""
    gone = {entry.key: stored.done[entry.key] for entry in stored.entries if entry.key in stored.done}
    unknown = {key: old for key, old in gone.items() if old.audio.size == stamps.UNKNOWN}
    paths = {old.audio.path for old in unknown.values() if not storage.is_web(old.audio.path)}  # those are redacted
    found = stamps.ask(stamps.stamp_of, paths)
    known = {key: old._replace(audio=found.get(old.audio.path, old.audio)) for key, old in unknown.items()}
    return stored._replace(done={**stored.done, **known}, seen={**stored.seen, **known}) if found else stored


def survey(wanted: Wanted, stored: Stored) -> Survey:
    """Stamps today's recordings. It reads one only if its date has changed, or if its size is that of a lost one."""
    known = {wanted.rows[key].path: stored.seen[key].audio for key in wanted.keys if key in stored.seen}
    found = stamps.glance(known)
    unchanged = {path: known[path] for path, now in found.items() if now[:3] == known[path][:3]}
    found = unchanged | stamps.ask(stamps.stamp_of, found.keys() - unchanged.keys())
    if sizes := {done.audio.size for done in _displaced(stored.seen, wanted.rows, found).values() if done.request}:
        others = stamps.glance({wanted.rows[key].path for key in wanted.keys} - known.keys())
        alike = [path for path, now in others.items() if {now.size, stamps.UNKNOWN} & sizes]
        found |= others | stamps.ask(stamps.stamp_of, (path for path in alike if not storage.is_url(path)))
    root = stored.header["root"]
    return Survey(found, not (stored.entries and root.startswith("/")) or storage.exists(root))


def make_plan(wanted: Wanted, stored: Stored, today: Survey) -> Plan:
    root = _find_root(wanted, stored, today)

    def moved(path: str) -> str:
        """Where an earlier path is, if it has moved with the root."""
        before = stored.header["root"]
        return root + path.removeprefix(before) if path.startswith(f"{before}/") else path

    done, actions = stored.done, list[Action]()
    displaced = _displaced(done, wanted.rows, today.found)
    by_content = {(old.audio.content, old.request): key for key, old in displaced.items() if _identifies(old.audio)}
    by_path = {(moved(old.audio.path), old.request): key for key, old in displaced.items() if key not in wanted.rows}
    for key in wanted.keys:
        row = wanted.rows[key]
        now, request = today.found.get(row.path), request_of(row, wanted.channels) if displaced else ""
        here = key if key in done else by_path.get((storage.redacted(row.path), request))
        if here and _is_still_there(done[here].audio, now, is_same_address=here == key):
            audio = now or done[here].audio._replace(path=storage.redacted(row.path))
            if (here, done[here].audio) != (key, audio):
                actions.append(Reuse(key, here, audio))
        elif now and (source := by_content.get((now.digest, request)) or by_content.get((now.outline, request))):
            actions.append(Reuse(key, source, now))
        else:
            actions += [Withdraw(key), Transcribe(key)] if here and now else [Transcribe(key)]

    paths = {storage.redacted(row.path) for row in wanted.rows.values()} if stored.entries else set()
    contents = {name for now in today.found.values() for name in (now.digest, now.outline)} if paths else set()
    for entry in stored.entries:
        if moved(entry.path) not in paths:
            is_found = entry.key in stored.seen and stored.seen[entry.key].audio.content in contents
            actions.append(Rename(entry._replace(path=moved(entry.path))) if is_found else Drop(entry))
    return Plan(root, actions)


def _displaced(done: Mapping[str, Done], rows: Mapping[str, Row], found: Mapping[str, Stamp]) -> dict[str, Done]:
    """The results whose recordings may be elsewhere now, since their rows have gone or have other content."""
    return {
        key: old
        for key, old in done.items()
        if key not in rows or ((now := found.get(rows[key].path)) and not old.audio.still_holds(now))
    }


def _is_still_there(before: Stamp, now: Stamp | None, *, is_same_address: bool) -> bool:
    """An unreachable recording counts as unchanged, unless its URL has a new signature and so may name another."""
    if storage.is_web(before.path) and not is_same_address:
        return now is not None and _identifies(before) and before.still_holds(now)
    return now is None or before.still_holds(now)


def _identifies(stamp: Stamp) -> bool:
    """Whether the stamp can identify a recording. One of "/get?token=…" with only a size could fit any other."""
    return bool(stamp.version) or storage.bare(stamp.path).lower().endswith(AUDIO_SUFFIXES)


def _find_root(wanted: Wanted, stored: Stored, today: Survey) -> str:
    """The folder that the output mirrors. It is the old one while any row lies in it, or else where that has moved."""
    root = stored.header["root"]
    paths = {storage.bare(row.path) for row in wanted.rows.values()} if stored.entries else ()
    guesses = _guess_roots(root, wanted, stored, today) if paths else ()
    return next((guess for guess in guesses if _holds(guess, paths)), root)


def _guess_roots(root: str, wanted: Wanted, stored: Stored, today: Survey) -> Iterator[str]:
    yield root
    if all(path.startswith("/") for path in (root, stored.header.get("at", ""), wanted.at)):  # moved with the output
        yield posixpath.normpath(posixpath.join(wanted.at, posixpath.relpath(root, stored.header["at"])))
    by_content = {name: path for path, now in today.found.items() for name in (now.digest, now.outline)}
    by_name = {} if today.has_root else {row.name: row.path for row in wanted.rows.values()}
    for entry in stored.entries:
        old = stored.seen.get(entry.key)
        new = (old and by_content.get(old.audio.content)) or by_name.get(as_read(entry.fields)["audio_filepath"])
        if new and entry.path.startswith(f"{root}/") and new.endswith(inside := entry.path.removeprefix(root)):
            yield new.removesuffix(inside)


def _holds(folder: str, paths: Collection[str]) -> bool:
    return any(path.startswith(f"{folder}/") for path in paths)
