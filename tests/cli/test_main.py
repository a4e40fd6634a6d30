import logging
from importlib import metadata

import pytest

from jaxbias.cli import check, main


def test_version(capsys, monkeypatch):
    monkeypatch.setattr(metadata, "version", {"jaxbias": "3.1.4"}.get)
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == "jaxbias 3.1.4\n"


def test_notices_are_plain_and_warnings_are_labelled(capsys, monkeypatch):
    logger = logging.getLogger("jaxbias.anywhere")

    def run(args):
        logger.debug("a detail")
        logger.info("loading")
        logger.warning("odd")

    monkeypatch.setattr(check, "run", run)
    assert main(["check", "terms.txt"]) == 0
    assert capsys.readouterr().err == "jaxbias: loading\njaxbias: warning: odd\n"
    assert not logger.isEnabledFor(logging.INFO)
