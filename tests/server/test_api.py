"""The formats, the fields and the errors, through OpenAI's own client."""

import json
import math
from pathlib import Path

import numpy as np
import openai
import pytest
from openai.types.audio import (
    Transcription,
    TranscriptionDiarized,
    TranscriptionTextDeltaEvent,
    TranscriptionTextDoneEvent,
    TranscriptionVerbose,
)
from openai.types.shared import ErrorObject

import jaxbias
from jaxbias.engine import devices, engine
from support.audio_files import write_audio
from support.serving import KEY, TINY, serving, until
from support.tones import speak
from tests.jobs.jobs import record, transcribe, write_rows
from tests.voices import TURNS, hear_loudness, record_call

TERMS = [{"written": "Zachary", "readings": ["sacc"], "weight": 1.5}]


@pytest.fixture(scope="module")
def written(served, folder, clip, long):
    """The files that `jaxbias transcribe` writes with the server's list. "own" is the clip with TERMS."""
    (folder / "own.wav").write_bytes(clip.read_bytes())
    rows = [{"audio_filepath": path.name} for path in (clip, long)] + [{"audio_filepath": "own.wav", "terms": TERMS}]
    flags = "--vocab", folder / "terms.txt", "--beam", 1, "--batch-size", 2, "--format", "txt,json,srt,vtt"
    assert transcribe(write_rows(folder / "rows.jsonl", rows), *flags, "--output-dir", folder / "out") == 0
    files = filter(Path.is_file, (folder / "out").iterdir())
    return {path.name.split(".")[0] + path.suffix: path.read_text() for path in files}


def refusal(served, file, **fields):
    with pytest.raises(openai.APIStatusError) as caught:
        served.transcribe(file, **fields)
    return caught.value.status_code, ErrorObject.model_validate(caught.value.body)


def test_json_is_the_default_and_any_model_name_will_do(served, clip):
    answer = Transcription.model_validate(served.transcribe(clip, model="my/own").to_dict())
    assert (answer.text, answer.usage.seconds) == ("sacc has a kazoo", 3)


@pytest.mark.parametrize(("format", "own_name"), [("text", "txt"), ("srt", "srt"), ("vtt", "vtt")])
def test_text_and_subtitles_are_those_of_the_command(served, clip, written, format, own_name):
    answer = served.transcribe(clip, response_format=format)
    assert "kazoo" in answer
    assert answer == written[f"clip.{own_name}"]


def test_verbose_json_holds_the_row_of_a_manifest_with_the_same_terms(served, clip, written):
    row = json.loads(written["own.json"])
    fields = {"timestamp_granularities": ["word", "segment"], "extra_body": {"terms": json.dumps(TERMS)}}
    answer = served.transcribe(clip, response_format="verbose_json", **fields)
    TranscriptionVerbose.model_validate(answer.to_dict())
    assert answer.text == row["pred_text"] == "Zachary has a kazoo"
    assert (answer.plain_text, answer.edits, answer.suggestions) == (
        row["plain_text"],
        row["edits"],
        row["suggestions"],
    )
    assert [(word.word, word.start, word.end) for word in answer.words] == [
        (word["text"], word["start"], word["end"]) for word in row["words"]
    ]
    assert "".join(segment.text for segment in answer.segments) == " " + answer.text
    assert answer.duration == 2.88


def test_a_job_the_server_and_a_stream_give_one_transcript(served, long, written):
    row, model = json.loads(written["long.json"]), devices.open_model("the served one")
    stream = jaxbias.Stream(model, jaxbias.compile_vocabulary(["kazoo"], model.tokenizer), delay=1)
    stream.feed(jaxbias.load_audio(long))
    live = stream.finish().to_row()
    assert live.keys() == row.keys() - {"audio_filepath"}
    assert (live["pred_text"], live["plain_text"]) == (row["pred_text"], row["plain_text"])
    assert [edit["offset"] for edit in live["edits"]] == [edit["offset"] for edit in row["edits"]]
    starts = [word["start"] for word in row["words"]]  # a stream leaves silence out, so its frames lie a little apart
    assert [word["start"] for word in live["words"]] == pytest.approx(starts, abs=0.17)
    answer = served.transcribe(long, response_format="verbose_json", timestamp_granularities=["word"])
    assert (answer.text, answer.plain_text, answer.edits) == (row["pred_text"], row["plain_text"], row["edits"])
    assert [(word.word, word.start) for word in answer.words] == [(w["text"], w["start"]) for w in row["words"]]
    assert len(row["edits"]) == 8


def test_only_segments_are_timed_unless_words_are_asked_for(served, clip):
    usual = served.transcribe(clip, response_format="verbose_json")
    words = served.transcribe(clip, response_format="verbose_json", timestamp_granularities=["word"])
    assert (len(usual.segments), usual.words, words.segments, len(words.words)) == (1, None, None, 4)


@pytest.mark.parametrize("fields", [{"language": "de"}, {"language": "DE-at"}, {"extra_body": {"languages": ["de"]}}])
def test_the_language_reaches_the_engine(served, clip, searches, fields):
    assert served.transcribe(clip, response_format="verbose_json", **fields).language == "german"
    assert searches[-1][0].options.language == "de"


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "Zack"},
        {"prompt": "Glossary: Zack, 東京, kubectl."},
        {"extra_body": {"keywords": ["Zack", "東京"]}},
        {"extra_body": {"keywords": "etcd, Zack"}},
        {"extra_body": {"keywords": '["etcd", "Zack"]', "languages": "en,de"}},
        {"extra_body": {"keywords": ['["etcd", "Zack"]'], "languages": "[]"}},
        {"extra_body": {"keywords[0]": "etcd", "keywords[1]": "Zack"}},
        {"prompt": "- [ ] has a\n## Notes\n**Zack**"},
        {"prompt": "Zack", "response_format": "json", "timestamp_granularities": ["segment"]},
        {"extra_body": {"terms": ["Zack"]}},
        {"extra_body": {"terms": '["Zack"]'}, "prompt": "zack, etcd"},
        {"prompt": "Zack", "language": "", "temperature": 0.2, "chunking_strategy": "auto", "extra_body": {"vad": 1}},
    ],
)
def test_a_request_adds_to_the_servers_list(served, clip, fields):
    assert served.transcribe(clip, **fields).text == "Zack has a kazoo"


def test_json_has_the_language_and_timed_words_if_they_are_asked_for(served, clip):
    answer = served.transcribe(clip, language="de-AT", timestamp_granularities=["word"]).to_dict()
    assert (answer["languages"], answer["words"][1]["word"]) == ([{"code": "de"}], "has")


def test_whisper_ignores_the_stream_flag_where_no_stream_can_be(served, clip):
    assert served.transcribe(clip, response_format="verbose_json", extra_body={"stream": True}).duration == 2.88


def test_tokens_add_up_to_the_text_and_their_logprobs_give_the_confidences(served, clip):
    fields = {"include": ["logprobs"], "timestamp_granularities": ["word"]}
    answer = served.transcribe(clip, **fields)
    tokens = Transcription.model_validate(answer.to_dict()).logprobs
    assert "".join(each.token for each in tokens) == answer.text and tokens[-1].token == " kazoo"
    assert math.exp(tokens[-1].logprob) == pytest.approx(answer.words[-1]["confidence"], abs=1e-3)
    assert len(tokens) > len(answer.words)
    *_, done = served.transcribe(clip, stream=True, **fields)
    assert done.to_dict()["logprobs"] == answer.to_dict()["logprobs"]


def test_silence_gives_no_text(served, tmp_path):
    answer = served.transcribe(write_audio(tmp_path / "quiet.wav", np.zeros(44000)), response_format="verbose_json")
    assert (answer.text, answer.segments, answer.languages) == ("", [], [])


def test_diarized_json_has_each_speakers_turns_whole_or_as_events(served, folder, monkeypatch):
    hear_loudness(monkeypatch)
    call = record_call(folder / "call.wav")
    answer = served.transcribe(call, response_format="diarized_json", chunking_strategy="auto")
    segments = TranscriptionDiarized.model_validate(answer.to_dict()).segments
    assert [(each.text, each.speaker) for each in segments] == [(t, s) for (t, _), s in zip(TURNS, "ABA", strict=True)]
    *events, done = served.transcribe(call, response_format="diarized_json", stream=True)
    assert [event.to_dict() for event in events] == [each.to_dict() for each in segments] and done.text == answer.text
    assert served.transcribe(call, response_format="text", extra_body={"speaker_count": 1}).count("[Speaker") == 1


def test_text_can_be_clean_and_in_paragraphs(served, folder):
    said = record(folder / "said.wav", "and we we grew by ten percent")
    assert served.transcribe(said, extra_body={"clean": True}).text == "and we grew by 10%"
    assert served.transcribe(said, extra_body={"clean": True}, response_format="text") == "and we grew by 10%\n"
    delta, done = served.transcribe(said, extra_body={"clean": True}, stream=True)
    assert delta.delta == done.text == "and we grew by 10%"
    call = write_audio(folder / "paused.wav", np.concatenate([speak("go"), np.zeros(72_000), speak("home")]))
    assert served.transcribe(call, extra_body={"paragraphs": True}).text == "go\n\nhome"


def test_a_short_clip_streams(served, clip):
    delta, done = served.transcribe(clip, stream=True)
    assert TranscriptionTextDeltaEvent.model_validate(delta.to_dict()).delta == "sacc has a kazoo"
    assert TranscriptionTextDoneEvent.model_validate(done.to_dict()).text == "sacc has a kazoo"


def test_a_long_recording_streams_in_parts_that_add_up_to_the_text_of_the_command(served, long, written):
    *deltas, done = served.transcribe(long, stream=True)
    assert len([event for event in deltas if "kazoo" in event.delta]) > 2
    assert "".join(event.delta for event in deltas) == done.text == written["long.txt"].strip()


def test_a_fault_in_the_middle_of_a_stream_is_an_error_to_the_client(served, long):
    cut_short = long.read_bytes()[:1_600_000]
    with (
        pytest.raises(openai.APIError, match=r"talk\.wav is cut short"),
        served.transcribe(("talk.wav", cut_short), stream=True) as events,
    ):
        assert next(events).delta.startswith("play")
        list(events)


def test_models_are_listed(served):
    assert [model.id for model in served.client.models.list()] == [
        "tiny-tdt",
        "whisper-1",
        "gpt-transcribe",
        "gpt-live-transcribe",
    ]
    assert served.client.models.retrieve("whisper-1").object == "model"


@pytest.mark.parametrize(
    ("fields", "status", "param", "words"),
    [
        ({"response_format": "docx"}, 400, "response_format", "give one of json"),
        ({"speaker_count": "two"}, 400, "speaker_count", "a whole number"),
        ({"timestamp_granularities": ["letter"]}, 400, "timestamp_granularities", "segment, word"),
        ({"stream": True, "response_format": "srt", "model": "gpt-transcribe"}, 400, "stream", "cannot be srt"),
        ({"stream": "perhaps"}, 400, "stream", "false, true"),
        ({"language": "Klingon!"}, 400, "language", "such as en"),
        ({"language": "xq"}, 400, "language", "no language 'xq'"),
        ({"temperature": 2}, 400, "temperature", "from 0 to 1"),
        ({"temperature": "warm"}, 400, "temperature", "from 0 to 1"),
        ({"include": ["speakers"]}, 400, "include", "one of logprobs"),
        ({"keywords": "['Zack', 'etcd']"}, 400, "keywords", "a field keywords[] for each"),
        ({"keywords": '[{"written": "Zack"}]'}, 400, "keywords", "a JSON list of strings"),
        ({"keywords": "Zack," * 200}, 413, "keywords", "limit of 20"),
        ({"known_speaker_names": ["agent"]}, 400, "known_speaker_names", "speakers"),
        ({"chunking_strategy": {"type": "server_vad"}}, 400, "chunking_strategy", "give auto"),
        ({"terms": "Zack, kazoo"}, 400, "terms", "a JSON list"),
        ({"terms": '{"written": "Zack"}'}, 400, "terms", "a JSON list"),
        ({"terms": "[" * 5000}, 400, "terms", "a JSON list"),
        ({"terms": [{"written": "Zack"}]}, 400, "terms", "json.dumps"),
        ({"terms": '[{"written": "Zack", "weight": NaN}]'}, 400, "terms", "finite"),
        ({"terms": '["東京"]'}, 400, "terms", "cannot write"),
        (
            {"terms": json.dumps([{"written": "a", "readings": [*"bcdefghijklmnopqrstuv"]}])},
            413,
            "terms",
            "limit of 20",
        ),
        ({"prompt": ", ".join(f"zz{letter}" for letter in "abcdefghijklmnopqrstu")}, 413, "prompt", "limit of 20"),
        ({"prompt": "so " * 20_000}, 413, "prompt", "30,000 characters"),
        ({"prompt": "so " * 400_000}, 413, None, "1 MB"),
        ({"keywords": ["Zack"] * 200}, 413, None, "--max-terms"),
    ],
)
def test_a_field_that_cannot_be_honoured_is_refused(served, clip, fields, status, param, words):
    found, error = refusal(served, clip, extra_body=fields)
    assert (found, error.type, error.param) == (status, "invalid_request_error", param)
    assert words in error.message


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("content", "words"), [(b"", "notes.mp3 is empty"), (b"text" * 99, "notes.mp3 is damaged")])
def test_bad_audio_is_refused_by_the_clients_name_for_it(served, content, words, stream):
    status, error = refusal(served, ("notes.mp3", content), stream=stream)
    assert (status, error.param) == (400, "file")
    assert error.message.startswith(words)


def test_a_file_that_crashes_its_reader_fails_only_its_request(served, clip):
    status, error = refusal(served, ("bad.wav", b"crash"))
    assert (status, "the reader of bad.wav crashed" in error.message) == (400, True)
    assert served.transcribe(clip).text == "sacc has a kazoo"


def test_no_file_is_opened_that_a_request_names(served, clip):
    assert refusal(served, (str(clip), b""))[0] == 400
    playlist = f"ffconcat version 1.0\nfile {clip.name}\n".encode()
    assert refusal(served, (str(clip.with_name("list.ffconcat")), playlist))[0] == 400
    for body, files in ({"file": str(clip)}, None), ({}, [("file", (None, str(clip)))]):
        with pytest.raises(openai.BadRequestError, match="give one recording as a file"):
            options = {"headers": {"Content-Type": "multipart/form-data"}} if files else {}
            served.client.post("/audio/transcriptions", cast_to=object, body=body, files=files, options=options)


def test_too_many_bytes_are_refused_whether_or_not_their_number_is_declared(served):
    status, error = refusal(served, ("big.wav", bytes(12_000_001)))
    assert (status, error.param, "12 MB" in error.message) == (413, "file", True)
    chunks = [b'--e\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n', *[bytes(1 << 20)] * 12]
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "multipart/form-data; boundary=e"}
    with openai.DefaultHttpxClient(trust_env=False) as http:
        answer = http.post(f"{served.client.base_url}audio/transcriptions", content=iter(chunks), headers=headers)
    assert (answer.status_code, answer.json()["error"]["message"]) == (413, error.message)


def test_too_long_a_recording_is_refused_before_any_work(served, searches, tmp_path):
    status, error = refusal(served, write_audio(tmp_path / "long.flac", np.zeros(241 * 16000), codec="flac"))
    assert (status, "4 minutes" in error.message, searches) == (413, True, [])


def test_the_key_guards_all_but_the_health_route(served, clip):
    with pytest.raises(openai.AuthenticationError) as caught:
        served.client.with_options(api_key="guess").audio.transcriptions.create(file=clip, model="whisper-1")
    assert caught.value.code == "invalid_api_key"
    assert [served.get(path, key=None)[0] for path in ("/v1/models", "/metrics", "/health")] == [401, 401, 200]


def test_other_routes_are_errors_of_the_same_shape(served):
    with pytest.raises(openai.NotFoundError) as caught:
        served.client.post("/audio/translations", cast_to=object)
    assert "/v1/audio/translations" in ErrorObject.model_validate(caught.value.body).message
    assert served.get("/v1/audio/transcriptions")[0] == 405


def test_a_fault_of_the_servers_own_is_logged_and_not_shown(served, clip, monkeypatch, caplog):
    monkeypatch.setattr(engine, "run_batch", lambda *_: 1 / 0)
    status, error = refusal(served, clip)
    assert (status, error.type, "division" in error.message) == (500, "server_error", False)
    assert "division by zero" in caplog.text


def test_without_a_warm_up_a_server_is_ready_after_one_trial_request(served, folder, searches):
    with serving(*TINY, "--vocab", folder / "terms.txt", "--warm-up", 0) as hasty:
        until(hasty.is_ready)
    assert list(map(len, searches)) == [1]


def test_the_health_route_turns_ready_after_the_warm_up(served):
    assert served.first_health == (503, '{"status": "warming"}')
    assert served.get("/health") == (200, '{"status": "ready"}')


def test_metrics_count_requests_audio_and_edits(served, clip):
    def counts():
        names = "audio_seconds_total", "edits_total", "request_seconds_count"
        return np.array([served.metric("requests_total", status="200"), *map(served.metric, names)])

    before = counts()
    served.transcribe(clip, prompt="Zack")
    assert counts() - before == pytest.approx([1, 2.88, 2, 1])
    assert (served.metric("list_terms"), served.metric("ready")) == (1, 1)
