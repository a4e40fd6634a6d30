import anyio
import openai
import pytest

from jaxbias.server.origins import OriginCheck

ROUTE = "audio/transcriptions"


def preflight(served, origin):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,x-stainless-os"}
    with openai.DefaultHttpxClient(trust_env=False) as http:
        return http.options(f"{served.client.base_url}{ROUTE}", headers={"Origin": origin} | asked)


@pytest.mark.parametrize("origin", ["https://notes.example", "app://obsidian.md"])
def test_an_allowed_page_passes_the_preflight_and_reads_answers_and_errors(served, clip, origin):
    answer = preflight(served, origin)
    assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, origin)
    assert "authorization" in answer.headers["access-control-allow-headers"]
    client = served.client.with_options(default_headers={"Origin": origin})
    answer = client.audio.transcriptions.with_raw_response.create(file=clip, model="whisper-1")
    assert (answer.parse().text, answer.headers["access-control-allow-origin"]) == ("sacc has a kazoo", origin)
    with pytest.raises(openai.AuthenticationError) as caught:
        client.with_options(api_key="guess").models.list()
    assert caught.value.response.headers["access-control-allow-origin"] == origin


def test_a_foreign_page_causes_no_work_and_is_named_in_the_log(served, clip, searches, caplog):
    assert preflight(served, "https://other.example").status_code == 403
    with pytest.raises(openai.PermissionDeniedError, match="--allow-origin") as caught:
        served.transcribe(clip, extra_headers={"Origin": "https://other.example"})
    assert "access-control-allow-origin" not in caught.value.response.headers
    assert searches == [] and caplog.text.count("https://other.example") == 1


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("origin", "host", "allowed", "has_key", "passes"),
    [
        (None, "speech.example", [], False, True),
        ("https://site.example", "127.0.0.1:8000", [], False, False),
        ("https://site.example", "127.0.0.1:8000", [], True, False),
        ("https://site.example", "127.0.0.1:8000", ["*"], True, True),
        ("https://notes.example.site.example", "127.0.0.1:8000", ["https://notes.example"], False, False),
        ("null", "127.0.0.1:8000", [], False, False),
        ("http://localhost:3000", "localhost:8000", [], False, False),
        ("http://localhost:8000", "localhost:8000", [], False, True),
        ("http://[::1]:8000", "[::1]:8000", [], False, True),
        ("http://rebound.example:8000", "rebound.example:8000", [], False, False),
        ("https://speech.example", "speech.example", [], True, True),
    ],
)
def test_who_is_let_in(kind, origin, host, allowed, has_key, passes):
    reached, sent = [], []

    async def app(*_):
        reached.append(True)

    async def send(message):
        sent.append(message)

    headers = [(name, value.encode()) for name, value in ((b"host", host), (b"origin", origin)) if value]
    anyio.run(OriginCheck(app, allowed, has_key), {"type": kind, "method": "POST", "headers": headers}, None, send)
    assert (reached, [each["status"] for each in sent[:1]]) == (([True], []) if passes else ([], [403]))
