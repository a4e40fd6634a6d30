"""A session's settings, in the shape that `session.update` gives them and `session.updated` shows them."""

import json
import math
from typing import Any, Literal

import pydantic

from jaxbias.audio.utterances import Endpointing
from jaxbias.server.forms import Fields
from jaxbias.server.limits import Refusal
from jaxbias.transcript.live import DELAY, INTERVAL

_DELAYS = {"minimal": 0.5, "low": 1.0, "medium": DELAY, "high": 3.0, "xhigh": 5.0}

# Clients expect a model's name to mean what it does at OpenAI. These are the names' beginnings.
_WITHOUT_INTERIMS = ("whisper-1", "gpt-transcribe", "gpt-4o")
_WITHOUT_TURN_DETECTION = ("gpt-live-transcribe", "gpt-realtime-whisper")

_RESET_BY = {"language": "languages", "languages": "language", "rate": "type"}  # if an update gives only the other


class _Object(pydantic.BaseModel, frozen=True, strict=True, extra="forbid"):
    """Part of the API's JSON. Its fields of the type Any are accepted, and change nothing."""


class AudioFormat(_Object, frozen=True):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: Literal[8000, 16000, 22050, 24000, 32000, 44100, 48000] | None = None


class Transcription(_Object, frozen=True):
    model: str = ""
    prompt: str = ""
    keywords: list[str] = []
    terms: list[Any] = []
    language: str | None = None
    languages: list[str] | None = None
    delay: Literal["minimal", "low", "medium", "high", "xhigh"] = "medium"

    def form_fields(self) -> Fields:
        """The fields of an upload that asks for the same."""
        fields = {
            "prompt": [self.prompt],
            "keywords": self.keywords,
            "terms": [json.dumps(self.terms)],
            "language": [self.language or ""],
            "languages": self.languages or [],
        }
        return {name: kept for name, values in fields.items() if (kept := [each for each in values if each.strip()])}

    @property
    def delay_seconds(self) -> float:
        return _DELAYS[self.delay]

    @property
    def interval_seconds(self) -> float:
        return math.inf if self.model.startswith(_WITHOUT_INTERIMS) else INTERVAL


class TurnDetection(_Object, frozen=True):
    type: Literal["server_vad"] = "server_vad"
    threshold: float = pydantic.Field(default=0.5, ge=0, le=1)
    prefix_padding_ms: int = pydantic.Field(default=300, ge=0, le=10_000)
    silence_duration_ms: int = pydantic.Field(default=500, ge=0, le=10_000)
    create_response: Any = None
    interrupt_response: Any = None
    idle_timeout_ms: Any = None

    @property
    def endpointing(self) -> Endpointing:
        return Endpointing(self.threshold, self.prefix_padding_ms / 1000, self.silence_duration_ms / 1000)


class Input(_Object, frozen=True):
    format: AudioFormat = AudioFormat(rate=24000)
    transcription: Transcription = Transcription()
    turn_detection: TurnDetection | None = TurnDetection()
    noise_reduction: Any = None


class _Audio(_Object, frozen=True):
    input: Input = Input()


class Settings(_Object, frozen=True):
    id: str
    object: Literal["realtime.transcription_session"] = "realtime.transcription_session"
    type: Literal["transcription"] = "transcription"
    audio: _Audio = _Audio()
    include: list[Literal["item.input_audio_transcription.logprobs"]] = []

    def updated(self, changes: Any) -> "Settings":
        """What `changes` omits stays as it is, and what it gives as null goes back to its default."""
        before = self.model_dump()
        settings = _checked(_merged(before, changes))
        name = settings.audio.input.transcription.model
        if name != self.audio.input.transcription.model and name.startswith(_WITHOUT_TURN_DETECTION):
            before["audio"]["input"]["turn_detection"] = None
            settings = _checked(_merged(before, changes))
        return settings


def _merged(old: Any, new: Any) -> Any:
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    fields = {name: value for name, value in old.items() if _RESET_BY.get(name) not in new}
    fields |= {name: _merged(old.get(name), value) for name, value in new.items()}
    return {name: value for name, value in fields.items() if value is not None or name == "turn_detection"}


def _checked(fields: Any) -> Settings:
    try:
        return Settings.model_validate(fields)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        param = ".".join(["session", *map(str, error["loc"])])[:200]
        if error["type"] == "extra_forbidden":
            raise Refusal(f"{param} is no field of a transcription session", param, code="unknown_parameter") from None
        wanted = "should be an object" if error["type"] == "model_type" else error["msg"].removeprefix("Input ")
        raise Refusal(f"{param} {wanted}", param, code="invalid_value") from None
