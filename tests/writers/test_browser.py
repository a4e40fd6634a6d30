"""The review pages, opened from disk in Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from jaxbias import Term, writers
from tests.audio.files import sweep, write_audio
from tests.writers.rows import HOSTILE, HOSTILE_TERMS, hostile_row, row

TERMS = [Term("kubectl", ["cube control"]), Term("Valjean"), Term("Javert"), Term("darn", weight=-1)]
TEXT = "We ran cube control today. ___Then Valjean ran cube control again."
QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium will not start its sandbox then
    for flag in [*QUIET.split(), "mute-audio", "window-size=1200,800", *["no-sandbox"] * as_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def publish(folder, fields, terms):
    """Writes a recording, its page and an index with one failure, and returns the index's address."""
    audio = write_audio(folder / "in" / "a #1 é.wav", sweep(12))
    page, index_path = folder / "out" / "calls" / "a #1 é.html", folder / "out" / "index.html"
    page.parent.mkdir(parents=True)
    links = {"audio": writers.link(audio, page), "index": writers.link(index_path, page)}
    page.write_text(writers.render("html", fields, terms=terms[1:], own_terms=terms[:1], **links), "utf-8")
    index = writers.Index(terms[1:])
    index.add(fields, page=writers.link(page, index_path), own_terms=terms[:1])
    index.add({"audio_filepath": "<b>bad</b>.wav", "error": "<b>bad</b>.wav is empty"})
    index_path.write_text(index.render(), "utf-8")
    return index_path.as_uri()


@pytest.fixture
def page(browser, tmp_path):
    browser.get(publish(tmp_path, row(TEXT, TERMS, gaps=[(3, 5.5)]), TERMS))
    find(browser, "#recordings a").click()
    return browser


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return [" ".join(element.text.split()) for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def plays_from(browser):
    script = "const played = document.querySelector('audio').played; return played.length && played.start(0)"
    return WebDriverWait(browser, 30, 0.05).until(lambda _: browser.execute_script(script))


def test_the_page_shows_edits_gaps_and_terms(page):
    assert (texts(page, "del"), texts(page, "ins")) == (["cube control"] * 2, ["kubectl"] * 2)
    assert texts(page, "#heard tbody tr") == ["kubectl for cube control 2 2", "Valjean 1 0"]
    assert texts(page, "#unheard li") == ["Javert"]
    find(page, "#show-replaced").click()
    assert texts(page, "main p") == [
        "We ran kubectl today.",
        "No words for what sounds like speech, up to 0:05.",
        "Then Valjean ran kubectl again.",
    ]
    assert page.get_log("browser") == []


def test_a_clicked_word_plays(page):
    find(page, "[data-term=Valjean]").click()
    assert plays_from(page) == pytest.approx(6.2 - 0.1, abs=0.01)
    WebDriverWait(page, 30, 0.05).until(lambda _: texts(page, ".current"))


def test_a_clicked_term_plays_its_first_mention(page):
    find(page, "[data-find=kubectl]").click()
    assert plays_from(page) == pytest.approx(0.7 - 0.1, abs=0.01)


def test_a_moved_recording_can_be_chosen(page, tmp_path):
    assert not find(page, "#missing").is_displayed()
    moved = (tmp_path / "in" / "a #1 é.wav").rename(tmp_path / "moved.wav")
    page.refresh()
    WebDriverWait(page, 30, 0.05).until(lambda _: find(page, "#missing").is_displayed())
    find(page, "#missing input").send_keys(str(moved))
    find(page, "[data-term=Valjean]").click()
    assert plays_from(page) == pytest.approx(6.1, abs=0.01)
    page.get_log("browser")  # drops the complaint about the missing file


def test_the_index_sums_up_the_job(page):
    find(page, "#index").click()
    assert texts(page, "header p") == ["1 recording · 9 words · 2 edits · 1 failed"]
    assert texts(page, "#recordings tbody tr") == ["call.wav 1 gap 9 3 2", "<b>bad</b>.wav <b>bad</b>.wav is empty"]
    assert texts(page, "#unheard li") == ["Javert"]


def test_markup_in_terms_and_names_stays_text(browser, tmp_path):
    name, unheard = "</title><script>alert(2)</script>.wav", "<img src=x onerror=alert(3)>"
    browser.get(publish(tmp_path, hostile_row(name), [*HOSTILE_TERMS, Term(unheard)]))
    assert (texts(browser, "#recordings a"), texts(browser, "#unheard li")) == ([name], [unheard])
    assert texts(browser, "img, b, i, script") == []
    find(browser, "#recordings a").click()
    assert (browser.title, texts(browser, "h1"), texts(browser, "ins")) == (name, [name], HOSTILE)
    assert len(texts(browser, "img, b, i, script")) == 1
    assert browser.get_log("browser") == []
