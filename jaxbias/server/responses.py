"""A transcript in the API's formats."""

import itertools
import math
import statistics
import zlib
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import langcodes
from starlette.responses import Response
from starlette.types import Send

from jaxbias import writers
from jaxbias.server.forms import Form
from jaxbias.server.limits import Refusal
from jaxbias.transcript.passages import Passage, ends_paragraph, merge, pieces, runs
from jaxbias.transcript.records import Transcript
from jaxbias.vocabulary.term import Term
from jaxbias.writers.subtitles import cues

_WRITERS = {"text": "txt", "srt": "srt", "vtt": "vtt"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 429: {"Retry-After": "1"}}
_NOT_AS_IN_UNICODE = {
    "bn": "bengali",
    "fil": "tagalog",
    "mi": "maori",
    "my": "myanmar",
    "nb": "norwegian",
    "nn": "nynorsk",
}
_UNSETTLED = 10.0  # The next window may still change the words of so many last seconds.
_LEAST_CONFIDENCE = 5e-4  # as a row rounds it


def json_response(fields: Any, status: int = 200) -> Response:
    return Response(writers.dumps(fields), status, _HEADERS.get(status), "application/json")


def refused(refusal: Refusal) -> Response:
    return json_response(refusal.fields(), refusal.status)


def transcription(transcript: Transcript, seconds: float, form: Form, terms: Sequence[Term]) -> Response:
    """`terms` are the server's, which clean text spares as it does the request's."""
    if form.format in _WRITERS:
        row = transcript.to_row()
        content = writers.render(_WRITERS[form.format], row, layout=form.layout, terms=terms, own_terms=form.terms)
        return Response(content, media_type="text/vtt" if form.format == "vtt" else "text/plain")
    return json_response(json_fields(transcript, seconds, form, terms))


def json_fields(transcript: Transcript, seconds: float, form: Form, terms: Sequence[Term]) -> dict[str, Any]:
    layout, text = form.layout, transcript.text
    shown = layout.pieces(transcript, terms, form.terms)
    if layout.clean or layout.paragraphs:
        text = ("\n\n" if layout.paragraphs else " ").join(block.text for block in layout.blocks(shown))
    code, usage = form.language or transcript.language, {"type": "duration", "seconds": math.ceil(seconds)}
    fields: dict[str, Any] = {"text": text, "languages": [{"code": code}] if code else [], "usage": usage}
    if form.logprobs:
        fields["logprobs"] = logprobs(transcript)
    if "word" in form.granularities:
        words = (word.to_row() for word in transcript.words)
        fields["words"] = [{"word": word.pop("text"), **word} for word in words]
    if form.format == "diarized_json":
        return fields | {"task": "transcribe", "duration": round(seconds, 3), "segments": _turns(shown)}
    return fields | _details(transcript, shown, seconds, form) if form.format == "verbose_json" else fields


def language_name(code: str | None) -> str:
    """The API calls a language by its English name, in lower case."""
    if not code:
        return "unknown"
    language = langcodes.get(code)
    return _NOT_AS_IN_UNICODE.get(str(language)) or language.language_name().lower()


def logprobs(transcript: Transcript) -> list[dict[str, Any]]:
    """The speech model's tokens with their own log-probabilities. What an edit wrote anew counts as one token."""
    text, marks = transcript.text, transcript.marks
    owners: list[object] = list(marks)  # Characters in a row that have the same owner are one token.
    for edit in filter(lambda edit: edit.after, transcript.edits):
        start = edit.offset - text.endswith(" ", 0, edit.offset)  # A token begins with its space.
        for place in range(start, edit.offset + len(edit.after)):
            owners[place] = edit.offset, marks[max(place, edit.offset)][-1]
    tokens = [list(places) for _, places in itertools.groupby(range(len(marks)), owners.__getitem__)]
    written = [(text[places[0] : places[-1] + 1], marks[places[-1]][-1]) for places in tokens]
    return [
        {"token": token, "bytes": list(token.encode(errors="replace")), "logprob": score} for token, score in written
    ]


def _details(transcript: Transcript, shown: Sequence[Passage], seconds: float, form: Form) -> dict[str, Any]:
    row, language = transcript.to_row(), language_name(form.language or transcript.language)
    fields = {"task": "transcribe", "language": language, "duration": round(seconds, 3)}
    if "segment" in form.granularities:
        subtitles = cues(shown, form.layout, labelled=False)
        fields["segments"] = [_segment(number, cue.passage) for number, cue in enumerate(subtitles)]
    own = "plain_text", "edits", "suggestions", "gaps", "punctuation_error"
    return fields | {name: row[name] for name in own if name in row}


def _turns(shown: Sequence[Passage]) -> list[dict[str, Any]]:
    """The segments of diarized_json: each speaker's paragraphs. The API calls the speakers A, B and so on."""
    paragraphs = [merge(run) for run in runs(shown, ends_paragraph)]
    labels = ("".join(each) for size in itertools.count(1) for each in itertools.product(ascii_uppercase, repeat=size))
    letters = dict(zip(dict.fromkeys(paragraph.voice for paragraph in paragraphs), labels, strict=False))
    return [
        {"type": "transcript.text.segment", "id": f"seg_{number}", "start": each.start, "end": each.end}
        | {"text": each.text, "speaker": letters[each.voice]}
        for number, each in enumerate(paragraphs)
    ]


def _segment(number: int, passage: Passage) -> dict[str, Any]:
    """Clients join the texts of segments as they are, so each begins with its space, as Whisper's do."""
    encoded = passage.text.encode(errors="replace")
    scores = [math.log(max(word.confidence, _LEAST_CONFIDENCE)) for word in passage.words]
    return {
        "id": number,
        "seek": 0,
        "start": passage.start,
        "end": passage.end,
        "text": f" {passage.text}",
        "tokens": [],
        "temperature": 0.0,
        "avg_logprob": round(statistics.fmean(scores), 4),
        "compression_ratio": round(len(encoded) / len(zlib.compress(encoded)), 4),
        "no_speech_prob": 0.0,
    }


class EventStream:
    """A transcript as server-sent events. The response begins with the first, so an earlier error keeps its status.

    Attributes:
        begun: whether anything has been sent.
    """

    def __init__(self, send: Send) -> None:
        self._send, self._until, self.begun = send, -math.inf, False

    async def progress(self, transcript: Transcript, seconds: float) -> None:
        """Sends the new words so far. It holds back the latest, which the next window may still change."""
        parts = pieces(transcript)
        await self._delta(parts, min(seconds - _UNSETTLED, parts[-1].start if parts else 0.0))

    async def finish(self, transcript: Transcript, fields: dict[str, Any]) -> None:
        """`fields` are those of the JSON answer. If they hold more than the plain words, nothing has been sent yet."""
        if "segments" in fields:
            for segment in fields["segments"]:
                await self._event(segment)
        elif fields["text"] == transcript.text:
            await self._delta(pieces(transcript), math.inf)
        else:
            await self._event({"type": "transcript.text.delta", "delta": fields["text"]})
        whole = {name: value for name, value in fields.items() if name in ("text", "languages", "logprobs", "words")}
        await self._event({"type": "transcript.text.done"} | whole)
        await self._write("[DONE]", more=False)

    async def fail(self, refusal: Refusal) -> None:
        await self._write(writers.dumps(refusal.fields()), more=False)

    async def _delta(self, parts: Sequence[Passage], until: float) -> None:
        times = self._until, until
        first, last = (next((i for i, part in enumerate(parts) if part.start >= time), len(parts)) for time in times)
        self._until = max(times)
        await self._event({"type": "transcript.text.delta", "delta": "".join(part.text for part in parts[first:last])})

    async def _event(self, fields: dict[str, Any]) -> None:
        await self._write(writers.dumps(fields), more=True)

    async def _write(self, data: str, *, more: bool) -> None:
        if not self.begun:
            self.begun = True
            headers = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        await self._send({"type": "http.response.body", "body": f"data: {data}\n\n".encode(), "more_body": more})
