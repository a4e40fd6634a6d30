"""Manifests, whose rows each name a recording or a span of one: JSON lines in NeMo's format, or a sheet."""

import contextlib
import functools
import json
import logging
import math
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jaxbias.engine.sources import Source
from jaxbias.errors import InputError, ManifestError
from jaxbias.io import storage
from jaxbias.io.text_files import decode_text
from jaxbias.jobs.inputs import sheet
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.lists import terms_from_json
from jaxbias.vocabulary.term import Term

_MAX_SECONDS = 1e8  # three years: anything longer is in some other unit
# JSON has no such constants. pandas and NumPy write NaN for what is missing; an infinity is kept as text.
_DECODER = json.JSONDecoder(
    parse_constant=lambda name: None if name == "NaN" else name,
    parse_float=lambda text: number if math.isfinite(number := float(text)) else text,
)
_START = re.compile(r"(start|begin)([\W_]*(time|s|secs?|seconds|ms))*\W*")
_PLAIN_PATH = re.compile(r"/?\w[\w.-]*(?:/\w[\w.-]*)*", re.ASCII)  # most are, and need no tidying
_CODE_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # around a manifest that was copied from a chat
_EXAMPLE = '{"audio_filepath": "call.wav"}'

logger = logging.getLogger(__name__)


class Row(NamedTuple):
    """One recording to transcribe. Its fields stay text until they are wanted, as a job may hold millions of rows.

    Attributes:
        path: absolute, or a URL.
        line: all its fields, as a JSON object.
        offset: the second at which it starts.
        duration: its length in seconds; None reads to the end.
        has_terms: whether it has a list of its own.
        language: the code of what is spoken, if the row says.
    """

    path: str
    line: str
    offset: float = 0.0
    duration: float | None = None
    has_terms: bool = False
    language: str | None = None

    @property
    def fields(self) -> dict[str, Any]:
        return loads(self.line)

    @property
    def name(self) -> str:
        """Its path as it was given."""
        return _by_name(self.fields)["audio_filepath"]

    @property
    def listed(self) -> list[Any]:
        """Its terms as they were given."""
        return _listed(_by_name(self.fields))

    @property
    def source(self) -> Source:
        return Source(self.path, self.offset, self.duration, self.language, self.listed if self.has_terms else ())

    @property
    def terms(self) -> list[Term]:
        return terms_of(self.fields) if self.has_terms else []


def read_manifest(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> list[Row]:
    """The rows of a manifest, at a path or a URL. Its audio is not opened, and need not exist."""
    folder, rows = _folder(os.fspath(path)), []
    unit, lines = _lines(os.fspath(path), encoding)
    for number, line in lines:
        try:
            rows.append(_row(line, _object(line), folder))
        except ManifestError as error:
            raise ManifestError(f"{storage.bare(os.fspath(path))}, {unit} {number}: {error}") from None
    if rows and (name := _unread_start(_by_name(rows[0].fields))):
        remedy = "to read a part of one, give 'offset' and 'duration' in seconds"
        logger.warning(
            "%s: %r is not used, so each file is read from its start; %s", storage.bare(str(path)), name, remedy
        )
    return rows


def row_of(path: str, fields: dict[str, Any]) -> Row:
    """The row with these `fields`, whose recording has been found at `path`."""
    return _row(json.dumps(fields), _by_name(fields), "/")._replace(path=path)


def loads(text: str) -> Any:
    """JSON as a manifest may have it, as values that JSON can hold."""
    return _DECODER.decode(text)


def as_read(fields: dict[str, Any]) -> dict[str, Any]:
    """What pages and documents show of the row with `fields`, however it was typed."""
    fields = _by_name(fields)
    texts = {name: fields.get(name) for name in ("title", "date", "speaker")}
    return {
        "audio_filepath": storage.bare(fields.get("audio_filepath", "")),
        **{name: _seconds(fields, name) for name in ("offset", "duration")},
        **{name: " ".join(str(text).split()) if type(text) in (str, int) else None for name, text in texts.items()},
    }


def language_of(fields: dict[str, Any]) -> str | None:
    given = _by_name(fields).get("language")
    return _language(given.strip().lower()) if isinstance(given, str) else None


def read_objects(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a manifest or an output file, with their keys in lower case, each after its file and line."""
    unit, lines = _lines(os.fspath(path), encoding)
    for number, line in lines:
        place = f"{storage.bare(os.fspath(path))}, {unit} {number}"
        try:
            fields = _object(line)
        except ManifestError as error:
            raise ManifestError(f"{place}: {error}") from None
        yield place, fields


def terms_of(fields: dict[str, Any], place: str | None = None, *, strict: bool = False) -> list[Term]:
    return terms_from_json(_listed(_by_name(fields)), place, strict=strict)


def _lines(path: str, encoding: str) -> tuple[str, Iterator[tuple[int, str]]]:
    """What the file's entries are called, and the number and the JSON of each."""
    name = storage.bare(path)
    try:
        text = decode_text(storage.read(storage.absolute(path)), encoding)
        text = _CODE_FENCE.sub("", text) if "```" in text else text
        if name.lower().endswith(sheet.SUFFIXES):
            return "line", iter(sheet.lines(text, name, _folder(path)))
        if text.lstrip().startswith("["):
            return "item", enumerate(map(json.dumps, _parse(text.lstrip())), 1)
    except OSError as error:
        raise ManifestError(f"cannot read {name} ({storage.reason(error)}); check the path") from error
    except InputError as error:
        raise ManifestError(f"{name}: {error}") from None
    lines = enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    # Joined files keep their byte order marks.
    return "line", ((number, bare) for number, line in lines if (bare := line.lstrip("\ufeff").strip()))


def _folder(path: str) -> str:
    """Where the manifest's relative paths start. A login serves there too, and a signature does not."""
    path = storage.absolute(path)
    return posixpath.dirname(re.split("[?#]", path)[0] if storage.is_web(path) else path).rstrip("/") + "/"


def _unread_start(fields: dict[str, Any]) -> str | None:
    """The name of a field such as "start". It is never taken for the offset, as its unit and meaning vary."""
    return None if "offset" in fields else next(filter(_START.fullmatch, fields), None)


def _object(line: str) -> dict[str, Any]:
    if not isinstance(fields := _parse(line), dict):
        raise ManifestError(f"{line:.40} is no object; give one such as {_EXAMPLE}")
    return _by_name(fields)


def _parse(text: str) -> Any:
    try:
        value, end = _DECODER.raw_decode(text)
        return value if end == len(text) else _DECODER.decode(text)  # which is slower, and explains what follows
    except (ValueError, RecursionError) as error:
        shown, cause = text[:30] + "…" * (len(text) > 30), str(error).replace("line 1 column", "column")
        remedy = f"give one object a line, such as {_EXAMPLE}"
        raise ManifestError(f"{shown!r} is not valid JSON ({cause}); {remedy}") from None


def _by_name(fields: dict[str, Any]) -> dict[str, Any]:
    return fields if _are_tidy(*fields) else {key.strip().lower(): value for key, value in fields.items()}


@functools.lru_cache(64)  # a million rows have the same few keys
def _are_tidy(*keys: str) -> bool:
    return all(key == key.strip().lower() for key in keys)


def _row(line: str, fields: dict[str, Any], folder: str) -> Row:
    if "audio_filepath" not in fields:
        raise ManifestError(f"it has the keys {list(fields)[:9]} but not 'audio_filepath'; add that key")
    path, terms = fields["audio_filepath"], _listed(fields)
    if not isinstance(path, str) or not path.strip() or "\0" in path:
        raise ManifestError(f"audio_filepath is {path!r:.60}; give a path or a URL")
    offset, duration = _seconds(fields, "offset"), _seconds(fields, "duration") or None  # to NeMo too, 0 means all
    language = language_of(fields) if "language" in fields else None
    return Row(_locate(path, folder), line, offset, duration, bool(terms), language)


@functools.lru_cache(1024)  # which also has each value warned of once
def _language(given: str) -> str | None:
    """The field may have been meant for another program, so a bad one stops nothing."""
    try:
        return parse_language(given) if given else None
    except InputError:
        logger.warning("the language %r of a row is not used; give a code, such as en or de", given[:40])
        return None


def _listed(fields: dict[str, Any]) -> list[Any]:
    if not isinstance(terms := fields.get("terms") or [], list):
        raise ManifestError(f'the terms are {terms!r:.60}; give a list, such as ["Valjean", "Javert"]')
    return terms


def _locate(path: str, folder: str) -> str:
    """Where `path` leads. One typed on another system may have backslashes, stray spaces or other accents."""
    if _PLAIN_PATH.fullmatch(path):
        return path if path[0] == "/" else folder + path
    exact = storage.absolute(path.strip() if storage.is_web(path.strip()) else path, folder)
    if (path.isascii() and "\\" not in path and path == path.strip()) or storage.is_url(exact):
        return exact
    tidied = path.strip().replace("\\", "/")
    for spelling in path, tidied, unicodedata.normalize("NFC", tidied), unicodedata.normalize("NFD", tidied):
        with contextlib.suppress(OSError):
            if Path(found := storage.absolute(spelling, folder)).exists():
                return found
    return exact


def _seconds(fields: dict[str, Any], name: str) -> float:
    if (value := fields.get(name)) is None or value == "":
        return 0.0
    try:
        if not isinstance(value, bool) and 0 <= (seconds := float(value)) < _MAX_SECONDS:
            return seconds + 0.0  # not -0.0
    except (TypeError, ValueError, OverflowError):
        pass
    raise ManifestError(f"the {name} is {value!r:.40}; give a number of seconds, such as 12.5")
