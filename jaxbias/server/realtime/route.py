"""The WebSocket route /v1/realtime."""

import anyio
from starlette import status
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.limits import Refusal, own_fault
from jaxbias.server.metrics import Metrics
from jaxbias.server.realtime.session import Session
from jaxbias.server.responses import refused

_PROTOCOL = "realtime"  # A browser names it beside its key, and must be told that it was chosen.


class Realtime:
    def __init__(self, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._dispatcher, self._metrics = dispatcher, metrics
        self._sessions: dict[Session, anyio.Event] = {}  # each with the event of its end
        metrics.open_sessions.set_function(lambda: len(self._sessions))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        socket = WebSocket(scope, receive, send)
        if refusal := self._refusal(socket):
            self._metrics.sessions.labels("refused").inc()
            return await socket.send_denial_response(refused(refusal))
        session, outcome = Session(socket, self._dispatcher, self._metrics), "ended"
        self._sessions[session] = anyio.Event()
        try:
            await socket.accept(_PROTOCOL if _PROTOCOL in scope["subprotocols"] else None)
            await session.run()
        except* (WebSocketDisconnect, TimeoutError):
            outcome = "left"
        except* Exception:
            outcome = "failed"
            own_fault()
        finally:
            self._sessions.pop(session).set()
            self._metrics.sessions.labels(outcome).inc()

    async def drain(self) -> None:
        """Ends every session, and waits until each has sent the text of what it has heard."""
        while self._sessions:
            for session in self._sessions:
                session.end(status.WS_1012_SERVICE_RESTART, "the server is shutting down")
            await next(iter(self._sessions.values())).wait()

    def _refusal(self, socket: WebSocket) -> Refusal | None:
        if socket.query_params.get("intent", "transcription") != "transcription":
            return Refusal("this server only transcribes; give intent=transcription", "intent")
        if len(self._sessions) >= (most := self._dispatcher.limits.sessions):
            return Refusal(f"the server has {most:,} sessions open; try again soon", status=429, code="queue_full")
        return None
