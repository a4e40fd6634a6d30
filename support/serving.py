"""Runs the server in a thread of the tests' process, on loopback, where compiled programs outlive it."""

import argparse
import contextlib
import socket
import threading
import time
import urllib.error
import urllib.request

import openai
from prometheus_client.parser import text_string_to_metric_families

from jaxbias.cli import serve
from jaxbias.server import listening
from support.calls import Call
from support.paths import TINY_MODEL

KEY, ENDING = "open-sesame", b"--edge--\r\n"
TINY = ["--model", TINY_MODEL, "--dtype", "float32", "--beam", 1, "--batch-size", 2, "--workers", 1, "--warm-up", 1]

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)


class Served:
    def __init__(self, port):
        self.port = port
        direct = openai.DefaultHttpxClient(trust_env=False)
        self.client = openai.OpenAI(
            base_url=f"http://127.0.0.1:{port}/v1", api_key=KEY, max_retries=0, http_client=direct
        )

    def transcribe(self, file, **fields):
        return self.client.audio.transcriptions.create(file=file, **{"model": "whisper-1"} | fields)

    @contextlib.contextmanager
    def call(self, **settings):
        """A live session. `settings` are those of `Call.update`."""
        query, options = {"intent": "transcription"}, {"proxy": None, "ping_interval": None}
        with self.client.realtime.connect(extra_query=query, websocket_connection_options=options) as connection:
            call = Call(connection)
            call.wait_for("session.created")
            if settings:
                call.update(**settings)
            yield call

    def get(self, path, key=KEY):
        """The status and the text."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            response = _DIRECT.open(urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", headers=headers))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def is_ready(self):
        return self.get("/health", key=None)[0] == 200

    def metric(self, name, **labels):
        samples = (
            each for family in text_string_to_metric_families(self.get("/metrics")[1]) for each in family.samples
        )
        return sum(each.value for each in samples if each.name == f"jaxbias_{name}" and each.labels == labels)

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def begin(self, audio, finished=True, **fields):
        """An open connection, on which a request has been sent. One that is not `finished` lacks its ENDING."""
        parts = [f'name="{name}"\r\n\r\n{value}'.encode() for name, value in fields.items()]
        parts.append(b'name="file"; filename="clip.wav"\r\n\r\n' + audio)
        body = b"".join(b"--edge\r\nContent-Disposition: form-data; %b\r\n" % part for part in parts) + ENDING
        head = (
            f"POST /v1/audio/transcriptions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
            f"Content-Type: multipart/form-data; boundary=edge\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=300)
        connection.sendall(head.encode() + (body if finished else body.removesuffix(ENDING)))
        return connection


@contextlib.contextmanager
def serving(*args):
    parser = argparse.ArgumentParser()
    serve.add_arguments(parser)
    app = serve.app_for(parser.parse_args([*map(str, ["--api-key", KEY, *args])]))
    with listening.listen("127.0.0.1", 0, beyond_loopback=False) as listener:
        server = listening.http_server(app)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        served = Served(listener.getsockname()[1])
        try:
            with served.client:
                yield served
        finally:
            server.should_exit = True
            thread.join(300)
