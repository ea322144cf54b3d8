"""One script tag on a shop's own site, with the service under a path prefix."""

from datetime import timedelta

import pytest
from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse, JSONResponse
from playwright.sync_api import expect

from changke.http import create_app
from changke.tokens import mint
from tests.support.service import SECRET, running


class Site:
    """The shop's site. Each token that it gives outlasts the one before by two hours."""

    def __init__(self):
        self.signed_in, self.tokens_given = "c1", 0
        self.app = FastAPI()
        self.app.get("/")(self._page)
        self.app.get("/chat-token")(self._token)

    def _page(self):
        tag = f'<script src="{self.service}/embed.js" data-token-url="/chat-token" defer></script>'
        return HTMLResponse(f'<!doctype html><html lang="zh"><meta charset="utf-8">{tag}')

    def _token(self):
        if self.signed_in is None:
            return Response(status_code=401)
        lifetime = timedelta(hours=1 + 2 * self.tokens_given)
        self.tokens_given += 1
        return JSONResponse({"token": mint(SECRET, "customer", self.signed_in, lifetime)})


def under_prefix(app, prefix):
    """As a reverse proxy would serve it."""

    async def proxy(scope, receive, send):
        if scope["type"] != "http":
            await app(scope, receive, send)
        elif scope["path"].startswith(f"{prefix}/"):
            await app(scope | {"path": scope["path"].removeprefix(prefix), "raw_path": None}, receive, send)
        else:
            await Response(status_code=404)(scope, receive, send)

    return proxy


@pytest.fixture
def site(open_shop):
    site = Site()
    with running(site.app) as site.url:
        shop = open_shop(secret=SECRET, guests=True, allowed_origins=site.url)
        with running(under_prefix(create_app(shop.agent), "/help")) as url:
            site.service = f"{url}/help"
            yield site


def launch(page):
    page.get_by_role("button", name="联系客服").click()
    return page.frame_locator("iframe")


def test_the_frame_asks_its_page_for_a_fresh_token(site, visit, chat_in, let_two_hours_pass):
    page = visit(site.url)
    chat = chat_in(launch(page))
    chat.say("你好")
    assert site.tokens_given == 1

    let_two_hours_pass()
    chat.say("运费多少钱？")

    expect(chat.said).to_have_text(["你好", "运费多少钱？"])
    assert site.tokens_given == 2
    chat.press("关闭")
    expect(page.locator("iframe")).to_be_hidden()


def test_nothing_of_one_customer_stays_for_the_next(site, visit, chat_in, let_two_hours_pass):
    page = visit(site.url)
    chat = chat_in(launch(page))
    chat.say("我是第一位顾客")

    site.signed_in = "c2"
    let_two_hours_pass()
    chat.type("你好")
    expect(chat.page.locator("#welcome")).to_be_visible()
    chat.say("我是第二位顾客")
    expect(chat.said).to_have_count(1)

    site.signed_in = None
    page.evaluate("changke.reset()")
    expect(chat.page.locator("#presence")).to_contain_text("访客")
    expect(chat.said).to_have_count(0)


def test_a_site_that_is_not_listed_cannot_frame_the_chat(site, visit, windows):
    with running(site.app) as unlisted:
        page = visit(unlisted)
        with page.expect_console_message(lambda note: "frame-ancestors" in note.text):
            launch(page)

    assert all("frame-ancestors" in fault for fault in windows.clear())
    assert site.tokens_given == 0
