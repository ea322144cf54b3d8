"""Real Chromium, on the real service."""

import json
import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import jwt
import pytest
from playwright.sync_api import expect, sync_playwright

import changke
from changke.tokens import mint

PATIENCE_MS = 30_000
NO_CALLS_HOME = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if (path := next(filter(None, map(shutil.which, names)), None)) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("the pages' tests need Chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # Playwright would turn off the cache that Back restores pages from, which customers' browsers have.
        cached = ["--disable-back-forward-cache"]
        yield playwright.chromium.launch(executable_path=path, args=NO_CALLS_HOME, ignore_default_args=cached)


class Windows:
    """Windows that are used again from test to test, since opening one costs more than most tests do."""

    def __init__(self, browser):
        self.faults = []
        self._browser, self._free, self._taken = browser, [], []

    def open(self, url, *, width=1280, color_scheme="light"):
        page = self._free.pop() if self._free else self._new_page()
        self._taken.append(page)
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=color_scheme)
        page.goto(url)
        return page

    def tab_beside(self, page, url):
        """A second tab of the same browser, which the caller closes."""
        tab = self._new_page(page.context)
        tab.goto(url)
        return tab

    def clear(self):
        """Returns the script errors and breaches of the content policy that were seen."""
        while self._taken:
            page = self._taken.pop()
            page.unroute_all()
            page.evaluate("localStorage.clear(), sessionStorage.clear()")
            page.goto("about:blank")
            self._free.append(page)
        faults, self.faults = self.faults, []
        return faults

    def _new_page(self, context=None):
        page = (context or self._browser.new_context(locale="zh-CN", timezone_id="Asia/Shanghai")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda note: "Content Security Policy" in note.text and self.faults.append(note.text))
        return page


@pytest.fixture(scope="package")
def windows(browser):
    return Windows(browser)


@pytest.fixture
def visit(windows):
    """Opens a URL in a window of its own. A script error or a breach of the content policy fails the test."""
    yield windows.open
    assert windows.clear() == []


class Chat:
    """The chat page, or the frame that holds it."""

    def __init__(self, page):
        self.page, self.box = page, page.locator("#composer textarea")
        self.said, self.answers = page.locator("#messages .user .bubble"), page.locator("#messages .assistant .bubble")

    def type(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def say(self, text):
        """Waits until the message is in the stored transcript."""
        self.type(text)
        expect(self.said.last).to_have_text(text)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()


class Console:
    def __init__(self, page, language):
        self.page, self.box, self.rows = page, page.locator("#reply textarea"), page.locator("#queue .queue-row")
        files = (Path(changke.__file__).parent / "web").glob(f"*words.{language}.json")
        self._words = {group: words for file in files for group, words in json.loads(file.read_bytes()).items()}

    def word(self, key):
        """What the page says for a key such as "staff.claim", up to its first blank."""
        group, name = key.split(".")
        return self._words[group][name].partition("{")[0].strip()

    def view(self, view):
        self.page.locator(f"#views [value={view}]").click()
        return self

    def pick(self, view):
        """Opens the first item of a list."""
        self.view(view).rows.first.click()
        return self

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()

    def do(self, key, within="#matter", **fields):
        """Presses a button, fills in the dialog that it opens, and waits until the service has taken it."""
        self.page.locator(within).get_by_role("button", name=self.word(key)).first.click()
        self.submit(**fields)
        expect(self.page.locator("dialog")).to_have_count(0)

    def submit(self, **fields):
        for name, value in fields.items():
            self.page.locator(f"dialog [name={name}]").fill(value)
        self.page.locator("dialog [type=submit]").click()

    def write(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def search(self, text):
        self.page.get_by_role("searchbox").fill(text)
        self.page.keyboard.press("Enter")


@pytest.fixture
def chat_in():
    return Chat


@pytest.fixture
def open_chat(api, visit):
    def open_one(user_id="c1", **options):
        token = mint(api.secret, "customer", user_id, timedelta(hours=1))
        return Chat(visit(f"{api.url}/#token={token}", **options))

    return open_one


@pytest.fixture
def open_console(api, visit):
    def open_one(name="mei", language="en", on=api, **options):
        token = mint(on.secret, "staff", name, timedelta(hours=1))
        return Console(visit(f"{on.url}/staff?lang={language}#token={token}", **options), language)

    return open_one


@pytest.fixture
def customer(api):
    return api.shop.customer()


@pytest.fixture
def let_two_hours_pass(monkeypatch):
    """For the service's check of tokens alone."""

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(hours=2)

    return lambda: monkeypatch.setattr(jwt.api_jwt, "datetime", Later)
