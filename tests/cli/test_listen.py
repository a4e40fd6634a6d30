import dataclasses
import http.server
import io
import json
import os
import signal
import threading

import numpy as np
import pytest

from jaxbias.cli import main
from jaxbias.engine import devices
from jaxbias.engine.stream import Stream
from jaxbias.writers.captions import Captions
from support.audio_files import write_audio
from support.calls import pcm, silence
from support.tones import speak

SAMPLES = np.concatenate([speak("play the kazoo"), silence(5), speak("and then rest"), silence(3)])
TEXT = "play the kazoo and then rest"


@pytest.fixture
def listen(monkeypatch, tiny, terms, tmp_path):
    model = dataclasses.replace(tiny, max_seconds=30, padded_length=lambda _: 122880)  # as the server's tests compile
    monkeypatch.setattr(devices, "open_model", lambda *_: model)
    flags = ["--vocab", terms, "--beam", 1, "--output-dir", tmp_path / "out"]
    return lambda *args: main(["listen", *map(str, [*args, *flags])])


@pytest.fixture
def stdin():
    """The end of a pipe that leads to standard input."""
    kept, (inlet, outlet) = os.dup(0), os.pipe()
    os.dup2(inlet, 0)
    with os.fdopen(outlet, "wb") as pipe:
        yield pipe
    os.dup2(kept, 0)
    os.close(kept), os.close(inlet)


def test_ctrl_c_ends_a_source_that_goes_on_and_writes_the_files(listen, stdin, ctrl_c, tmp_path, capsys, monkeypatch):
    def show(self, committed, tentative=""):
        shown(self, committed, tentative)
        if committed == TEXT and not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))

    shown, pressed = Captions.show, []
    monkeypatch.setattr(Captions, "show", show)
    (writer := threading.Thread(target=stdin.write, args=[pcm(SAMPLES)])).start()
    assert listen("-", "--input-format", "s16le", "--input-option", "sample_rate=24000", "--format", "srt,json") == 0
    writer.join()
    assert capsys.readouterr().out == TEXT + "\n"
    row, subtitles = (path.read_text() for path in sorted((tmp_path / "out").iterdir()))
    assert json.loads(row)["edits"][0]["after"] == "kazoo"
    assert "\n2\n00:00:07," in subtitles and "and then rest" in subtitles


def test_a_second_ctrl_c_spares_the_committed_text(listen, tmp_path, monkeypatch):
    def finish(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Stream, "finish", finish)
    assert listen(write_audio(tmp_path / "talk.wav", SAMPLES)) == 128 + signal.SIGINT
    assert [path.read_text().split() for path in (tmp_path / "out").iterdir()] == [TEXT.split()]


def test_a_tag_need_not_be_utf_8(listen, tmp_path, capsys):
    data = write_audio(path := tmp_path / "talk.wav", SAMPLES).read_bytes()
    path.write_bytes(data.replace(b"data", b"LIST\x10\0\0\0INFOINAM\4\0\0\0Caf\xe9data", 1))
    assert (listen(path), capsys.readouterr().out) == (0, TEXT + "\n")


def test_a_stream_that_breaks_off_keeps_its_text_and_its_secrets(listen, tmp_path, capsys, monkeypatch):
    data = write_audio(tmp_path / "talk.wav", np.concatenate([SAMPLES, silence(9)])).read_bytes()

    class Radio(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(data) + data[:-99_999])

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Radio) as server:
        threading.Thread(target=server.handle_request).start()
        assert listen(f"http://me:secret@127.0.0.1:{server.server_port}/secret?secret", "--format", "json") == 1
    [path], said = (tmp_path / "out").iterdir(), capsys.readouterr().err
    assert json.loads(path.read_text())["pred_text"] == TEXT
    assert "broke off" in said and "secret" not in said + path.read_text()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["missing.wav"], "cannot open missing.wav"),
        ([__file__], "cannot open"),
        (["default", "--input-format", "wax"], "no format 'wax'"),
        (["-", "--input-format", "s16le", "--input-option", "ar=16000"], "give sample_rate"),
        (["-", "--format", "srt"], "add --output-dir"),
        (["-", "--output-dir", f"{__file__}/out"], "cannot write"),
    ],
)
def test_a_mistake_is_named_before_the_model_loads(args, words, capsys):
    assert main(["listen", *args, "--model", "/no/model"])
    assert words in capsys.readouterr().err


def test_captions_have_a_sentence_to_a_line_and_only_a_terminal_sees_tentative_words():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    pipe, terminal = io.StringIO(), Terminal()
    for captions in Captions(pipe), Captions(terminal):
        captions.show("Ask Dr.", " Maybe\x1b[31m")
        captions.show("Ask Dr. Ray. Now.")
        captions.close("Ask Dr. Ray. Now. はい。東京 \x07")
    assert pipe.getvalue() == "Ask Dr. Ray.\nNow.\nはい。\n東京 \\x07\n"
    assert " Maybe\\x1b[31m" in terminal.getvalue()
