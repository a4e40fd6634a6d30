"""Reading over HTTP, from a server on loopback that answers as real ones do."""

import http.server
import json
import re
import threading

import pytest

from jaxbias.io import storage
from jaxbias.jobs.inputs.gathering import gather
from support.tones import heard
from tests.jobs.jobs import PHRASES, read_rows, texts, transcribe, write_rows

SIGNATURE = "X-Amz-Credential=key%2F2026%2Fs3&sig=a%2Bb%3D%7E/c"


class Handler(http.server.BaseHTTPRequestHandler):
    """The first folder of a path says how to misbehave. Like a bucket given a signed URL, it answers only GET."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        path, _, query = self.path.partition("?")
        _, manner, name = path.split("/", 2)
        self.server.requests.append(self.path)
        self.close_connection = True
        if manner.isdigit() or (manner == "busy" and len(self.server.requests) % 3):
            return self.send_error(int(manner) if manner.isdigit() else 503)
        if manner == "signed" and query not in self.server.signatures:
            return self.send_error(403)
        if manner == "private" and self.headers["Authorization"] != "Basic YW5uOnBAc3M=":
            return self.send_error(401)
        name = re.match(r"take=([^&]*)", query)[1] if manner == "query" else name
        body = (self.server.folder / name.replace("%20", " ")).read_bytes()
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if asked and not body:
            return self.send_error(416)
        ranged = asked and manner not in ("whole", "chunked", "cut")
        self.send_response(206 if ranged else 200)
        self.send_header("ETag", str(hash(body)))
        if ranged:
            self.send_header("Content-Range", f"bytes {asked[1]}-{asked[2]}/{len(body)}")
            body = body[int(asked[1]) : int(asked[2]) + 1]
        if manner == "chunked":
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        else:
            self.send_header("Content-Length", str(len(body) + (manner == "cut")))
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(calls, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(storage, "RETRY_SECONDS", (0, 0, 0))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.requests, server.signatures = calls, [], [SIGNATURE]
        server.url, server.handle_error = f"http://127.0.0.1:{server.server_port}", lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["plain/a b", "whole/a b", "chunked/a b", "busy/a b", f"signed/a b?{SIGNATURE}"])
@pytest.mark.parametrize("content", [b"0123456789", b""])
def test_any_server_gives_a_file_to_seek_in(web, name, content):
    (web.folder / "a b").write_bytes(content)
    with storage.open_file(f"{web.url}/{name}", 4) as file:
        file.seek(6)
        assert file.read() == content[6:]
        file.seek(0)
        assert file.read() == content
    assert storage.read(f"{web.url}/{name}") == content


def test_a_login_in_the_address_is_used(web):
    assert storage.read(f"{web.url.replace('//', '//ann:p%40ss@')}/private/0.wav").startswith(b"RIFF")


@pytest.mark.parametrize(
    ("manner", "cause", "tries"),
    [("403", "403 Forbidden", 1), ("404", "404 Not Found", 1), ("503", "503 Service", 4), ("429", "429 Too", 4)],
)
def test_a_refusal_is_named_and_only_a_passing_one_is_tried_again(web, capsys, manner, cause, tries):
    assert transcribe(f"{web.url}/{manner}/0.wav?sig=secret") == 2
    said = capsys.readouterr().err
    assert f"{manner}/0.wav (the server answered {cause}" in said and "secret" not in said
    assert len(web.requests) == tries


def test_a_reply_that_breaks_off_is_not_taken_for_the_file(web):
    with pytest.raises(OSError, match="closed 1 bytes before the end"):
        storage.open_file(f"{web.url}/cut/0.wav")


def test_a_signed_manifest_is_read_and_a_new_signature_redoes_only_what_was_replaced(web, tmp_path, capsys):
    def run(signature):
        web.signatures, urls = [signature], [f"{web.url}/signed/{name}.wav?{signature}" for name in (0, 1)]
        (web.folder / "m.jsonl").write_text("".join(json.dumps({"audio_filepath": url}) + "\n" for url in urls))
        assert (
            transcribe(f"{web.url}/signed/m.jsonl?{signature}", "--output-dir", out, "--format", "txt,json,html") == 0
        )
        return texts(read_rows(out / "transcripts.jsonl"))

    out = tmp_path / "out"
    assert run(SIGNATURE) == [heard(PHRASES[0]), heard(PHRASES[1])]
    (web.folder / "2.wav").replace(web.folder / "1.wav")
    assert run("sig=other&Expires=2") == [heard(PHRASES[0]), PHRASES[2]]
    assert "1 done before, 1 left" in capsys.readouterr().err
    assert sorted(file.name for file in out.rglob("*.txt")) == ["0.wav.txt", "1.wav.txt"]
    assert not [file for file in out.rglob("*") if file.is_file() and re.search("sig=|Credential", file.read_text())]
    assert read_rows(out / "transcripts.jsonl")[0]["audio_filepath"] == f"{web.url}/signed/0.wav"


def test_a_query_tells_recordings_apart_and_is_never_stored(web, tmp_path, capsys):
    urls = [f"{web.url}/query/get?take={name}.wav&q7=SECRET" for name in (0, 1)]
    for _ in range(2):
        assert transcribe(*urls, "--output-dir", tmp_path / "out", "--format", "txt,json,html") == 0
    assert "2 done before, 0 left" in (said := capsys.readouterr().err) and "SECRET" not in said
    rows = read_rows(tmp_path / "out/transcripts.jsonl")
    assert texts(rows) == [heard(PHRASES[0]), heard(PHRASES[1])] and len({row["audio_filepath"] for row in rows}) == 2
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert sum(file.suffix == ".txt" for file in files) == 2
    assert not [file for file in files if "SECRET" in f"{file}{file.read_text()}"]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://ann:pw@h/a.wav", "https://h/a.wav"),
        ("https://h/a.wav?Policy=s&Signature=s&Key-Pair-Id=s", "https://h/a.wav"),
        ("https://h/a.wav?__token__=s#anything", "https://h/a.wav"),
        ("https://h/a.wav?id=7", "https://h/a.wav?hidden=f422c82d6db73d91"),
        ("https://h/a.wav?token=s&id=7&sig=s&se=2026", "https://h/a.wav?hidden=f422c82d6db73d91"),
        ("https://h/a.wav?AWSAccessKeyId=s&X-Amz-Security-Token=s&id=7", "https://h/a.wav?hidden=f422c82d6db73d91"),
        ("https://h/a.wav?hidden=f422c82d6db73d91", "https://h/a.wav?hidden=f422c82d6db73d91"),
        (" https://h/a.wav?id=7 ", "https://h/a.wav?hidden=f422c82d6db73d91"),
    ],
)
def test_no_field_of_a_row_keeps_a_login_or_a_query(tmp_path, given, shown):
    [row] = gather([write_rows(tmp_path / "in.jsonl", [{"audio_filepath": given, "url": given}])]).rows
    assert (row.path, row.name, row.fields["url"]) == (given.strip(), shown, shown)
