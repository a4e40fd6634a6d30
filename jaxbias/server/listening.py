"""The socket, and the HTTP server on it."""

import ipaddress
import socket

import uvicorn
from starlette.applications import Starlette

from jaxbias.errors import InputError


def listen(host: str, port: int, *, beyond_loopback: bool) -> socket.socket:
    """A listening socket. Port 0 is any that is free."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 if the name has it
        if not (beyond_loopback or ipaddress.ip_address(address[0]).is_loopback):
            raise InputError(
                f"other machines can reach {host}; set a key with JAXBIAS_API_KEY or --api-key, or give --no-api-key"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot listen on {host!r}, port {port} ({cause}); check --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else a body waits 40 ms behind its headers.
    return listener


def base_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"


def http_server(app: Starlette) -> uvicorn.Server:
    """On SIGTERM or Ctrl-C it accepts no more, lets the requests under way finish, and raises the signal again."""

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            """Uvicorn would cut WebSockets off at once."""
            for server in self.servers:
                server.close()
            if hasattr(app.state, "drain"):  # only an app with WebSockets has one
                await app.state.drain()
            await super().shutdown(sockets)

    # A client that is far ahead of the engine is not read, so its answer to a ping may be late. Audio compresses badly.
    sockets: dict = {"ws": "websockets-sansio", "ws_ping_timeout": None, "ws_per_message_deflate": False}
    return Server(uvicorn.Config(app, lifespan="on", log_config=None, access_log=False, **sockets))
