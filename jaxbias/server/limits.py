"""What the server accepts, and how it says no."""

import dataclasses
import logging
import traceback
from typing import Any

_CHARACTERS_A_TERM, _LEAST_CHARACTERS = 30, 30_000
_KINDS = {429: "rate_limit_error", 500: "server_error"}

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Limits:
    """Each bounds what one request can cost the others.

    Attributes:
        megabytes: of a request's body.
        minutes: of its audio.
        terms: of its own list, in which each reading and each 'never' phrase counts as one more.
        requests: that are being received, waiting or being transcribed.
        sessions: of live audio, that are open at once. Each has the other limits, and each event is a body.
        silence: the seconds after which a client that stops sending is given up.
    """

    megabytes: float = 200.0
    minutes: float = 180.0
    terms: int = 1000
    requests: int = 128
    sessions: int = 128
    silence: float = 60.0

    @property
    def characters(self) -> int:
        """Of a prompt, and of a request's list. Tables grow with the letters of their terms."""
        return max(_CHARACTERS_A_TERM * self.terms, _LEAST_CHARACTERS)


class Refusal(Exception):
    """An error as the API reports it. `param` is the field that is at fault."""

    def __init__(self, message: str, param: str | None = None, *, status: int = 400, code: str | None = None) -> None:
        super().__init__(message)
        self.param, self.status, self.code = param, status, code

    def fields(self) -> dict[str, Any]:
        kind = _KINDS.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}


def too_large(what: str, param: str | None, flag: str) -> Refusal:
    return Refusal(f"{what}; send less, or start the server with a higher {flag}", param, status=413, code="too_large")


def own_fault() -> Refusal:
    """Logs the exception that is being handled. The client learns nothing of it."""
    for line in ["a request failed:", *traceback.format_exc().splitlines()]:
        logger.error("%s", line)
    return Refusal("the server failed on this request; its log says why", status=500)
