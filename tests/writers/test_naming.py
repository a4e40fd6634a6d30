"""Naming speakers on the page, in each browser."""

from pathlib import Path

from selenium.webdriver import Keys

from jaxbias import Transcript, writers
from jaxbias.cli import main
from jaxbias.review import apply_review, read_review
from tests.jobs.jobs import transcribe
from tests.voices import hear_loudness, record_call
from tests.writers.rows import edited


def test_a_name_and_a_move_reach_every_file_and_outlast_a_rerun(tab, tmp_path, monkeypatch):
    hear_loudness(monkeypatch)
    monkeypatch.chdir(tmp_path)
    call = record_call(tmp_path / f"{tmp_path.name}.wav")
    job = call.name, "--speakers", "auto", "--output-dir", "out", "--format", "txt,md,html"
    assert transcribe(*job) == 0
    page = tab.open(tmp_path / "out" / f"{call.name}.html")
    page.click(".voice")
    page.press("Ann <b> Rees", Keys.ENTER)  # whose letters are the page's shortcuts
    assert page.texts(".voice") == ["Ann <b> Rees", "Speaker 2", "Ann <b> Rees"]
    page.word("band").click()
    page.press("s", "Bo", Keys.ENTER)
    assert page.word("band").get_attribute("data-voice") == "Bo"
    page.press("e", "brass trio", Keys.ENTER)
    assert main(["correct", "out", str(page.save())]) == 0

    text = "[Ann <b> Rees] open the window\n[Speaker 2] bring more water for all the\n"
    text += "[Bo] brass trio\n[Ann <b> Rees] go home\n"
    assert Path(f"out/{call.name}.txt").read_text() == text
    Path("terms.txt").write_text("Window\n")
    assert transcribe(*job, "--overwrite", "--vocab", "terms.txt", "--beam", 1) == 0
    assert Path(f"out/{call.name}.txt").read_text().replace("Window", "window") == text
    assert "### Ann \\<b\\> Rees" in Path(f"out/{call.name}.md").read_text()


def test_a_name_covers_what_clean_text_hides_and_can_be_undone(tab, tmp_path):
    turns = [(0, 2, "A"), (2, 99, "B")]
    row = writers.label_speakers(edited("Um, we we grew, uh. __Um, thanks.", name=f"{tmp_path.name}.wav"), turns)
    (path := tmp_path / "page.html").write_text(writers.render("html", row, layout=writers.Layout(clean=True)), "utf-8")
    page = tab.open(path)
    for name in "Ann", "Anne":
        page.click(".voice")
        page.press(name, Keys.ENTER)
    page.click("#undo")
    assert page.texts(".voice") == ["Ann", "B"]
    named = apply_review(Transcript.from_row(row), read_review(page.save())).to_row()
    for fields in named, writers.label_speakers(named, turns):  # a job lays an RTTM file over each corrected row
        assert writers.render("txt", fields) == "[Ann] Um, we we grew, uh.\n[B] Um, thanks.\n"
