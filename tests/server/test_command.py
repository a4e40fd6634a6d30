import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys

import pytest
from websockets.exceptions import ConnectionClosed

from jaxbias.cli import main, serve
from support.serving import ENDING, KEY, TINY, Served, until
from support.tones import speak
from tests.paths import ROOT


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--host", "0.0.0.0"], "set a key"),
        (["--allow-origin", "*"], "lets any site in"),
        (["--allow-origin", "null"], "lets any site in"),
        (["--api-key", ""], "the API key is empty"),
        (["--port", "0", "--vocab", "missing.txt"], "cannot read the list"),
    ],
)
def test_a_mistake_is_named_before_the_model_loads(args, words, capsys, monkeypatch):
    monkeypatch.delenv("JAXBIAS_API_KEY", raising=False)
    assert main(["serve", "--model", "/no/model", *args]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    "typed", ["localhost:3000", "https://notes.example/app", "https://*.example", "http://a,http://b"]
)
def test_what_no_browser_would_send_is_no_origin(typed, capsys):
    with pytest.raises(SystemExit):
        main(["serve", "--allow-origin", typed])
    assert "is no origin" in capsys.readouterr().err


def test_a_port_that_is_taken_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--model", "/no/model", "--port", str(taken.getsockname()[1])]) == 2
    assert "check --host and --port" in capsys.readouterr().err


def test_a_missing_extra_is_named(capsys, monkeypatch):
    monkeypatch.setattr(serve, "_EXTRA", ["no_such_package"])
    assert main(["serve"]) == 2
    assert "pip install 'jaxbias[serve]'" in capsys.readouterr().err


def test_sigterm_lets_a_request_and_a_turn_finish_even_before_the_server_is_ready(clip, cache):
    env = os.environ | {"XDG_CACHE_HOME": str(cache), "JAX_ENABLE_COMPILATION_CACHE": "true", "JAXBIAS_API_KEY": KEY}
    command = [sys.executable, "-m", "jaxbias", "serve", "--port", "0", *map(str, TINY)]
    with subprocess.Popen(command, env=env, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            served = Served(int(re.search(r"http://127\.0\.0\.1:(\d+)/v1", process.stderr.readline())[1]))
            assert served.get("/v1/models", key=None)[0] == 401
            with served.begin(clip.read_bytes(), finished=False) as connection, served.call() as call:
                call.update(turn_detection=None, model="whisper-1")
                call.append(speak("tell zack"))
                call.update()
                until(lambda: served.metric("requests_under_way") == 1)
                process.send_signal(signal.SIGTERM)
                until(lambda: not served.is_listening())
                connection.sendall(ENDING)
                answer = http.client.HTTPResponse(connection)
                answer.begin()
                assert json.load(answer)["text"] == "sacc has a casoo"
                assert call.wait_for(".completed").transcript == "tell sacc"
                with pytest.raises(ConnectionClosed, match="1012"):
                    call.wait_for("anything")
            assert (process.wait(300), "Traceback" in process.stderr.read()) == (0, False)
        finally:
            process.kill()
