"""Live sessions, through OpenAI's client. A gate holds batches up, so that nothing depends on the machine's speed."""

import base64
import contextlib
import dataclasses
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import av
import numpy as np
import pydantic
import pytest
from openai.types.realtime import RealtimeServerEvent
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from jaxbias.engine import engine
from jaxbias.server.dispatcher import Dispatcher
from jaxbias.server.realtime import session, turns
from jaxbias.server.realtime.audio import AudioDecoder
from jaxbias.server.realtime.settings import AudioFormat
from jaxbias.transcript import live
from support.calls import pcm, silence
from support.serving import KEY, until
from support.tones import speak

SAID, HEARD = speak("zack has a kazoo"), "sacc has a kazoo"  # with the server's list
LONG = "play the kazoo and then open the window for zack"


@pytest.fixture(autouse=True)
def nothing_is_left(served, monkeypatch):
    monkeypatch.setattr(live, "_PACE", 0.0)
    yield
    until(lambda: served.metric("open_sessions") == 0)
    assert served.metric("sessions_total", outcome="failed") == 0


@pytest.fixture
def limits(monkeypatch):
    """Changes the limits of the sessions that are opened next."""

    def change(**values):
        def changed(self, socket, dispatcher, metrics):
            made(self, socket, dispatcher, metrics)
            self._limits = dataclasses.replace(self._limits, **values)

        made = session.Session.__init__
        monkeypatch.setattr(session.Session, "__init__", changed)

    return change


def socket(served, query="?intent=transcription", **options):
    return connect(f"ws://127.0.0.1:{served.port}/v1/realtime{query}", proxy=None, **options)


def wait_until_read(call):
    call.update()


def test_the_server_finds_the_turns_and_every_event_has_the_apis_shape(served):
    with served.call(keywords=["Zack"], turn_detection={"type": "server_vad", "prefix_padding_ms": 200}) as call:
        call.append(np.concatenate([silence(2), SAID, silence(3), speak("tell zack"), silence(1)]))
        first, second = call.wait_for(".completed"), call.wait_for(".completed")
    assert (first.transcript, second.transcript) == ("Zack has a kazoo", "tell Zack")
    assert first.plain_text == "sacc has a casoo" and [edit["after"] for edit in first.edits] == ["Zack", "kazoo"]
    assert second.transcript[second.edits[0]["offset"] :] == "Zack"
    own = [event for event in call.events if getattr(event, "item_id", None) == first.item_id]
    kinds = list(dict.fromkeys(event.type.rpartition(".")[2] for event in own))
    assert [kind for kind in kinds if kind != "delta"] == ["speech_started", "speech_stopped", "committed", "completed"]
    started, stopped = call.seen("speech_started")[0].audio_start_ms, call.seen("speech_stopped")[0].audio_end_ms
    assert (started, stopped) == pytest.approx((2160 - 200, 4720 + 500), abs=70)
    assert first.usage.seconds == pytest.approx((stopped - started) / 1000)
    assert second.words[0]["start"] == pytest.approx(8.04, abs=0.2)
    assert [event.previous_item_id for event in call.seen("committed")] == [None, first.item_id]
    for event in call.events:
        pydantic.TypeAdapter(RealtimeServerEvent).validate_python(event.to_dict(warnings=False))


def test_deltas_come_before_the_commit_and_add_up_to_the_turn(served):
    samples = speak(LONG)
    with served.call(turn_detection=None, keywords=["Zack"], delay="minimal") as call:
        call.connection.session.update(session={"include": ["item.input_audio_transcription.logprobs"]})
        call.append(samples[:68_000])
        assert LONG.startswith(call.wait_for(".delta").delta)
        done = call.say(samples[68_000:])
    assert done.transcript == LONG.replace("zack", "Zack") == "".join(event.delta for event in call.seen(".delta"))
    assert "".join(each.token for each in done.logprobs) == done.transcript and not call.seen("speech_started")


def test_the_guard_reads_the_earlier_turns_of_its_own_session(served, monkeypatch):
    read, finish = [], live.finish
    monkeypatch.setattr(live, "finish", lambda draft, *args: read.append(draft.plain.text) or finish(draft, *args))
    with served.call(turn_detection=None, model="whisper-1") as one, served.call(model="whisper-1") as other:
        texts = [call.say(speak(text)).transcript for call, text in [(one, "hello"), (other, "tell"), (one, "more")]]
    assert (texts, read) == (["hello", "tell", "more"], ["hello", "tell", "hello. more"])


def test_an_update_keeps_what_it_omits_and_applies_to_the_open_turn(served):
    with served.call(turn_detection=None, prompt="Zack", language="en") as call:
        assert call.say(SAID).transcript == "Zack has a kazoo"
        shown = call.update(keywords=["Hass"], languages=["en"])
        assert (shown.turn_detection, shown.transcription.prompt, shown.transcription.language) == (None, "Zack", None)
        call.append(SAID)
        call.update(prompt=None, keywords=[], terms=[{"written": "Isaac", "readings": ["zack"]}])
        call.commit()
        call.update(terms=[])
        done = call.seen(".completed")[1:] or [call.wait_for(".completed")]
        assert (done[0].transcript, done[0].languages[0].code) == ("Isaac has a kazoo", "en")
        assert call.say(SAID).transcript == HEARD


def test_a_live_models_name_turns_detection_off_unless_it_is_asked_for(served):
    with served.call() as call:
        assert call.update(model="gpt-live-transcribe").turn_detection is None
        assert call.update(model="gpt-realtime-whisper", turn_detection={"threshold": 0.7}).turn_detection
        assert call.update(turn_detection={"silence_duration_ms": 200}).turn_detection.threshold == 0.7


def encoded(codec, rate):
    frame, encoder = av.AudioFrame.from_ndarray(SAID[None], "flt", "mono"), av.CodecContext.create(codec, "w")
    frame.sample_rate, encoder.sample_rate, encoder.layout, encoder.format = 16000, rate, "mono", "s16"
    return b"".join(map(bytes, encoder.encode(frame)))


@pytest.mark.parametrize(
    ("format", "codec", "rate"),
    [({"type": "audio/pcma"}, "pcm_alaw", 8000), ({"rate": 48000}, "pcm_s16le", 48000), ({}, "pcm_s16le", 24000)],
)
def test_each_format_gives_the_samples_back(format, codec, rate):
    samples = np.concatenate(
        [*AudioDecoder(AudioFormat(**format)).blocks(base64.encodebytes(encoded(codec, rate)).decode())]
    )
    assert len(SAID) - len(samples) < 100 and np.abs(samples - SAID[: len(samples)]).max() < 0.02


def test_a_telephone_is_understood(served):
    with served.call(turn_detection=None, format={"type": "audio/pcmu"}) as call:
        assert call.say(encoded("pcm_mulaw", 8000), piece=160).transcript == HEARD


def test_audio_may_be_cut_inside_a_sample_and_a_clear_drops_it(served):
    with served.call(turn_detection=None, model="gpt-transcribe") as call:
        call.append(speak("open the window"))
        call.connection.input_audio_buffer.clear()
        call.wait_for("cleared")
        assert call.say(SAID, piece=999).transcript == HEARD
        assert len(call.seen(".completed")) == 1


def test_silence_is_never_decoded(served, gate):
    gate.opened.set()
    with served.call(turn_detection=None, model="whisper-1") as call:
        assert call.say(silence(20)).transcript == "" and not gate.passed
        done = call.say(np.concatenate([silence(20), SAID, silence(20), SAID, silence(20)]))
    assert (done.transcript, len(gate.passed)) == (f"{HEARD} {HEARD}", 2)


def test_a_turn_longer_than_a_window_is_whole(served):
    with served.call(turn_detection=None, model="whisper-1", keywords=["zack"]) as call:
        assert call.say(speak(f"{LONG} {LONG}"), piece=10**6).transcript == f"{LONG} {LONG}"


def settings(**fields):
    return {"type": "session.update", "session": {"audio": {"input": fields}}}


BAD_EVENTS = [
    ("{", "JSON object"),
    (b"\xff\x00", "JSON object"),
    ("[" * 5000, "JSON object"),
    ({"type": "response.create"}, "give session.update"),
    ({"type": "input_audio_buffer.commit"}, "buffer is empty"),
    ({"type": "input_audio_buffer.append"}, "base64"),
    ({"type": "input_audio_buffer.append", "audio": "né"}, "base64"),
    ({"type": "input_audio_buffer.append", "audio": "A" * 13_000_000}, "--max-megabytes"),
    ({"type": "session.update"}, "session should be an object"),
    ({"type": "session.update", "session": {"type": "realtime"}}, "should be 'transcription'"),
    ({"type": "session.update", "session": {"input_audio_format": "pcm16"}}, "is no field"),
    (settings(format={"type": "audio/opus"}), "audio/pcmu"),
    (settings(turn_detection={"type": "semantic_vad"}), "should be 'server_vad'"),
    (settings(turn_detection={"threshold": 2}), "turn_detection.threshold"),
    (settings(transcription={"keywords": "Zack"}), "keywords should be a valid list"),
    (settings(transcription={"prompt": "Sakk", "language": "??"}), "??"),
    (settings(transcription={"terms": [{"weight": 2}]}), "written"),
    (settings(transcription={"keywords": list(map(hex, range(30)))}), "--max-terms"),
]


def test_a_bad_event_gets_an_error_and_changes_nothing(served):
    with served.call(turn_detection=None, prompt="Zack") as call:
        for event, words in BAD_EVENTS:
            is_json = isinstance(event, dict)
            call.connection._connection.send(json.dumps(event | {"event_id": "mine"}) if is_json else event)
            error = call.wait_for("error").error
            assert words in error.message and error.type == "invalid_request_error"
            assert error.event_id == ("mine" if is_json and "megabytes" not in words else None)
        assert call.say(SAID).transcript == "Zack has a kazoo"


def test_a_turn_that_fails_costs_only_itself(served, monkeypatch):
    with served.call(turn_detection=None, model="whisper-1") as call:
        with monkeypatch.context() as patch:
            patch.setattr(engine, "run_batch", lambda *_: 1 / 0)
            call.append(SAID)
            call.commit()
            assert call.wait_for(".failed").error.type == "server_error"
        assert call.say(SAID).transcript == HEARD


def test_a_session_needs_the_key_and_an_allowed_origin(served):
    key = {"Authorization": f"Bearer {KEY}"}
    for status, options in [
        (401, {}),
        (401, {"subprotocols": ["realtime", "openai-insecure-api-key.wrong"]}),
        (403, {"additional_headers": key, "origin": "https://elsewhere.example"}),
        (400, {"additional_headers": key, "query": "?intent=chat"}),
    ]:
        with pytest.raises(InvalidStatus) as caught, socket(served, **options):
            pass
        assert caught.value.response.status_code == status
    with socket(served, subprotocols=["realtime", f"openai-insecure-api-key.{KEY}"]) as browser:
        assert (browser.subprotocol, json.loads(browser.recv())["type"]) == ("realtime", "session.created")


def test_there_are_only_so_many_sessions(served):
    with pytest.raises(InvalidStatus) as caught, contextlib.ExitStack() as calls:
        for count in range(5):
            until(lambda count=count: served.metric("open_sessions") == count)
            calls.enter_context(served.call())
    assert (count, caught.value.response.status_code) == (4, 429)


@pytest.mark.parametrize(("limit", "code"), [({"silence": 1.0}, 1001), ({"minutes": 2.8 / 60}, 1008)])
def test_a_session_that_is_idle_or_too_long_is_closed_after_its_text(served, limits, limit, code):
    audio = pcm(SAID)
    limits(**limit)
    with served.call() as call:
        call.append(audio, piece=len(audio))
        assert call.wait_for(".completed").transcript == HEARD
        with pytest.raises(ConnectionClosed) as caught:
            call.wait_for("anything")
    assert caught.value.rcvd.code == code


def test_finals_go_first_and_share_a_batch_and_interims_are_shed(served, gate, clip):
    with ThreadPoolExecutor(3) as pool, served.call(turn_detection=None) as one, served.call() as two:
        try:
            for count in 1, 2, 3:  # Two fill the lanes, and the third waits.
                pool.submit(served.transcribe, clip)
                until(lambda count=count: (len(gate.futures), len(gate.held)) == (count, min(count, 2)))
            for call, name in (one, "Zack"), (two, "Sakk"):
                call.update(keywords=[name], delay="minimal")
                call.append(SAID[:-3000])
                wait_until_read(call)
            assert len(gate.futures) == 3
            for call in one, two:
                call.append(SAID[-3000:])
                call.commit()
            until(lambda: len(gate.futures) == 5)
        finally:
            gate.opened.set()
        assert [call.wait_for(".completed").transcript[:4] for call in (one, two)] == ["Zack", "Sakk"]
    lists = [sorted(each.tables.terms[0].written for each in batch) for batch in gate.passed]
    assert ["Sakk", "Zack"] in lists and len(gate.futures) == 5


def test_a_turn_that_ends_just_as_its_interim_may_begin_is_whole(served, monkeypatch):
    async def wait_for_lull(_):
        waiting.set()
        await anyio.to_thread.run_sync(ended.wait, 300)  # Like a wait that is just over, this cannot be cancelled.

    waiting, ended = threading.Event(), threading.Event()
    monkeypatch.setattr(Dispatcher, "wait_for_lull", wait_for_lull)
    with served.call(turn_detection=None, delay="minimal") as call:
        call.append(SAID)
        assert waiting.wait(300)
        call.commit()
        wait_until_read(call)
        ended.set()
        assert call.wait_for(".completed").transcript == HEARD


def test_a_client_that_is_far_ahead_is_read_no_further_and_may_leave(served, gate, monkeypatch):
    monkeypatch.setattr(turns, "_MOST_TURNS", 2)
    before = served.metric("audio_seconds_total")
    with served.call(model="whisper-1") as call:
        call.append(np.tile(np.concatenate([SAID, silence(1)]), 6), piece=10**7)
        call.wait_for("speech_started"), call.wait_for("speech_started")
        until(lambda: gate.held)
        assert served.metric("audio_seconds_total") - before < 8
        gate.opened.set()
        assert call.wait_for(".completed").transcript == HEARD
