"""Real Chromium, on the real service."""

import os
import shutil
from datetime import datetime, timedelta

import jwt
import pytest
from playwright.sync_api import expect, sync_playwright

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
        yield playwright.chromium.launch(executable_path=path, args=NO_CALLS_HOME)


@pytest.fixture
def visit(browser, serve):
    """Opens a URL in a window of its own. A script error or a breach of the content policy fails the test."""
    contexts, faults = [], []

    def open_window(url, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        page.goto(url)
        return page

    open_window.faults = faults
    yield open_window
    for context in contexts:
        context.close()
    assert faults == []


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
    def __init__(self, page):
        self.page, self.box = page, page.locator("#reply textarea")

    def pick(self, view):
        """Opens the first item of a queue."""
        self.page.locator(f"#views [value={view}]").click()
        self.page.locator(".queue-row").first.click()
        return self

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def chat_in():
    return Chat


@pytest.fixture
def open_chat(visit, api):
    def open_one(user_id="c1", **options):
        token = mint(api.secret, "customer", user_id, timedelta(hours=1))
        return Chat(visit(f"{api.url}/#token={token}", **options))

    return open_one


@pytest.fixture
def open_console(visit, api):
    def open_one(name="mei", **options):
        token = mint(api.secret, "staff", name, timedelta(hours=1))
        return Console(visit(f"{api.url}/staff?lang=en#token={token}", **options))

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
