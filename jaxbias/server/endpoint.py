"""POST /v1/audio/transcriptions."""

import contextlib
import time
from collections.abc import AsyncIterator, Iterator

import anyio
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from jaxbias.errors import AudioError
from jaxbias.server import responses
from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.forms import read_form
from jaxbias.server.limits import Refusal, own_fault
from jaxbias.server.metrics import Metrics
from jaxbias.server.uploads import Upload, received
from jaxbias.writers import Layout

_ABANDONED = 499  # as proxies count a client that has left


class Transcriptions:
    """A plain ASGI app, so that it can notice a disconnect while it works, and send its status as late as possible."""

    def __init__(self, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._dispatcher, self._metrics, self._under_way = dispatcher, metrics, 0
        metrics.under_way.set_function(lambda: self._under_way)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        events, status = responses.EventStream(send), 200
        try:
            with self._place():
                await self._answer(scope, receive, send, events)
        except ClientDisconnect:
            status = _ABANDONED
        except Exception as error:
            refusal = error if isinstance(error, Refusal) else own_fault()
            await (events.fail(refusal) if events.begun else responses.refused(refusal)(scope, receive, send))
            status = refusal.status
        self._metrics.requests.labels(status).inc()

    async def _answer(self, scope: Scope, receive: Receive, send: Send, events: responses.EventStream) -> None:
        dispatcher, start = self._dispatcher, time.monotonic()
        context = dispatcher.model, dispatcher.options, dispatcher.limits
        async with received(scope, receive, dispatcher.limits) as upload, _until_client_leaves(receive):
            form = await anyio.to_thread.run_sync(read_form, upload.fields, *context)
            with _named(upload):
                # Speakers, clean text and paragraphs are known only at the end.
                is_live = form.stream and not form.finds_speakers and form.layout == Layout()
                source, progress = form.source(upload.path), events.progress if is_live else None
                embedder = await dispatcher.embedder() if form.finds_speakers else None
                transcript, seconds = await dispatcher.transcribe(source, progress, embedder, form.speaker_count)
        answer = transcript, seconds, form, tables.terms if (tables := context[1].tables) else ()
        if form.stream:
            await events.finish(transcript, await anyio.to_thread.run_sync(responses.json_fields, *answer))
        else:
            response = await anyio.to_thread.run_sync(responses.transcription, *answer)
            await response(scope, receive, send)
        self._metrics.seconds.observe(time.monotonic() - start)
        self._metrics.audio.inc(seconds)
        self._metrics.edits.inc(len(transcript.edits))

    @contextlib.contextmanager
    def _place(self) -> Iterator[None]:
        if self._under_way >= (most := self._dispatcher.limits.requests):
            raise Refusal(f"the server has {most:,} requests under way; try again soon", status=429, code="queue_full")
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1


@contextlib.asynccontextmanager
async def _until_client_leaves(receive: Receive) -> AsyncIterator[None]:
    """Cancels its block and raises ClientDisconnect if the client leaves. The body must have been read."""

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        raise ClientDisconnect

    try:
        async with anyio.create_task_group() as group:
            group.start_soon(watch)
            yield
            group.cancel_scope.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


@contextlib.contextmanager
def _named(upload: Upload) -> Iterator[None]:
    """Speaks of the file by the client's name for it, and not by its place on the server."""
    try:
        yield
    except AudioError as error:
        raise Refusal(str(error).replace(upload.path, upload.name), "file", code="invalid_audio") from None
