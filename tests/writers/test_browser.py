"""The pages, in each browser."""

import functools
import http.server
import sys
import threading

import pytest
from selenium.webdriver import Keys

from jaxbias import Term, Transcript, writers
from jaxbias.cli import main
from jaxbias.review import apply_review, read_review
from jaxbias.transcript.passages import interleave
from support.audio_files import sweep, write_audio
from tests.jobs.jobs import read_rows, record, transcribe
from tests.writers.rows import HOSTILE, HOSTILE_TERMS, edited, hostile_row, transcript

TERMS = [Term("kubectl", ["cube control"]), *map(Term, ["Valjean", "Javert", "Cosette"]), Term("darn", weight=-1)]
TEXT = (
    "We ran [cube control>kubectl@0.9] today, uh, at there inn. ___There, Valjean ran [cube control>kubectl@0.7] for "
    "[co set?Cosette@0.4] and there dog's twenty five bones."
)
MODIFIER = Keys.COMMAND if sys.platform == "darwin" else Keys.CONTROL


@pytest.fixture
def row(tmp_path):
    """Its name is new each time, since a browser keeps the work on a recording."""
    return edited(TEXT, name=f"{tmp_path.name}.wav") | {"gaps": [{"start": 4, "end": 6.5}]}


def publish(folder, row, terms=TERMS, **options):
    """Writes a recording, its page and an index with one failure, and returns the page."""
    audio = write_audio(folder / "in" / "a #1 é.wav", sweep(16))
    page, index_path = folder / "out" / "calls" / "a #1 é.html", folder / "out" / "index.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    options |= {"audio": writers.link(audio, page), "index": writers.link(index_path, page), "skipped": ["東京"]}
    page.write_text(writers.render("html", row, terms=terms[1:], own_terms=terms[:1], **options), "utf-8")
    index = writers.Index(terms[1:], ["東京"])
    index.add(row, page=writers.link(page, index_path), own_terms=terms[:1])
    index.add({"audio_filepath": "<b>bad</b>.wav", "error": "<b>bad</b>.wav is empty"})
    index_path.write_text(index.render(), "utf-8")
    return page


@pytest.fixture
def page(tab, tmp_path, row):
    return tab.open(publish(tmp_path, row))


def seeks_to(page, action):
    """The time that the player goes to. A machine with no sound device may not play on from there."""
    page.wait(lambda: page.run("return document.querySelector('audio').readyState"))
    page.run("window.sought = []; document.querySelector('audio').onseeking = e => sought.push(e.target.currentTime)")
    action()
    return pytest.approx(page.wait(lambda: page.run("return sought"))[0] + 0.1, abs=0.01)


def marked_at(page, time):
    script = """const [time, done] = arguments, audio = document.querySelector('audio');
        audio.onseeked = () => done(); audio.currentTime = time"""
    page.wait(lambda: page.run("return document.querySelector('audio').readyState"))
    page.browser.execute_async_script(script, time)
    return page.texts(".current")


def copied(page):
    """What lands on the clipboard when all the transcript is copied."""
    page.run("getSelection().selectAllChildren(document.querySelector('main'))")
    page.press("c", holding=MODIFIER)
    page.run("const area = document.createElement('textarea'); document.body.prepend(area); area.focus()")
    page.run("document.activeElement.onkeydown = event => event.stopPropagation()")
    page.press("v", holding=MODIFIER)
    return page.run("const area = document.querySelector('textarea'); area.remove(); return area.value")


def test_the_page_shows_edits_suggestions_gaps_and_terms(page):
    assert [page.texts(f"main {tag}") for tag in ("del", "ins", "q")] == [
        ["cube control"] * 2,
        ["kubectl"] * 2,
        ["Cosette"],
    ]
    assert page.texts("#heard tbody tr") == ["kubectl for cube control 2 2", "Valjean 1 0"]
    assert [page.texts(f"#{id} li") for id in ("suggested", "skipped", "unheard")] == [
        ["Cosette"],
        ["東京"],
        ["Javert"],
    ]
    page.click("#show-replaced")
    assert page.texts("main p")[:2] == [
        "We ran kubectl today, uh, at there inn.",
        "No words for what sounds like speech, up to 0:06.",
    ]


def test_a_copy_is_the_transcript(page, row):
    assert copied(page) == row["pred_text"].replace(" There", "\n\nThere")


def test_words_and_terms_play_when_clicked(page):
    assert seeks_to(page, page.word("Valjean").click) == 7.7
    assert [seeks_to(page, page.find("[data-find=kubectl]").click) for _ in range(3)] == [0.7, 8.9, 0.7]


def test_space_plays_and_pauses_even_after_a_button_was_clicked(page):
    page.click("#follow")
    page.run("window.calls = []")
    page.run("for (const n of ['play', 'pause']) addEventListener(n, e => calls.push(e.type), true)")
    page.press(Keys.SPACE)
    page.wait(lambda: page.run("return calls.length"))
    page.press(Keys.SPACE)
    assert page.wait(lambda: page.run("return calls.length > 1 && calls")) == ["play", "pause"]


def test_a_word_plays_from_a_server_that_knows_no_ranges(tab, tmp_path, row):
    path = publish(tmp_path, row).as_uri().removeprefix(tmp_path.as_uri())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        tab.browser.get(f"http://127.0.0.1:{server.server_port}{path}")
        tab.word("bones").click()
        tab.wait(lambda: tab.run("return document.querySelector('audio').played.length"))
        assert tab.run("const a = document.querySelector('audio'); return a.played.start(0)") > 13
        server.shutdown()


def test_a_moved_recording_can_be_chosen(page, tmp_path):
    assert not page.find("#missing").is_displayed()
    moved = (tmp_path / "in" / "a #1 é.wav").rename(tmp_path / "moved.wav")
    page.browser.refresh()
    page.wait(page.find("#missing").is_displayed)
    page.find("#missing input").send_keys(str(moved))
    assert seeks_to(page, page.word("Valjean").click) == 7.7


def test_each_channel_has_its_own_word_marked(tab, tmp_path):
    channels = {0: transcript("Did you run that thing today?"), 1: transcript("Yes.", start=0.5)}
    tab.open(publish(tmp_path, interleave(channels).to_row()))
    assert [marked_at(tab, time) for time in (0.5, 1.8)] == [["you", "Yes."], ["thing"]]


def test_the_view_follows_the_playback(tab, tmp_path):
    tab.open(publish(tmp_path, edited("On and on it goes. " * 400 + "End.", step=0.002)))
    assert marked_at(tab, 15.3) == ["End."]
    top = "return document.querySelector('.current').getBoundingClientRect().top / innerHeight"
    tab.wait(lambda: 0 < tab.run(top) < 1)


def test_keys_go_through_the_edits_in_order_or_by_doubt(page):
    def visit(keys):
        return [page.press(key) or page.texts("#confidence")[0] for key in keys]

    first, second, third = "Edit, 90% sure", "Edit, 70% sure", "Suggestion, 40% sure"
    assert visit("nnnnp") == [first, second, third, first, third]
    page.click("#least-sure")
    assert visit("nnnp") == [third, second, first, second]


def test_decisions_can_be_undone_survive_a_reload_and_are_saved(page, row, tmp_path):
    page.press("nmr", "a")  # rejects both edits at once, and accepts the suggestion
    page.word("there").click()
    page.press("me", "their", Keys.ENTER)
    page.drag("five", "bones")
    page.press("e", "<b>B</b>.", Keys.ENTER)
    page.word("uh").click()
    page.press("e", Keys.BACKSPACE, Keys.ENTER)
    page.drag("We", "today")
    page.press("e", "Oops", Keys.ENTER)
    page.browser.refresh()
    page.press("u")
    text = "We ran cube control today, at their inn. "
    text += "Their, Valjean ran cube control for Cosette and their dog's twenty <b>B</b>."
    assert copied(page).replace("\n\n", " ") == text
    assert (page.texts("#progress"), page.texts("main b")) == (["3 of 3 decided"], [])
    corrected = apply_review(Transcript.from_row(row), first := read_review(page.save()))
    assert corrected.text == text

    page.run("localStorage.clear()")  # as for somebody else, who gets the corrected page
    page.open(publish(tmp_path, row | corrected.to_row())).browser.refresh()
    assert copied(page).replace("\n\n", " ") == text
    page.word("Cosette").click()
    page.click("#restore")
    twice = apply_review(apply_review(corrected, read_review(page.save())), first)
    assert (twice.text, len(twice.suggestions)) == (text.replace("Cosette", "co set"), 1)


def test_a_clean_page_corrects_the_words_behind_it(tab, tmp_path, row):
    tab.open(publish(tmp_path, row, layout=writers.Layout(clean=True))).word("25").click()
    tab.press("e", "26", Keys.ENTER)
    assert apply_review(Transcript.from_row(row), read_review(tab.save())).text == row["pred_text"].replace(
        "twenty five", "26"
    )


def test_the_index_leads_from_a_term_to_its_mentions(page, row):
    page.click("#index")
    assert page.texts("header p") == ["1 recording · 21 words · 2 edits · 1 failed"]
    assert [page.texts(f"#{id} li") for id in ("suggested", "skipped", "unheard")] == [
        ["Cosette"],
        ["東京"],
        ["Javert"],
    ]
    page.find("#term").send_keys("KUBE")
    assert page.texts("a.term, .chips li") == ["kubectl"]
    page.click("a.term")
    assert page.wait(lambda: page.texts("#mentions h2")) == ["kubectl: 2 mentions in 1 recording"]
    assert page.texts("#mentions dd")[0] == "0:00 We ran kubectl today, uh, at there inn. There, Valjean ran…"
    page.click("#mentions dd + dd a")
    assert page.wait(lambda: page.texts("#confidence")) == ["Edit, 70% sure"]


def test_recordings_sort_and_filter_with_failures_first(tab, tmp_path):
    index = writers.Index()
    for name, text in {"b10": "[a>b] [c>d]", "b9": "[a?b]", "Á": "a"}.items():
        index.add(edited(text, name=name))
    index.add({"audio_filepath": "z", "error": "empty"})
    (tmp_path / "index.html").write_text(index.render(), "utf-8")
    tab.open(tmp_path / "index.html")

    def names(*clicks):
        for click in clicks:
            tab.click(click)
        return " ".join(tab.texts("#recordings a, #recordings bdi"))

    assert (names(), tab.texts("#recordings tr")[2:4]) == ("z b10 b9 Á", ["b10 2 0 2 0", "b9 1 0 0 1"])
    assert [names(f"th:nth-child({n}) button") for n in (1, 1, 5, 4)] == [
        "z Á b9 b10",
        "z b10 b9 Á",
        "z b9 b10 Á",
        "z b10 b9 Á",
    ]
    assert [names(f"[value={kind}]") for kind in ("failed", "edits", "doubts", "all")] == [
        "z",
        "b10",
        "b9",
        "z b10 b9 Á",
    ]
    tab.find("#name").send_keys("a")
    assert names() == "Á"


def test_markup_in_terms_and_names_stays_text(tab, tmp_path):
    name, unheard = "</title>'\"><script>alert(2)</script>.wav", "<img src=x onerror=alert(3)>"
    tab.open(publish(tmp_path, hostile_row(name), [*HOSTILE_TERMS, Term(unheard)]))
    assert (tab.browser.title, tab.texts("h1"), tab.texts("ins")) == (name, [name], HOSTILE)
    assert (tab.texts("img, b, i"), tab.run("return document.scripts.length")) == ([], 1)
    assert read_review(tab.save()).recording == name
    tab.click("#index")
    assert (tab.texts("#recordings a"), tab.texts("#unheard li")) == ([name], [unheard])
    tab.click("a.term")
    assert tab.wait(lambda: tab.texts("mark")) == HOSTILE[:1]
    assert (tab.texts("img, b, i"), tab.run("return document.scripts.length")) == ([], 1)


def test_corrections_change_every_format_and_teach_the_list(tab, tmp_path, capsys):
    out, terms = tmp_path / "out", tmp_path / "terms.csv"
    terms.write_text("written,readings,note\nWindsor,window,keep me\n")
    record(tmp_path / "one.wav", "zack met a window")
    record(tmp_path / "two.wav", "a window met zack")
    command = tmp_path / "one.wav", "--vocab", terms, "--output-dir", out, "--format", ",".join(writers.FORMATS)
    assert transcribe(*command) == 0
    tab.open(out / "one.wav.html").press("nr")
    tab.word("sacc").click()
    tab.press("e", "Zack", Keys.ENTER)
    tab.browser.refresh()
    assert main(["correct", str(out), str(tab.save()), "--learn", str(terms)]) == 0
    assert "learned 'Zack', for 'sacc'" in capsys.readouterr().err
    assert main(["merge", str(out)]) == 0
    for name in "one.wav.txt", "one.wav.json", "one.wav.srt", "one.wav.vtt", "one.wav.md", "transcripts.jsonl":
        assert "Zack met a window" in (out / name).read_text()
    tab.run("localStorage.clear()")
    tab.browser.refresh()
    assert copied(tab) == "Zack met a window"
    assert terms.read_text() == "written,readings,note,never\nWindsor,window,keep me,window\nZack,sacc,,\n"
    assert transcribe(tmp_path / "two.wav", "--vocab", terms, "-o", tmp_path / "two.jsonl") == 0
    assert read_rows(tmp_path / "two.jsonl")[0]["pred_text"] == "a window met Zack"
