"""Drives the console in Chromium. A test takes the fixture `browser`, and fails on any error in the browser's log,
which is where a breach of the content security policy shows too."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PATIENCE, eventually

WIDE, NARROW = (1280, 800), (360, 740)
# Chromium without its windows. The script in /usr/bin would leave it running when the driver ends that script.
CHROMIUM = "/usr/lib/chromium/chromium-headless-shell"
FLAGS = """--disable-gpu --disable-software-rasterizer --disable-quic --disable-background-networking --no-proxy-server
           --disable-dev-shm-usage --disable-smooth-scrolling""".split()
# The browser logs every fault of the service, also those that a page expects and shows.
FAULT = re.compile(r"/management/\w+ - Failed to load resource: the server responded with a status of 4")
SHOWN = """
    function shown(selector, text) {
      const all = [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
      if (!text) return all;
      const textOf = (element) => (element.innerText ?? element.textContent).trim();
      const exact = all.filter((element) => textOf(element) === text);
      return exact.length ? exact : all.filter((element) => textOf(element).includes(text));
    }
"""
# The page does the waiting, since each question through the driver costs more than a hundred looks.
WAIT = SHOWN + """
    const [selector, text, isWanted, prefersDialog, done] = arguments;
    (function look() {
      const scope = prefersDialog && document.querySelector('dialog[open]') ? 'dialog[open] ' : '';
      const [first = null] = shown(scope + selector, text);
      if (Boolean(first) === isWanted) done(first);
      else setTimeout(look, 15);
    })();
"""


class Browser:
    """Whatever looks for something waits for it. `driver` is Selenium's."""

    def __init__(self):
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        # It can reach no other machine, and a test can play another site under a name that ends with .test.
        own = ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        for flag in FLAGS + own + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.driver.set_script_timeout(PATIENCE)
        self.is_dark = None
        self.resize(WIDE)

    def open(self, server, address=""):
        """Loads the console afresh, at `#/address`."""
        if self.driver.current_url != "about:blank":
            self.driver.get("about:blank")
        self.driver.get(f"{server.url}/console/#/{address}")
        return self.settle()

    def go(self, address):
        """Moves to another page, and keeps the login."""
        self.driver.execute_async_script(
            "const [hash, done] = arguments; if (location.hash === hash) return done();"
            "addEventListener('hashchange', () => done(), {once: true}); location.hash = hash;", f"#/{address}")
        return self.settle()

    def settle(self):
        self.find(".page:not([aria-busy]), .login")
        return self

    def log_in(self, user, password):
        self.fill(user=user, password=password)
        self.click("Log in")
        self.find(".page:not([aria-busy])")

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    def all(self, selector, text=""):
        """The elements that show now, and have that text: as all of theirs if any has, or else as a part."""
        return self.script(SHOWN + "return shown(...arguments)", selector, text)

    def wait(self, selector, text, is_wanted, prefers_dialog=False):
        from selenium.common.exceptions import TimeoutException

        try:
            return self.driver.execute_async_script(WAIT, selector, text, is_wanted, prefers_dialog)
        except TimeoutException:
            raise AssertionError(f"{selector} with {text!r} did not {'come' if is_wanted else 'go'}; the page says:\n"
                                 f"{self.text('body')}\n{self.errors()}") from None

    def find(self, selector, text=""):
        return self.wait(selector, text, True)

    def gone(self, selector, text=""):
        self.wait(selector, text, False)

    def text(self, selector="main"):
        return self.script("return document.querySelector(arguments[0])?.innerText", selector)

    def rows(self, within="main"):
        """The texts of the cells of the tables there."""
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map((row) => [...row.cells].map((cell) => cell.innerText.trim()))", f"{within} tbody tr")

    def click(self, text, within=""):
        """Presses a button or follows a link: in the dialog, if one is open."""
        from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException

        def attempt():
            selector = f"{within} :is(a, button, summary):not(:disabled, [aria-disabled])"
            try:
                self.wait(selector, text, True, prefers_dialog=not within).click()
            except (StaleElementReferenceException, ElementClickInterceptedException):  # by a refresh, or a notice
                return False
            return True

        eventually(attempt, f"a click on {text}")

    def fill(self, **values):
        """Types into the controls of those names, or chooses from them."""
        for name, value in values.items():
            control = self.wait(f'[name="{name}"]', "", True, prefers_dialog=True)
            if control.tag_name == "select":
                control.find_element("css selector", f'option[value="{value}"]').click()
            else:
                control.clear()
                control.send_keys(value)

    def press(self, *keys):
        """Sends keys to whatever has the focus. One in capitals is a name, such as TAB or ENTER."""
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def tab_to(self, selector, text="", backwards=False):
        """Presses Tab, or Shift and Tab, until such an element has the focus."""
        from selenium.webdriver import ActionChains, Keys

        for _ in range(60):
            if self.script("const [selector, text, focused = document.activeElement] = arguments;"
                           "return focused.matches(selector) && (!text || focused.innerText === text)", selector, text):
                return self
            if backwards:
                ActionChains(self.driver).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
            else:
                self.press("TAB")
        raise AssertionError(f"Tab does not reach {selector} with {text!r}")

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def resize(self, size, dark=False):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        if dark != self.is_dark:
            scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
            self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
            self.is_dark = dark

    def look(self, name):
        """Checks that the page fits a phone's width. With $LATHER_SCREENSHOTS, it leaves pictures in that folder."""
        folder = os.environ.get("LATHER_SCREENSHOTS")
        views = [("narrow", NARROW, False)] + [("dark", WIDE, True), ("wide", WIDE, False)] * bool(folder)
        excesses = []
        for view, (width, height), dark in views:
            self.resize((width, height), dark)
            if folder:
                self.resize((width, max(height, self.script("return document.body.scrollHeight"))), dark)
                Path(folder).mkdir(parents=True, exist_ok=True)
                self.driver.save_screenshot(f"{folder}/{name}-{view}.png")
            excesses.append(self.script("return document.documentElement.scrollWidth") - width)
        self.resize(WIDE)
        assert max(excesses) <= 0, f"{name} is too wide"

    def errors(self):
        """Takes what the browser has logged."""
        return [entry["message"] for entry in self.driver.get_log("browser") if not FAULT.search(entry["message"])]


@pytest.fixture(scope="session")
def chromium():
    opened = Browser()
    yield opened
    opened.driver.quit()


@pytest.fixture
def browser(chromium):
    """Name it after `serve` among a test's parameters, so that the page is closed before its server."""
    yield chromium
    chromium.script("try { sessionStorage.clear() } catch {}")
    errors = chromium.errors()
    chromium.driver.get("about:blank")
    chromium.errors()
    assert not errors
