"""Which web pages may use the server.

Any site that a browser has open can post a form or open a WebSocket to loopback. CORS would only keep the answer from
it, after the work is done. So a request that names a foreign origin is refused before its body is read.
"""

import functools
import ipaddress
import logging
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from jaxbias.server.limits import Refusal
from jaxbias.server.responses import refused

logger = logging.getLogger(__name__)


class OriginCheck:
    """Guards HTTP and WebSocket routes alike. Programs other than browsers name no origin, or the server's own.

    Args:
        app: what is guarded.
        allowed: origins as browsers write them, or "*" for all.
        has_key: whether `app` asks for a key.
    """

    def __init__(self, app: ASGIApp, allowed: Collection[str], has_key: bool) -> None:
        self._has_key = has_key
        self._cors = CORSMiddleware(
            app, allowed, ["GET", "POST"], ["*"], allow_private_network=True, expose_headers=["Retry-After"]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = self._cors
        headers = Headers(raw=list(scope.get("headers", ())))
        origin, host = headers.get("origin"), headers.get("host", "")
        if not (origin is None or self._cors.is_allowed_origin(origin) or self._is_own(origin, host)):
            _warn_of(origin := origin[:200])
            message = f"pages of {origin!r} may not use this server; start it with --allow-origin to let them in"
            app = refused(Refusal(message, status=403, code="origin_not_allowed"))
        await app(scope, receive, send)

    def _is_own(self, origin: str, host: str) -> bool:
        """A site can point its own name at this machine, so without a key a name proves nothing."""
        return origin in (f"http://{host}", f"https://{host}") and (self._has_key or _is_fixed(host))


def _is_fixed(host: str) -> bool:
    """Whether a Host header holds an address or "localhost", which no DNS server has a say in."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost"
    return True


@functools.lru_cache(64)
def _warn_of(origin: str) -> None:
    """A browser does not show the refusal to the page, so only the log can tell its user what to do."""
    logger.warning("a request from a page of %r was refused; if that app is yours, name it with --allow-origin", origin)
