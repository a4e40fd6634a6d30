"""Receives a request's body, within limits, and leaves its audio in a file that a reader can open."""

import collections
import contextlib
import json
import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from typing import IO, NamedTuple

import anyio
from starlette.datastructures import FormData, Headers, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message, Receive, Scope

from jaxbias.server.forms import Fields
from jaxbias.server.limits import Limits, Refusal, too_large
from jaxbias.server.prompts import SEPARATOR

_SPARE_FIELDS = 100
_LISTS = "keywords", "languages", "include", "timestamp_granularities"
_INDEX = re.compile(r"\[\d*\]$")


class Upload(NamedTuple):
    path: str  # of the server's own choosing
    name: str  # what the client calls the file, which serves only in messages
    fields: Fields


@contextlib.asynccontextmanager
async def received(scope: Scope, receive: Receive, limits: Limits) -> AsyncIterator[Upload]:
    """The upload, whose file lasts as long as the context."""
    with tempfile.NamedTemporaryFile(prefix="jaxbias-") as copy:
        async with contextlib.AsyncExitStack() as spooled:
            request = Request(scope, _limited(scope, receive, limits))
            try:
                form = await spooled.enter_async_context(
                    request.form(max_files=8, max_fields=limits.terms + _SPARE_FIELDS)
                )
            except HTTPException as error:
                raise _explained(error.detail) from None
            if not (len(files := form.getlist("file")) == 1 and isinstance(file := files[0], UploadFile)):
                raise Refusal("give one recording as a file in the field 'file', in multipart/form-data", "file")
            fields = await anyio.to_thread.run_sync(_fields, form)
            await anyio.to_thread.run_sync(_copy, file.file, copy.file)
        try:
            yield Upload(copy.name, (file.filename or "the file")[:100], fields)
        finally:
            copy.truncate(0)  # A reader keeps its last file open, and with that the audio on the disk.


def _limited(scope: Scope, receive: Receive, limits: Limits) -> Receive:
    most, total = limits.megabytes * 1e6, 0
    declared = Headers(scope=scope).get("content-length", "")

    def check(size: int) -> None:
        if size > most:
            raise too_large(f"the request passes the limit of {limits.megabytes:g} MB", "file", "--max-megabytes")

    async def limited() -> Message:
        nonlocal total
        with anyio.move_on_after(limits.silence):
            message = await receive()
            check(total := total + len(message.get("body", b"")))
            return message
        raise Refusal(f"nothing more of the request came for {limits.silence:g} s; send it again", status=408)

    check(int(declared) if declared.isdecimal() else 0)
    return limited


def _explained(fault: str) -> Refusal:
    if fault.startswith("Too many fields"):
        return too_large("the request has more fields than it may have terms", None, "--max-terms")
    if "exceeded maximum size" in fault:
        return Refusal("a field of text passes the limit of 1 MB; shorten it", status=413, code="too_large")
    return Refusal(f"the body cannot be read ({fault}); send multipart/form-data")


def _fields(form: FormData) -> Fields:
    """Apps send an empty field for a setting that is not used. OpenAI's client sends a list as one field an item."""
    fields = collections.defaultdict(list)
    for name, value in form.multi_items():
        if not isinstance(value, str) and name != "file":
            raise Refusal(f"the field {name[:40]!r} holds a file; give its text instead", name[:40])
        if isinstance(value, str) and value.strip():
            bare = _INDEX.sub("", name)
            fields[bare].append(json.dumps([value]) if bare == "terms" != name else value)
    for name in _LISTS:
        if len(values := fields.get(name, [])) == 1 and (name in form or values[0].lstrip().startswith('["')):
            fields[name] = _items(name, values[0].strip())
    return {name: values for name, values in fields.items() if values}


def _items(name: str, value: str) -> list[str]:
    """Of a whole list in one field, as people write it for curl: between commas, or as JSON."""
    items = None if value.startswith(("[", "{")) else SEPARATOR.split(value)
    with contextlib.suppress(ValueError, RecursionError):
        items = items or json.loads(value)
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        raise Refusal(f"{name} is {value[:40]!r}; give a field {name}[] for each item, or a JSON list of strings", name)
    return [item.strip() for item in items if item.strip()]


def _copy(source: IO[bytes], target: IO[bytes]) -> None:
    shutil.copyfileobj(source, target)
    target.flush()
