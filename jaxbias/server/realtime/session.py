"""One session: the client's events, and where its turns begin and end."""

import contextlib
import secrets
import time
from typing import Any

import anyio
import pydantic_core
from starlette import status
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from jaxbias import writers
from jaxbias.audio.activity import Loudness, voice_detector
from jaxbias.audio.reading import Samples
from jaxbias.audio.utterances import Endpointing, Segmenter
from jaxbias.engine.options import Request
from jaxbias.errors import InputError
from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.forms import read_form
from jaxbias.server.limits import Refusal, too_large
from jaxbias.server.metrics import Metrics
from jaxbias.server.realtime.audio import AudioDecoder
from jaxbias.server.realtime.settings import Input, Settings, Transcription
from jaxbias.server.realtime.turns import Item, Turns
from jaxbias.transcript.live import LiveText

_BUFFER = "input_audio_buffer"


class Session:
    """The audio is always cut into utterances, so that silence is never decoded.

    With turn detection each utterance is a turn. Without it, a turn has all those since the last commit.
    """

    def __init__(self, socket: WebSocket, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._socket, self._dispatcher, self._metrics, self._limits = socket, dispatcher, metrics, dispatcher.limits
        self._settings, self._options = Settings(id=_new_id("sess")), dispatcher.options
        self._request = Request(self._options.tables, self._options.decoding)
        self._decoder = AudioDecoder(self._input.format)
        self._segmenter, self._detects_voice = Segmenter(Loudness(), Endpointing()), False
        self._turns = Turns(dispatcher, metrics, self._send)
        self._turn: Item | None = None  # the one that is not committed yet
        self._previous_id: str | None = None
        self._buffer_start = 0.0  # the time of the audio after the last turn
        self._ending: tuple[int, str] | None = None
        self._receiving = anyio.CancelScope()

    async def run(self) -> None:
        """Raises a group with WebSocketDisconnect if the client leaves, or with TimeoutError if it stops reading."""
        await self._send("session.created", session=self._settings.model_dump())
        async with anyio.create_task_group() as group:
            group.start_soon(self._turns.transcribe)
            while not self._ending:
                if message := await self._receive():
                    await self._answer(message)
            if self._turn:
                await self._commit()
            await self._turns.wait_for_all()
            with anyio.fail_after(self._limits.silence):
                await self._socket.close(*self._ending)
            group.cancel_scope.cancel()

    def end(self, code: int, reason: str) -> None:
        """Takes no more events, and closes once the speech so far has its text.

        It sends no `error`, after which clients would give up instead of connecting again.
        """
        self._ending = self._ending or (code, reason)
        self._receiving.cancel()

    @property
    def _input(self) -> Input:
        return self._settings.audio.input

    async def _receive(self) -> Message | None:
        with anyio.move_on_after(self._limits.silence) as self._receiving:
            await anyio.lowlevel.checkpoint()  # A client whose events never pause must let other sessions run.
            if (message := await self._socket.receive())["type"] == "websocket.disconnect":
                raise WebSocketDisconnect(message["code"])
            return message
        self.end(status.WS_1001_GOING_AWAY, f"no event came for {self._limits.silence:g} s")
        return None

    async def _answer(self, message: Message) -> None:
        event: dict[str, Any] = {}
        try:
            event = self._parsed(message.get("text") or message.get("bytes") or "")
            await self._handle(event)
        except Refusal as refusal:
            cause = event["event_id"] if isinstance(event.get("event_id"), str) else None
            await self._send("error", error=refusal.fields()["error"] | {"event_id": cause})
        self._turns.notice()
        await self._turns.wait_for_room()

    def _parsed(self, data: str | bytes) -> dict[str, Any]:
        if len(data) > 1e6 * self._limits.megabytes:
            raise too_large(f"the event passes the limit of {self._limits.megabytes:g} MB", None, "--max-megabytes")
        with contextlib.suppress(ValueError):  # This parser also refuses NaN, broken Unicode and endless nesting.
            if isinstance(event := pydantic_core.from_json(data, allow_inf_nan=False, cache_strings=False), dict):
                return event
        raise Refusal(f"an event is a JSON object; send audio as base64, in {_BUFFER}.append", code="invalid_json")

    async def _handle(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "session.update":
                await self._update(self._settings.updated(event.get("session")))
            case "input_audio_buffer.append":
                await self._append(event.get("audio"))
            case "input_audio_buffer.commit":
                if self._segmenter.seconds <= self._buffer_start:
                    raise Refusal("the buffer is empty; append audio first", code=f"{_BUFFER}_commit_empty")
                await self._commit()
            case "input_audio_buffer.clear":
                await self._clear()
            case other:
                known = f"session.update, or {_BUFFER}.append, .commit or .clear"
                raise Refusal(f"the type is {str(other)[:60]!r}; give {known}", "type", code="invalid_event")

    async def _update(self, settings: Settings) -> None:
        """An update that is refused changes nothing."""
        wanted = settings.audio.input
        if wanted.transcription.form_fields() != self._input.transcription.form_fields():
            await self._compile(wanted.transcription)
        if wanted.format != self._input.format:
            self._decoder = AudioDecoder(wanted.format)
        self._settings = settings
        await self._send("session.updated", session=settings.model_dump())

    async def _compile(self, transcription: Transcription) -> None:
        """Puts the session's terms on top of the server's list as it is now."""
        model, options = self._dispatcher.model, self._dispatcher.options

        def request() -> Request:
            form = read_form(transcription.form_fields(), model, options, self._limits)
            return options.request(form.source("the session"), model.tokenizer)

        try:
            self._request, self._options = await self._dispatcher.compile(request), options
        except InputError as error:
            raise Refusal(str(error), "terms") from None
        if self._turn:
            self._turn.request = self._request

    async def _append(self, audio: Any) -> None:
        if self._options is not self._dispatcher.options:
            await self._compile(self._input.transcription)
        detection, segmenter = self._input.turn_detection, self._segmenter
        segmenter.endpointing = detection.endpointing if detection else Endpointing()
        if self._detects_voice != bool(detection):  # A client that ends its own turns is trusted on what is speech.
            segmenter.detector = await anyio.to_thread.run_sync(voice_detector) if detection else Loudness()
            self._detects_voice = bool(detection)
        for samples in self._decoder.blocks(audio):
            await self._hear(samples)
            self._turns.notice()
            await self._turns.wait_for_room()
            await anyio.lowlevel.checkpoint()
            if segmenter.seconds > 60 * self._limits.minutes:
                reason = f"the audio passes the limit of {self._limits.minutes:g} minutes; see --max-minutes"
                self.end(status.WS_1008_POLICY_VIOLATION, reason)
                break

    async def _hear(self, samples: Samples) -> None:
        if self._turn and self._turn.is_dropped:
            await self._commit()
        before, going_on = self._segmenter.seconds, self._segmenter.current
        begun = self._segmenter.feed(samples)
        self._metrics.audio.inc(self._segmenter.seconds - before)
        for utterance in filter(None, [going_on, *begun]):
            if utterance is not going_on:
                turn = self._open_turn()
                if self._input.turn_detection:
                    self._buffer_start = utterance.start
                    await self._send(f"{_BUFFER}.speech_started", item_id=turn.id, audio_start_ms=_ms(utterance.start))
                turn.text.utterances.append(utterance)
            if utterance.over_at is not None and self._input.turn_detection:
                await self._end_turn(utterance.over_at, stops_speech=True)

    async def _commit(self) -> None:
        stops_speech = bool(self._segmenter.current and self._input.turn_detection)
        self._segmenter.cut()
        await self._end_turn(self._segmenter.seconds, stops_speech=stops_speech)

    async def _clear(self) -> None:
        self._segmenter.cut()
        if self._turn:
            self._turn.is_dropped = True
        self._turn, self._buffer_start = None, self._segmenter.seconds
        await self._send(f"{_BUFFER}.cleared")

    def _open_turn(self) -> Item:
        if not self._turn:
            dispatcher, transcription = self._dispatcher, self._input.transcription
            pace = {"delay": transcription.delay_seconds, "interval": transcription.interval_seconds}
            text = LiveText(dispatcher.window_seconds, dispatcher.punctuate, **pace, shows_tentative=False)
            self._turn = Item(_new_id("item"), text, self._request, logprobs=bool(self._settings.include))
            self._turns.add(self._turn)
        return self._turn

    async def _end_turn(self, end: float, *, stops_speech: bool) -> None:
        turn, previous = self._open_turn(), {"previous_item_id": self._previous_id}
        if stops_speech:
            await self._send(f"{_BUFFER}.speech_stopped", item_id=turn.id, audio_end_ms=_ms(end))
        await self._send(f"{_BUFFER}.committed", item_id=turn.id, **previous)
        item = {"id": turn.id, "type": "message", "role": "user", "content": [{"type": "input_audio"}]}
        await self._send("conversation.item.added", item=item, **previous)
        turn.seconds, turn.committed_at = end - self._buffer_start, time.monotonic()
        self._turn, self._previous_id, self._buffer_start = None, turn.id, end
        self._turns.notice()

    async def _send(self, kind: str, **fields: Any) -> None:
        with anyio.fail_after(self._limits.silence):
            await anyio.lowlevel.checkpoint_if_cancelled()  # The other task may have found the client gone.
            await self._socket.send_text(writers.dumps({"type": kind, "event_id": _new_id("event"), **fields}))


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def _ms(seconds: float) -> int:
    return round(1000 * seconds)
