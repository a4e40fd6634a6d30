"""Reviewing more than once, in each browser, with reruns in between."""

import dataclasses
import json
import random
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from jaxbias import Term, Transcript, load_vocabulary, writers
from jaxbias.cli import main
from jaxbias.review import Review, apply_review, read_review
from jaxbias.review.applying import apply_decisions
from jaxbias.review.fitting import corrected_like
from jaxbias.transcript.passages import choices
from jaxbias.transcript.records import Decision
from tests.jobs.jobs import read_rows, record, texts, transcribe
from tests.review.reviews import random_decision, random_model, reviewing
from tests.writers.rows import edited

BANNED = Term("Windsor", ["window"], 2, never=["window"])


@pytest.fixture
def rerun(tmp_path, monkeypatch):
    """A job of two recordings with one name. Their folder's is new each time, since a browser keeps the work."""
    monkeypatch.chdir(tmp_path)
    Path("terms.csv").write_text("written,readings,weight\nWindsor,window,2\n")
    record(tmp_path / tmp_path.name / "a/call.wav", "zack met a window")
    record(tmp_path / tmp_path.name / "b/call.wav", "a window met zack")

    def run():
        flags = "--vocab", "terms.csv", "--output-dir", "out", "--format", "txt,html", "--keep-states"
        assert transcribe(tmp_path.name, "--language", "en", *flags) == 0

    run()
    return run


def retype(tab, old, new):
    tab.word(old).click()
    tab.press("e", new, Keys.ENTER)


def transcripts():
    return [Path(f"out/{name}/call.wav.txt").read_text().strip() for name in "ab"]


def rows():
    return texts(read_rows(Path("out/transcripts.jsonl")))


def test_two_rounds_with_saved_files(tab, tmp_path, rerun):
    first, second = (tmp_path / f"out/{name}/call.wav.html" for name in "ab")
    retype(tab.open(first), "sacc", "Zakc")
    downloads = tab.save().parent
    tab.press(Keys.ESCAPE, "nr")
    tab.save()
    assert tab.texts("#hint")[0].endswith(f"jaxbias correct {tmp_path}/out ~/Downloads")
    retype(tab.open(second), "met", "saw")  # which stays in the browser
    assert main(["correct", "out", str(downloads), "--learn", "terms.csv"]) == 0
    assert load_vocabulary("terms.csv") == [BANNED, Term("Zakc", ["sacc"])]
    rerun()
    assert transcripts() == ["Zakc met a window", "a window met Zakc"]

    tab.open(first)
    retype(tab, "Zakc", "Zack")
    tab.save()
    assert tab.open(second).texts(".retyped ins") == ["saw"]
    tab.save()
    assert main(["correct", "out", str(downloads), "--learn", "terms.csv"]) == 0
    assert load_vocabulary("terms.csv") == [BANNED, Term("Zack", ["sacc"])]
    rerun()
    assert transcripts() == ["Zack met a window", "a window saw Zack"]
    for path in downloads.glob("call.wav*"):
        path.unlink()


def test_two_rounds_with_the_review_command_and_a_kill(tab, tmp_path, rerun):
    def saved():
        tab.wait(lambda: tab.texts("#save") == ["Saved"])

    def go_to(name):
        tab.click("#index")
        tab.wait(lambda: tab.texts("#recordings a"))
        tab.click(f"#recordings tr:nth-child({'ab'.index(name) + 1}) a")
        saved()

    with reviewing("out", "--learn", "terms.csv") as (process, index):
        tab.open(index).click("#recordings a")
        tab.wait(lambda: tab.run("return document.querySelector('audio')?.duration > 0"))
        retype(tab, "sacc", "Zakc")
        saved()
        assert tab.texts("#notice") == ["Retyped 'sacc' as 'Zakc': learned 'Zakc', for 'sacc'"]
        tab.press(Keys.ESCAPE, "nr")
        saved()
        assert transcripts()[0] == "Zakc met a window"
        go_to("b")
        tab.wait(lambda: not list(Path("out/.jaxbias/running").glob("*.json")))
        rerun()
        retype(tab, "met", "saw")  # on the page from before the rerun
        saved()
        assert transcripts() == ["Zakc met a window", "a window saw Zakc"]
        go_to("a")
        retype(tab, "Zakc", "Zack")
        tab.click("#finish")
        saved()
        process.kill()
        process.wait()
        assert main(["merge", "out"]) == 0 and rows() == transcripts() == ["Zack met a window", "a window saw Zakc"]
        retype(tab, "met", "found")
        assert "has stopped" in tab.wait(lambda: tab.texts("#warning"))[0]
        unsent = tab.save()
        assert main(["correct", "out", str(unsent)]) == 0
        unsent.unlink()
    assert load_vocabulary("terms.csv") == [BANNED, Term("Zack", ["sacc"])]
    rerun()
    assert rows() == ["Zack found a window", "a window saw Zack"]
    assert tab.open(tmp_path / "out/index.html").texts(".reviewed, .begun") == ["reviewed", "in progress"]


def show(tab, path, row):
    path.write_text(writers.render("html", row | {"audio_filepath": f"{path.parent.name}.wav"}), "utf-8")
    tab.open(path).browser.refresh()


def test_decisions_in_the_browser_are_carried_over_as_a_job_would_carry_them(tab, tmp_path):
    for seed in range(4):
        chance = random.Random(seed)
        old, new = random_model(chance), random_model(chance)
        log = [*(random_decision(chance, old, time) for time in range(1, 6)), Decision(9, 0, 0, "finish")]
        log.append(dataclasses.replace(random_decision(chance, old, 10), kind="speaker", text="Ann"))
        kept = Review("", None, old.digest, tuple(log), tuple(choices(old))).fields()
        show(tab, tmp_path / "page.html", new.to_row())
        script = """const [name, kept] = arguments, { plainDigest } = document.querySelector('main').dataset;
            localStorage.clear(); localStorage.setItem(name, JSON.stringify({ ...kept, plainDigest }))"""
        work = {"log": kept["decisions"], "choices": kept["choices"], "steps": [], "saved": 0}
        tab.run(script, f"jaxbias 2 {old.digest} null {tmp_path.name}.wav", json.loads(json.dumps(work)))
        tab.browser.refresh()
        [carried] = tab.run("return Object.values(localStorage).map(kept => JSON.parse(kept).log)")
        assert (
            sorted({Decision(**each) for each in carried}) == corrected_like(apply_decisions(old, log), new).decisions
        )


def test_decisions_on_other_words_are_said_to_be_left_out(tab, tmp_path):
    show(tab, path := tmp_path / "page.html", first := edited("Ask Kiever now"))
    retype(tab, "Kiever", "Caoimhe")
    show(tab, path, edited("Ask Keeva now"))
    assert "cannot be shown" in tab.texts("#warning")[0]
    show(tab, path, first)
    assert apply_review(Transcript.from_row(first), read_review(tab.save())).text == "Ask Caoimhe now"
