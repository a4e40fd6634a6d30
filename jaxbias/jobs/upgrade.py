"""Brings a job that an earlier release stored to today's format. No other module knows the earlier ones.

Each file is replaced whole, and the plan last. So an upgrade that is killed is done again at the next opening, where it
passes over the files that it has replaced. Hosts that start together all write the same.
"""

import collections
import contextlib
import html
import json
import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.io import storage
from jaxbias.io.terminal import printable
from jaxbias.jobs.inputs.gathering import unsigned_fields
from jaxbias.jobs.inputs.manifest import Row, as_read, loads, row_of
from jaxbias.jobs.inputs.stamps import Stamp
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.output.mirror import INDEX
from jaxbias.jobs.output.results import output_row
from jaxbias.jobs.plan import key_of, request_of
from jaxbias.jobs.state import claims
from jaxbias.jobs.state.corrections import Corrections
from jaxbias.jobs.state.store import PLAN, VERSION, Catalogue, Done, Entry, Store, digest, time_of
from jaxbias.vocabulary.term import Term

_BLOCK_BYTES = 1 << 16  # version 2 took a file's digest from a limited number of such blocks

# The pages and subtitles that version 1 wrote.
_PAGE = re.compile(
    r"<!doctype html>\n<html>\n<head>\n(?:<meta [^<>]*>\n){3}<title>(?P<title>[^<]*)</title>\n<style>.*?</style>\n"
    r"</head>\n<body>\n<header>\n(?:<a id=\"index\" [^<>]*>← All recordings</a>)?<h1[^<>]*>(?P=title)</h1>\n"
    r"<p>[\s\d,·a-z]*(?:<span class=\"problem\">[^<]*</span>)?\s*(?:<label>.*?</label>\n)?</p>\n</header>\n"
    r"<div class=\"columns\">\n<main>\n(?P<main>.*)</main>\n(?:<aside>.*</aside>\n)?</div>\n"
    r"(?:<footer>.*</footer>\n<script>.*</script>\n)?</body>\n</html>\n?",
    re.DOTALL,
)
_PAGE_MARKUP = re.compile(
    r'<div class="margin">.*?</div>|<p class="problem".*?</p>|<p>No words were heard\.</p>|<del>.*?</del>'
    r"|</?(?:section|p|span|ins)\b[^<>]*>",
    re.DOTALL,
)
_CUE_MARKUP = re.compile(r"\AWEBVTT\n|^(?:\d+\n)?\S+ --> \S+\n(?:\[Channel \d+\] |<v Channel \d+>)?|\u2060", re.M)
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d)[,.](\d{3})")

logger = logging.getLogger(__name__)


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
        Entry(keys[e.key], storage.unsigned(e.path), e.name, unsigned_fields(e.fields, e.path), e.turns) for e in old
    ]
    new = {name: value for name, value in header.items() if name not in ("version", "aliases", "entries", "work")}
    new["tags"] = {keys[entry.key]: entry.key for entry in old if str(entry.name).endswith(entry.key[:8])}
    if header["version"] == 1:
        new |= {"given": header["settings"], "terms": header.get("index", []), "list_in_doubt": True}
        _adopt_files(output, new, [entry._replace(key=keys[entry.key]) for entry in old])
    store.write(PLAN, new, map(json.dumps, entries))


def settle_list(header: dict[str, Any], given: Mapping[str, Any], terms: Sequence[Term]) -> dict[str, Any]:
    """The header with the list that is `given` as its own, if that may be the one that version 1 was given.

    That version stored a digest of the list as it had read it: with its bullets, and without terms such as "C#".
    """
    before, now = header["given"].get("--vocab"), given.get("--vocab")
    if not (header.get("list_in_doubt") and before and now and before != now):
        return header
    count, written = int(before.split()[0].replace(",", "")), [term.written.casefold() for term in terms]
    is_as_long = sum(bool(re.fullmatch("[a-z ]+", term)) for term in written) <= count <= len(written)
    if not (is_as_long and all(any(term in old.casefold() for term in written) for old, *_ in header["terms"])):
        return header
    logger.warning(
        "an earlier release began this job, and may have read the list otherwise; its finished rows stay as they are. "
        "If you have changed the list since, start again with --overwrite"
    )
    return header | {"given": header["given"] | {"--vocab": now}}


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
                    path = storage.unsigned(row.path) if row else ""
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
                    audio = stamps.get(found.key, Stamp(storage.unsigned(found.path)))
                correction = audio, float(offset), digest(line), row, time_of(file)
                latest[audio.content, offset, row["plain_text"]] = correction
        corrections = Corrections(store)
        for correction in latest.values():
            corrections.keep(*correction)
    for file in files:  # oldest first, so that what a kill leaves never undoes a later correction
        store.remove([file])


def _adopt_files(output: Output, header: Mapping[str, Any], entries: Sequence[Entry]) -> None:
    """Version 1 kept no ledgers. They are made from those of its files that nobody has changed."""
    mirror, catalogue = output.mirror(header), output.store.catalogue(header["settings"])
    by_result = collections.defaultdict(list)
    for entry in (entry for entry in entries if entry.key in catalogue.done):
        by_result[catalogue.done[entry.key].result].append(entry)
    present = {f"{output.path}/{name}" for name in storage.find(output.path)} if output.is_folder else ()
    rows = set()
    for result, fields in output.store.results(catalogue, by_result):
        for entry in by_result[result]:
            rows.add(digest(writers.dumps(row := output_row(entry.fields, json.loads(fields)))))
            paths = {format: path for format, path in mirror.paths(entry).items() if path in present}
            own = {format: path for format, path in paths.items() if _is_unchanged(format, _read(path), row)}
            mirror.ledger(entry).adopt(dict.fromkeys(paths) | own)
    with contextlib.suppress(FileNotFoundError, ValueError, TypeError), storage.open_file(output.file) as file:
        if all("error" in (row := loads(line.decode())) or digest(writers.dumps(row)) in rows for line in file):
            output.ledger.adopt({"rows": output.file})
    page = _PAGE.fullmatch(_read(path)) if (path := f"{output.path}/{INDEX}") in present else None
    if page and all(line.lstrip()[:1] in "<" for line in page["main"].split("\n")):
        output.ledger.adopt({"index": path})


def _is_unchanged(format: str, text: str, row: Mapping[str, Any]) -> bool:
    """Today's pages and subtitles are laid out otherwise, so those are checked for the row's words and times."""
    said = "".join(printable(row["pred_text"]).split())
    if format == "html":
        page = _PAGE.fullmatch(text)
        return page is not None and "".join(html.unescape(_PAGE_MARKUP.sub("", page["main"])).split()) == said
    if format in ("srt", "vtt"):
        shown = "".join((html.unescape if format == "vtt" else str)(_CUE_MARKUP.sub("", text)).split())
        edges = {round(1000 * at) for word in row["words"] for at in (word["start"], word["end"], word["start"] + 1)}
        times = {((int(h) * 60 + int(m)) * 60 + int(s)) * 1000 + int(ms) for h, m, s, ms in _CLOCK.findall(text)}
        is_split = any("channel" in word for word in row["words"])  # then cues may come in another order
        return times <= edges and (sorted(shown) == sorted(said) if is_split else shown == said)
    with contextlib.suppress(ValueError):
        return text.count("\n") == 1 and loads(text) == row if format == "json" else text == writers.render("txt", row)
    return False


def _read(path: str) -> str:
    return storage.read(path).decode(errors="replace")
