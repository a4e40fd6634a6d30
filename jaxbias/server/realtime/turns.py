"""Takes a session's turns through the engine, one after the other, and sends their text."""

import collections
import dataclasses
import time
from collections.abc import Awaitable, Callable
from typing import Any

import anyio

from jaxbias.engine.options import Request
from jaxbias.errors import AudioError
from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.limits import Refusal, own_fault
from jaxbias.server.metrics import Metrics
from jaxbias.server.responses import logprobs
from jaxbias.transcript.live import Due, LiveText
from jaxbias.vocabulary.language import detect_language

Send = Callable[..., Awaitable[None]]  # is given an event's type, and its fields as keywords

_TRANSCRIPTION = "conversation.item.input_audio_transcription"
_MOST_SECONDS, _MOST_TURNS = 600.0, 512  # that may wait. Beyond that the client is not read, nor are its pings.
_ROW_FIELDS = "plain_text", "edits", "suggestions", "words", "gaps", "punctuation_error"


@dataclasses.dataclass(eq=False)
class Item:
    """A turn, as the API calls it.

    Attributes:
        request: its list and options, which may change until it is committed.
        logprobs: whether its tokens' log-probabilities are wanted.
        seconds: its length, once it is committed.
        committed_at: when that was, by the clock.
        is_dropped: whether it was cleared or has failed.
    """

    id: str
    text: LiveText
    request: Request
    logprobs: bool
    seconds: float = 0.0
    committed_at: float | None = None
    is_dropped: bool = False


class Turns:
    """Its owner `add`s turns, and calls `notice` whenever it has changed one."""

    def __init__(self, dispatcher: Dispatcher, metrics: Metrics, send: Send) -> None:
        self._dispatcher, self._metrics, self._send = dispatcher, metrics, send
        self._waiting: collections.deque[Item] = collections.deque()
        self._earlier: LiveText | None = None  # of the last turn that was completed
        self._changed, self._interim = anyio.Event(), anyio.CancelScope()

    def add(self, turn: Item) -> None:
        self._waiting.append(turn)

    def notice(self) -> None:
        """An interim gives way to the final text."""
        if self._waiting and (self._waiting[0].is_dropped or self._waiting[0].text.due is Due.FINAL):
            self._interim.cancel()
        self._changed.set()
        self._changed = anyio.Event()

    async def wait_for_room(self) -> None:
        await self._until(
            lambda: len(self._waiting) < _MOST_TURNS and sum(t.text.backlog for t in self._waiting) < _MOST_SECONDS
        )

    async def wait_for_all(self) -> None:
        await self._until(lambda: not self._waiting)

    async def transcribe(self) -> None:
        """Runs until it is cancelled."""
        while True:
            await self._until(lambda: self._waiting)
            await self._transcribe(self._waiting[0])
            self._waiting.popleft()
            self.notice()

    async def _transcribe(self, turn: Item) -> None:
        text, sent, item = turn.text, 0, {"item_id": turn.id, "content_index": 0}
        if self._earlier:
            text.follow(self._earlier)
        while True:
            await self._until(lambda: text.due or turn.committed_at or turn.is_dropped)
            if turn.is_dropped:
                return
            if not text.due:
                break
            try:
                await self._advance(turn)
            except Exception as error:
                turn.is_dropped = True
                refusal = Refusal(str(error), code="invalid_audio") if isinstance(error, AudioError) else own_fault()
                await self._send(f"{_TRANSCRIPTION}.failed", **item, **refusal.fields())
            if not turn.is_dropped and (delta := text.latest.committed[sent:]):
                sent += len(delta)
                await self._send(f"{_TRANSCRIPTION}.delta", **item, delta=delta)
            self.notice()
        self._earlier = text
        await self._send(f"{_TRANSCRIPTION}.completed", **item, **self._completed(turn))

    async def _advance(self, turn: Item) -> None:
        """Decodes what is due, unless that is an interim and the turn moves on while it waits."""
        text, dispatcher = turn.text, self._dispatcher
        with anyio.CancelScope() as scope:
            if text.due is Due.INTERIM:
                self._interim = scope
                await dispatcher.wait_for_lull()
                if text.due is not Due.INTERIM:  # A final window is handed out once, so nothing may cancel it.
                    return
            is_final = text.due is Due.FINAL
            recording = await dispatcher.hear_live(text.windows(), turn.request, is_final=is_final)
        if not scope.cancelled_caught:
            await anyio.to_thread.run_sync(text.update, recording)

    def _completed(self, turn: Item) -> dict[str, Any]:
        transcript = turn.text.transcript()
        self._metrics.turn_seconds.observe(time.monotonic() - (turn.committed_at or 0.0))
        self._metrics.edits.inc(len(transcript.edits))
        language = turn.request.options.language or detect_language(transcript.plain_text) or transcript.language
        row, asked = transcript.to_row(), {"logprobs": logprobs(transcript)} if turn.logprobs else {}
        return {
            "transcript": transcript.text,
            "usage": {"type": "duration", "seconds": round(turn.seconds, 3)},
            "languages": [{"code": language}] if language else [],
            **asked,
        } | {name: row[name] for name in _ROW_FIELDS if name in row}

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._changed.wait()
