"""Keys, fingers and small screens, in each browser."""

import pytest
from selenium.webdriver import ActionChains, Keys

from jaxbias import Transcript, writers
from jaxbias.review import apply_review, read_review
from tests.writers.rows import edited
from tests.writers.test_browser import MODIFIER, publish

TEXT = "She takes we govey. Then [as elgins>Xeljanz] and [who mira>Humira], said Shivon. ___Thanks [a lot?Allot]."


@pytest.fixture
def row(tmp_path):
    return edited(TEXT, name=f"{tmp_path.name} of the quarterly call.wav")


@pytest.fixture
def page(tab, tmp_path, row):
    return tab.open(publish(tmp_path, row))


def chosen(page):
    return page.find("#typed").get_attribute("value")


def saved_text(page, row, action=None):
    return apply_review(Transcript.from_row(row), read_review(page.save(action))).text


def test_keys_move_and_extend_the_choice_and_typing_keeps_the_full_stop(page, row):
    def after(*keys, holding=None):
        page.press(*keys, holding=holding)
        return chosen(page)

    assert after(*[Keys.RIGHT] * 3) == "we"
    assert [after(key, holding=Keys.SHIFT) for key in (Keys.LEFT, Keys.RIGHT, Keys.RIGHT)] == [
        *("takes we", "we", "we govey."),
    ]
    assert after("e", "Wegovy", Keys.ENTER) == "Wegovy."
    assert [after(key) for key in (Keys.RIGHT, Keys.LEFT, Keys.DOWN, Keys.LEFT)] == [
        *("Then", "Wegovy.", "Thanks", "Shivon."),
    ]
    assert after("e", "Siobhan.", Keys.ENTER) == "Siobhan."
    assert saved_text(page, row) == "She takes Wegovy. Then Xeljanz and Humira, said Siobhan. Thanks a lot."


def test_a_name_is_typed_without_e_and_saved_without_enter(page, row):
    page.word("Shivon").click()
    page.press("Ruairi")  # whose letters are shortcuts
    assert saved_text(page, row, lambda: page.press("s", holding=MODIFIER)).endswith("said Ruairi. Thanks a lot.")


def test_a_double_click_judges_one_edit_and_says_so(page):
    page.press("n")
    ActionChains(page.browser, 0).double_click(page.find("#reject")).perform()
    assert page.texts("#progress") == ["1 of 3 decided"] and "Rejected “Xeljanz”" in page.texts("#notice")[0]


def test_the_counts_agree_after_a_review_and_only_a_mark_finishes_it(page, row, tmp_path):
    for keys, badge in ("nra", "in progress"), ("", "reviewed"):
        page.press(keys) if keys else page.click("#finish")
        reviewed = row | apply_review(Transcript.from_row(row), read_review(page.save())).to_row()
        page.open(path := publish(tmp_path, reviewed)).browser.refresh()
        assert page.texts("header p")[0].endswith("2 edits · 1 suggestion")
        assert page.texts("#progress") == ["2 of 3 decided"]
        assert page.open(tmp_path / "out/index.html").texts(".reviewed, .begun") == [badge]
        page.open(path)


def test_a_phone_has_room_for_the_text_and_chooses_two_words_by_touch(tab, tmp_path, row):
    with tab.framed(publish(tmp_path, row), 390, 720):
        tab.tap(tab.word("we"))
        tab.wait(lambda: chosen(tab) == "we")
        tab.tap(tab.find("#after"))
        tab.wait(lambda: chosen(tab) == "we govey.")
        script = "getSelection().setBaseAndExtent(arguments[0].firstChild, 1, arguments[1].firstChild, 2)"
        tab.run(script, tab.word("She"), tab.word("takes"))  # as the handles of a long press do
        tab.wait(lambda: chosen(tab) == "She takes")
        tab.click("#next")
        assert sum(tab.find(bar).size["height"] for bar in ("nav", "footer")) < 720 / 4
        assert tab.run("return document.documentElement.scrollWidth") <= 390
    for width in 390, 820:
        with tab.framed(tmp_path / "out/index.html", width, 720):
            assert tab.find("#recordings tr:not(.failed) td").size["width"] > 200


def test_the_index_shows_the_same_rows_after_going_back(tab, tmp_path):
    index = writers.Index()
    for name, text in {"a1": "[a>b]", "a2": "[a>b] [c>d]", "a3": "a", "b": "[a>b]"}.items():
        index.add(edited(text, name=name), page="page.html")
    (tmp_path / "index.html").write_text(index.render(), "utf-8")
    (tmp_path / "page.html").write_text(writers.render("html", edited("a"), index="index.html"), "utf-8")
    tab.open(tmp_path / "index.html").find("#name").send_keys("a")
    tab.click("[value=edits]")
    tab.click("th:nth-child(4) button")
    for go_back in tab.browser.back, lambda: tab.click("#index"):
        tab.click("#recordings a")
        tab.wait(lambda: tab.texts("#index"))
        go_back()
        assert tab.wait(lambda: tab.texts("#recordings a")) == ["a2", "a1"]
        assert [tab.find(each).get_attribute("value") for each in ("#name", "#kind")] == ["a", "edits"]
