"""Chromium and Firefox without a screen, and the few things that tests do in them."""

import contextlib
import os
import shutil
import urllib.parse

from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

PROGRAMS = {"chromium": (["chromium"], "chromedriver"), "firefox": (["firefox-esr", "firefox"], "geckodriver")}

_CHROMIUM_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    "disable-sync mute-audio"
)
_FIREFOX_PREFERENCES = {
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "media.autoplay.default": 0,
    "media.volume_scale": "0.0",
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
}


def start(name, downloads):
    """The browser, or None if it or its driver is not on the PATH."""
    programs, driver = PROGRAMS[name]
    program, driver = next(filter(None, map(shutil.which, programs)), None), shutil.which(driver)
    if not (program and driver):
        return None
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location = program
    if name == "chromium":
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium will not start its sandbox then
        for flag in [*_CHROMIUM_FLAGS.split(), *["no-sandbox"] * as_root]:
            options.add_argument(f"--{flag}")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        browser = webdriver.Chrome(options, webdriver.ChromeService(driver))
    else:
        options.add_argument("-headless")
        for key, value in (_FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}).items():
            options.set_preference(key, value)
        browser = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    browser.set_window_size(1280, 860)
    return Tab(browser, downloads)


class Tab:
    def __init__(self, browser, downloads):
        self.browser, self._downloads = browser, downloads

    def open(self, path, fragment=""):
        """`path` may be an address."""
        self.browser.get((path if isinstance(path, str) else path.as_uri()) + fragment)
        return self

    def run(self, script, *args):
        return self.browser.execute_script(script, *args)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.find(selector).click()

    def texts(self, selector):
        """What each shown element reads as."""
        script = (
            "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.innerText)"
        )
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def word(self, text):
        """The first word, edit or suggestion that holds `text`."""
        script = "return [...document.querySelectorAll('[data-at]')].find(e => e.textContent.includes(arguments[0]))"
        return self.run(script, text)

    def drag(self, first, last):
        """From inside one word to inside another."""
        webdriver.ActionChains(self.browser, 0).click_and_hold(self.word(first)).move_to_element(
            self.word(last)
        ).release().perform()

    def tap(self, element):
        finger = ActionBuilder(self.browser, mouse=PointerInput("touch", "finger"), duration=0)
        finger.pointer_action.move_to(element).pointer_down().pointer_up()
        finger.perform()

    @contextlib.contextmanager
    def framed(self, path, width, height):
        """Opens a page in a frame of that size, since no window can be as narrow as a phone."""
        address = urllib.parse.quote(path.name)
        frame = (
            f'<body style="margin:0"><iframe src="{address}" width={width} height={height} style="border:0"></iframe>'
        )
        (outer := path.with_name("frame.html")).write_text(frame, "utf-8")
        self.browser.switch_to.frame(self.open(outer).find("iframe"))
        try:
            yield self
        finally:
            self.browser.switch_to.default_content()

    def press(self, *keys, holding=None):
        actions = webdriver.ActionChains(self.browser, 0)
        (actions.key_down(holding).send_keys(*keys).key_up(holding) if holding else actions.send_keys(*keys)).perform()

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def save(self, action=None):
        """Saves the review, and returns its file."""
        before = set(self._downloads.glob("*.json"))
        action() if action else self.click("#save")
        return self.wait(lambda: [f for f in set(self._downloads.glob("*.json")) - before if f.stat().st_size])[0]
