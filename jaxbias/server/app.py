"""The routes, the key, and what goes on in the background."""

import contextlib
import hmac
import logging
import time
from collections.abc import AsyncIterator, Collection
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.endpoint import Transcriptions
from jaxbias.server.limits import Refusal
from jaxbias.server.metrics import Metrics
from jaxbias.server.origins import OriginCheck
from jaxbias.server.prompts import prompt_terms
from jaxbias.server.realtime.route import Realtime
from jaxbias.server.reloading import ListWatcher, count_terms
from jaxbias.server.responses import json_response, language_name, refused

_TRANSCRIPTIONS, _HEALTH = "/v1/audio/transcriptions", "/health"
_ALIASES = "whisper-1", "gpt-transcribe", "gpt-live-transcribe"  # Clients choose what they send by these names.
_KEY_PROTOCOL = "openai-insecure-api-key."

logger = logging.getLogger(__name__)


def make_app(
    dispatcher: Dispatcher,
    watcher: ListWatcher,
    *,
    name: str,
    key: str | None,
    origins: Collection[str],
    warm_seconds: float,
) -> Starlette:
    """Requests are answered from the start, though until the health route is ready they may wait for a compiler.

    Args:
        dispatcher: which the app opens and closes.
        watcher: of the server's list.
        name: by which the model is listed.
        key: what clients must show, if anything.
        origins: of the web pages that may use any route.
        warm_seconds: the longest lone clip for which the encoder is compiled at the start.
    """
    metrics, created, state = Metrics(), int(time.time()), "warming"
    metrics.terms.set_function(lambda: count_terms(dispatcher.options))
    metrics.ready.set_function(lambda: state == "ready")

    async def warm_and_watch() -> None:
        nonlocal state
        try:
            await anyio.to_thread.run_sync(_load_words, dispatcher.options.decoding.language or "en")
            await dispatcher.warm_up(warm_seconds)
        except Exception as error:
            logger.error("the server cannot get ready: %s", error)
            state = "failed"
        else:
            logger.info("ready")
            state = "ready"
        await watcher.watch(dispatcher, metrics)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with dispatcher:
            async with anyio.create_task_group() as group:
                group.start_soon(warm_and_watch)
                yield
                group.cancel_scope.cancel()

    def described(model: str) -> dict[str, Any]:
        return {"id": model, "object": "model", "created": created, "owned_by": "jaxbias"}

    async def models(_: Request) -> Response:
        return json_response({"object": "list", "data": [*map(described, (name, *_ALIASES))]})

    async def model(request: Request) -> Response:
        return json_response(described(request.path_params["model"]))

    async def health(_: Request) -> Response:
        return json_response({"status": state}, 200 if state == "ready" else 503)

    routes = [
        Route(_TRANSCRIPTIONS, Transcriptions(dispatcher, metrics), methods=["POST"]),
        WebSocketRoute("/v1/realtime", realtime := Realtime(dispatcher, metrics)),
        Route("/v1/models", models),
        Route("/v1/models/{model:path}", model),
        Route(_HEALTH, health),
        Route("/metrics", lambda _: metrics.response()),
    ]
    middleware = [Middleware(OriginCheck, origins, bool(key))]  # It goes first, since a preflight shows no key.
    middleware += [Middleware(_KeyCheck, key)] if key else []
    app = Starlette(
        routes=routes, middleware=middleware, exception_handlers={HTTPException: _no_route}, lifespan=lifespan
    )
    app.state.drain = realtime.drain
    return app


class _KeyCheck:
    """Turns a request without the key away before its body is read. The health route needs none."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        needs_key = scope["type"] != "lifespan" and scope["path"] != _HEALTH
        if needs_key and not hmac.compare_digest(_given_key(scope).encode(errors="backslashreplace"), self._key):
            message = "the API key is wrong or missing; send the server's, as Authorization: Bearer KEY"
            app = refused(Refusal(message, status=401, code="invalid_api_key"))
        await app(scope, receive, send)


def _given_key(scope: Scope) -> str:
    """A browser cannot set the headers of a WebSocket, so it gives the key as a protocol."""
    for protocol in scope.get("subprotocols", ()):
        if protocol.startswith(_KEY_PROTOCOL):
            return protocol.removeprefix(_KEY_PROTOCOL)
    scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else ""


async def _no_route(request: Request, error: Any) -> Response:
    message = f"there is no route {request.method} {request.scope['path'][:100]}; POST recordings to {_TRANSCRIPTIONS}"
    response = refused(Refusal(message, status=error.status_code, code="unknown_url"))
    response.headers.update(error.headers or {})
    return response


def _load_words(language: str) -> None:
    """The first call of each reads word lists."""
    prompt_terms("This is what the first request would wait for.", language)
    language_name(language)
