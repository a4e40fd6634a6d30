"""Holds the manual to the product: its flags, its links, and the commands of the README and the guide."""

import contextlib
import functools
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxbias
from jaxbias import Transcript, cli
from jaxbias.engine import devices
from tests.paths import ROOT, TINY_MODEL
from tests.review.reviews import ask, page_of, review, reviewing

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CONTRIBUTING.md", *ROOT.glob("checkpoints/**/*.md"), ROOT / "examples" / "README.md"]

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
_OF_OTHER_PROGRAMS = re.compile(r"^(?:python |#SBATCH |gcloud ).*", re.MULTILINE)
_COMMAND = re.compile(r"(?:^|&& |srun |^  ')jaxbias ([^>'\n]+)", re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


def commands(code):
    """The arguments of each `jaxbias` command in a block of code."""
    return [shlex.split(line, comments=True) for line in _COMMAND.findall(code)]


def flags_in_help():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for command in [[], *([command] for command in cli.COMMANDS)]:
            with pytest.raises(SystemExit):
                cli.main([*command, "--help"])
    options = re.findall(r"^  -.*?(?=  |$)", printed.getvalue(), re.MULTILINE)
    return set(_FLAG.findall(" ".join(options))) - {"--help"}


def flags_in(pages):
    return {flag for page in pages for flag in _FLAG.findall(_OF_OTHER_PROGRAMS.sub("", read(page)))}


def test_every_flag_is_in_the_manual():
    assert flags_in_help() - flags_in(MANUAL) == set()


def test_every_flag_of_the_manual_exists():
    """The pages of measurements are left out, since they name the flags of benchmarks and of other tools."""
    measured = {ROOT / "docs" / "accuracy.md", ROOT / "docs" / "performance.md"}
    assert flags_in(set(MANUAL) - measured) - flags_in_help() == set()


@pytest.mark.parametrize("page", MANUAL, ids=name)
def test_the_commands_parse(page):
    for _, code in _FENCED.findall(read(page)):
        for arguments in commands(code.replace("$SLURM_ARRAY_TASK_ID", "0")):
            cli._parse(arguments)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _FENCED.sub("", read(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", _FENCED.sub("", read(target)), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], path


def test_the_readme_leads_to_every_page():
    assert [name(page) for page in MANUAL[1:] if f"]({name(page)})" not in read(MANUAL[0])] == []


@pytest.fixture(scope="module")
def one_model():
    """The pages load the default model many times, and one load can serve them all."""
    with pytest.MonkeyPatch.context() as patch:
        load = functools.cache(devices.open_model)
        patch.setattr(devices, "open_model", load)
        patch.setattr(jaxbias, "load_model", lambda name: load(name, devices.choose_dtype()))
        yield


@pytest.fixture
def clone(tmp_path, monkeypatch, one_model):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def review_in_browser(arguments):
    """Sends what the page does when the reader retypes the third word of followup.flac."""
    rows = map(json.loads, read(Path("out/transcripts.jsonl")).splitlines())
    row = next(row for row in rows if row["audio_filepath"].endswith("followup.flac"))
    decided = review(Transcript.from_row(row), (row["words"][2]["text"], "Caoimhe")).fields()
    body = json.dumps(decided | {"recording": row["audio_filepath"]}).encode()
    with reviewing(*arguments[1:]) as (_, index):
        assert ask(page_of(index, row["audio_filepath"]), body, Origin=index.rsplit("/", 2)[0])[0] == 200


def start_server(arguments):
    """It only has to come up, so the tiny model will do. tests/server/ makes requests."""
    command = [sys.executable, "-m", "jaxbias", *arguments, "--port", "0", "--model", str(TINY_MODEL)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("http://127.0.0.1:" in line for line in process.stderr)
        finally:
            process.kill()


def follow(page, capsys):
    """Runs a page's `jaxbias` commands and Python in order, and returns the lines that they print."""
    for language, code in _FENCED.findall(read(page)):
        if language == "python":
            exec(code, {})
        for arguments in commands(code):
            if arguments[0] == "serve":
                start_server(arguments)
            elif arguments[0] == "review":
                review_in_browser(arguments)
            else:
                assert cli.main(arguments) == 0, arguments
    return capsys.readouterr().out.splitlines()


@pytest.mark.download
def test_the_readme_runs(clone, capsys):
    text = re.search(r"\| With it \| (.+) \|", read(MANUAL[0]))[1].replace("*", "")
    printed = follow(MANUAL[0], capsys)
    assert printed[0] == text
    assert printed[-1].startswith(text) and "'Kaitlyn')" in printed[-1]
    assert "Caoimhe" in read(Path("terms.csv"))


@pytest.mark.download
def test_the_guide_runs(clone, capsys):
    guide = ROOT / "docs" / "guide.md"
    last_output = _FENCED.findall(read(guide))[-1][1].strip()
    assert follow(guide, capsys)[-1] == last_output
    for format in "txt", "srt", "html":
        assert "Caoimhe" in read(Path(f"out/followup.flac.{format}"))

    [step_2] = [each for each in commands(read(guide)) if "--keep-states" in each]
    assert cli.main(step_2) == 0
    assert read(Path("out/followup.flac.txt")).strip() == last_output
