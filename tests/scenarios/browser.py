"""Drives the console in Chromium. A test takes the fixture `browser`, and fails on any error in the browser's log,
which is where a breach of the content security policy shows too."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import eventually

WIDE, NARROW = (1280, 800), (360, 740)
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
           --disable-component-update --disable-dev-shm-usage --no-proxy-server""".split()
# The browser logs every fault of the service, also those that a page expects and shows.
FAULT = re.compile(r"/management/\w+ - Failed to load resource: the server responded with a status of 4")
FIND = """
    const [selector, text] = arguments;
    const shown = [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
    const textOf = (element) => (element.innerText ?? element.textContent).trim();
    const exact = shown.filter((element) => textOf(element) === text);
    return exact.length ? exact : shown.filter((element) => textOf(element).includes(text));
"""


class Browser:
    """Whatever looks for something waits for it. `driver` is Selenium's."""

    def __init__(self, profile):
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # It can reach no other machine, and a test can play another site under a name that ends with .test.
        own = [f"--user-data-dir={profile}", "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, "
               "EXCLUDE 127.0.0.1"]
        for flag in FLAGS + own + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.resize(WIDE)

    def open(self, server, address=""):
        """Loads the console afresh, at `#/address`."""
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
        return self.script(FIND, selector, text)

    def find(self, selector, text=""):
        try:
            return eventually(lambda: self.all(selector, text), f"{selector} with {text!r}")[0]
        except AssertionError as error:
            raise AssertionError(f"{error}; the page says:\n{self.text('body')}\n{self.errors()}") from None

    def gone(self, selector, text=""):
        eventually(lambda: not self.all(selector, text), f"the end of {selector} with {text!r}")

    def text(self, selector="main"):
        return self.script("return document.querySelector(arguments[0])?.innerText", selector)

    def rows(self, within="main"):
        """The texts of the cells of the tables there."""
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map((row) => [...row.cells].map((cell) => cell.innerText.trim()))", f"{within} tbody tr")

    def click(self, text, within=""):
        """Presses a button or follows a link: in the dialog, if one is open."""
        from selenium.common.exceptions import StaleElementReferenceException

        def attempt():
            scope = within or ("dialog" if self.all("dialog") else "")
            try:
                self.find(f"{scope} :is(a, button, summary):not(:disabled, [aria-disabled])", text).click()
            except StaleElementReferenceException:  # the page has just refreshed itself
                return False
            return True

        eventually(attempt)

    def fill(self, **values):
        """Types into the controls of those names, or chooses from them."""
        scope = "dialog" if self.all("dialog") else ""
        for name, value in values.items():
            control = self.find(f'{scope} [name="{name}"]')
            if control.tag_name == "select":
                control.find_element("css selector", f'option[value="{value}"]').click()
            else:
                control.clear()
                control.send_keys(value)

    def press(self, *keys):
        """Sends keys to whatever has the focus. One in capitals is a name, such as TAB or ENTER."""
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def resize(self, size, dark=False):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})

    def look(self, name):
        """Checks that the page fits a phone's width. With $LATHER_SCREENSHOTS, it leaves pictures in that folder."""
        folder = os.environ.get("LATHER_SCREENSHOTS")
        views = [("narrow", NARROW, False)] + [("dark", WIDE, True), ("wide", WIDE, False)] * bool(folder)
        for view, (width, height), dark in views:
            self.resize((width, height), dark)
            if folder:
                self.resize((width, max(height, self.script("return document.body.scrollHeight"))), dark)
                Path(folder).mkdir(parents=True, exist_ok=True)
                self.driver.save_screenshot(f"{folder}/{name}-{view}.png")
            assert self.script("return document.documentElement.scrollWidth") <= width, f"{name} is too wide"
        self.resize(WIDE)

    def errors(self):
        """Takes what the browser has logged."""
        return [entry["message"] for entry in self.driver.get_log("browser") if not FAULT.search(entry["message"])]


@pytest.fixture(scope="session")
def chromium():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        opened = Browser(profile)
        yield opened
        opened.driver.quit()


@pytest.fixture
def browser(chromium):
    """Name it after `serve` among a test's parameters, so that the page is closed before its server."""
    yield chromium
    chromium.script("try { sessionStorage.clear() } catch {}")
    errors = chromium.errors()
    chromium.driver.get("about:blank")
    chromium.resize(WIDE)
    chromium.errors()
    assert not errors
