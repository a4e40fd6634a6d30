"""Serves a job's pages and recordings to the reviewer's own browser, and takes the decisions that they send back.

Any site that the browser has open can send requests to loopback. So every address holds a secret token, the host must
be this one, which a rebound DNS name is not, and a decision must come from this origin.
"""

import json
import mimetypes
import secrets
from pathlib import Path
from typing import Protocol

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from jaxbias.errors import InputError
from jaxbias.io.terminal import printable
from jaxbias.review.files import MAX_BYTES, Review

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Reviewable(Protocol):
    """What is served. An unknown `key` gives None."""

    def index(self) -> str: ...
    def page(self, key: str) -> str | None: ...
    def recording(self, key: str) -> Path | None: ...
    def decide(self, review: Review) -> list[str]: ...


def make_app(job: Reviewable, port: int, token: str) -> Starlette:
    """The index is at /TOKEN/. `port` is the one that the browser sees."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def check(request: Request) -> None:
        if (host := request.headers.get("host")) not in hosts:
            raise HTTPException(403, "this serves only its own address")
        if not secrets.compare_digest(request.path_params.get("token", "").encode(), token.encode()):
            raise HTTPException(403, "open the address that `jaxbias review` printed when it last started")
        if request.method == "POST" and request.headers.get("origin") != f"http://{host}":
            raise HTTPException(403, "only its own pages can send decisions")

    def index(request: Request) -> Response:
        check(request)
        return HTMLResponse(job.index(), headers=_HEADERS)

    def page(request: Request) -> Response:
        check(request)
        if (html := job.page(request.path_params["key"])) is None:
            raise HTTPException(404, "the job has no such recording now; go back to the index")
        return HTMLResponse(html, headers=_HEADERS)

    def audio(request: Request) -> Response:
        check(request)
        if not (path := job.recording(request.path_params["key"])):
            raise HTTPException(404)
        kind = mimetypes.guess_type(path)[0] or ""
        kind = kind if kind.startswith(("audio/", "video/")) else "application/octet-stream"
        return FileResponse(path, media_type=kind, headers=_HEADERS)

    async def decide(request: Request) -> Response:
        check(request)
        try:
            review = Review.parse(json.loads(await request.body()))
        except (InputError, ValueError, RecursionError):
            raise HTTPException(400, "that is no review") from None
        notes = await run_in_threadpool(job.decide, review)
        return JSONResponse({"notes": list(map(printable, notes))}, headers=_HEADERS)

    def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(printable(str(error)), 409, _HEADERS)

    routes = [
        Route("/", index),
        Route("/{token}/", index),
        Route("/{token}/{key}", page),
        Route("/{token}/{key}", decide, methods=["POST"], max_body_size=MAX_BYTES),
        Route("/{token}/{key}/audio", audio),
    ]
    return Starlette(routes=routes, exception_handlers={InputError: refuse, OSError: refuse})
