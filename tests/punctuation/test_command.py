import io
import sys

import pytest

from jaxbias.cli import main
from jaxbias.models.bert.files import save_classifier
from tests.punctuation.planted import planted_parts


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_classifier(folder, *planted_parts({"yes": "LOWER_COMMA", "go": "LOWER_O", "café": "UPPER_O"}))
    return ["punctuate", "--model", str(folder)]


@pytest.mark.parametrize(
    ("data", "options", "printed"),
    [
        (b"", [], ""),
        (b"yes go\n\ngo go", [], "Yes, go.\n\nGo go.\n"),
        (b"\xef\xbb\xbfyes go\r\n\r\ngo go\r\n", [], "Yes, go.\n\nGo go.\n"),
        (b"yes go\rgo go\r", ["-"], "Yes, go.\nGo go.\n"),
        (b"yes go\ngo\n\ngo\n", ["--paragraphs"], "Yes, go\ngo.\n\nGo.\n"),
        (b"go caf\xe9\n", ["--encoding", "cp1252"], "Go Café.\n"),
        (b"Go, go!\nyes go\n", [], "Go, go!\nYes, go.\n"),
        (b"Go, go\nyes go\ngo.\n", [], "Go, go\nyes go\ngo.\n"),
    ],
)
def test_standard_input(command, monkeypatch, capsys, data, options, printed):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert main([*command, *options]) == 0
    assert capsys.readouterr() == (printed, "")


def test_a_bad_file_is_named_and_the_others_are_done(command, tmp_path, capsys):
    (tmp_path / "good.txt").write_text("yes go")
    (tmp_path / "old.txt").write_bytes(b"caf\xe9")
    assert main([*command, *(str(tmp_path / name) for name in ("old.txt", "gone.txt", "good.txt", "good.txt"))]) == 1
    printed, errors = capsys.readouterr()
    assert printed == "Yes, go.\nYes, go.\n"
    assert "old.txt: line 1 is not utf-8" in errors
    assert "gone.txt: No such file" in errors


def test_a_bad_model_is_bad_usage(tmp_path, capsys):
    (tmp_path / "text.txt").write_text("yes go")
    assert main(["punctuate", str(tmp_path / "text.txt"), "--model", str(tmp_path)]) == 2
    assert "has no config.json" in capsys.readouterr().err


def test_a_terminal_is_shown_escapes(command, tmp_path, monkeypatch, capsys):
    (tmp_path / "text.txt").write_text("Go, \x1b[2J go.\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main([*command, str(tmp_path / "text.txt")]) == 0
    assert capsys.readouterr().out == "Go, \\x1b[2J go.\n"
