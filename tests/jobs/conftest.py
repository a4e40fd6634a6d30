import shutil

import pytest

from tests.jobs.jobs import FORMATS, PHRASES, record, transcribe


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    for number, phrase in enumerate(PHRASES):
        record(folder / "calls" / f"{number}.wav", phrase)
    (folder / "terms.txt").write_text("kazoo\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert transcribe("calls", "--vocab", "terms.txt", "--output-dir", "out", *FORMATS, "--keep-states") == 0
    return folder


@pytest.fixture
def project(finished, tmp_path, monkeypatch):
    """The working directory: a copy of a folder with calls/, terms.txt, and their finished job in out/."""
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "project"))
    return tmp_path / "project"
