"""One script tag on a shop's own site, with the service under a path prefix."""

from contextlib import suppress
from datetime import timedelta

import pytest
from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse, JSONResponse
from playwright.sync_api import Error, expect

from changke.desk import Desk
from changke.http import create_app
from changke.tokens import mint
from memory.business.audit import Actor
from memory.session.live import unread_by
from memory.session.sessions import list_sessions
from tests.support.service import SECRET, eventually, running


class Site:
    """The shop's site. Each token that it gives outlasts the one before by two hours."""

    def __init__(self):
        self.signed_in, self.tokens_given = "c1", 0
        self.app = FastAPI()
        self.app.get("/")(self._page)
        self.app.get("/chat-token")(self._token)

    def _page(self, lang: str = "zh"):
        tag = f'<script src="{self.service}/embed.js" data-token-url="/chat-token" defer></script>'
        restored = "<script>onpageshow = (event) => event.persisted && console.log('restored')</script>"
        return HTMLResponse(f'<!doctype html><html lang="{lang}"><meta charset="utf-8">{restored}{tag}')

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
            site.service, site.shop, site.desk = f"{url}/help", shop, Desk(shop.agent, Actor("staff", "mei"))
            yield site


def launch(page, label="联系客服"):
    page.get_by_role("button", name=label).click()
    return page.frame_locator("iframe")


def test_nothing_of_one_customer_is_shown_to_the_next(site, visit, windows, chat_in, let_two_hours_pass):
    for user_id in ("c1", "c2", "c3", "c4", "c5", "c6"):
        site.shop.customer(user_id).say(f"我是 {user_id}")
    page = visit(site.url)
    chat = chat_in(launch(page))

    def shows_only(user_id, chat=chat):
        expect(chat.said).to_have_text([f"我是 {user_id}"])
        expect(chat.said).to_be_visible()
        expect(chat.box).to_have_value("")

    shows_only("c1")
    chat.box.fill("还没发出的话")

    # The chat is opened again. While the shop has yet to say who is there, nothing is shown.
    chat.press("关闭")
    site.signed_in, held = "c2", []
    page.route("**/chat-token", lambda route: held.append(route))
    with page.expect_request("**/chat-token"):
        launch(page)
    expect(chat.page.get_by_role("button", name="关闭")).to_be_visible()
    assert chat.said.count() == 1 and not chat.said.is_visible() and not chat.box.is_visible()
    page.unroute("**/chat-token")
    for route in held:
        with suppress(Error):
            route.continue_()
    shows_only("c2")

    # A message is typed into a chat that was left open.
    site.signed_in = "c3"
    chat.type("我的订单呢")
    shows_only("c3")
    assert len(site.shop.read(list_sessions, "c2")) == site.shop.read(list_sessions, "c2")[0].turns == 1

    # Somebody signs in on a second tab, and the first one is still in sight.
    site.signed_in = "c4"
    with windows.tab_beside(page, site.url) as tab:
        shows_only("c4", chat_in(launch(tab)))
        shows_only("c4")

    # The tab comes back into sight. A headless browser does not report that by itself.
    site.signed_in = "c5"
    hide = "(body) => (document.dispatchEvent(new Event('visibilitychange')), body.matches('.veiled'))"
    assert chat.page.locator("body").evaluate(hide)
    shows_only("c5")

    # An expired token is renewed, and the conversation goes on.
    let_two_hours_pass()
    chat.say("运费多少钱？")
    expect(chat.said).to_have_count(2)

    site.signed_in = "c6"
    page.evaluate("changke.reset()")
    shows_only("c6")


def test_back_and_a_sign_in_bring_back_no_conversation(site, visit, windows, chat_in):
    site.shop.customer("c1").say("我是 c1")
    site.signed_in = None
    with windows.tab_beside(visit(site.url), site.url) as page:
        chat = chat_in(launch(page))
        chat.say("我是访客")
        page.reload()
        expect(chat_in(launch(page)).said).to_have_text(["我是访客"])

        site.signed_in = "c1"
        page.reload()
        expect(chat_in(launch(page)).said).to_have_text(["我是 c1"])

        # Playwright loses sight of a page that comes from the cache, so the page itself tells what it holds.
        page.evaluate("""addEventListener('pageshow', () => console.log('frames:', window.oldFrame.isConnected));
                         void (window.oldFrame = document.querySelector('iframe'))""")
        site.signed_in, heard = None, []
        page.on("console", lambda note: heard.append(note.text))
        page.goto(f"{site.url}/?signed-out")
        launch(page)
        expect(chat.page.locator("#presence")).to_contain_text("访客")
        expect(chat.page.locator("#welcome")).to_be_visible()
        page.evaluate("history.back()")
        eventually(lambda: page.wait_for_timeout(50) or "frames: false" in heard or "frames: true" in heard, 20)
        assert "restored" in heard and "frames: false" in heard


def test_a_reply_on_another_page_of_the_shop_is_marked_and_shown(site, visit, chat_in):
    page = visit(f"{site.url}/?lang=en-GB")
    assert page.locator("iframe").count() == 0
    chat = chat_in(launch(page, "Chat with us"))
    expect(chat.box).to_have_attribute("placeholder", "Type your message…")
    chat.say("转人工")

    page.goto(f"{site.url}/?another-page")
    site.desk.reply(site.shop.customer().tickets[0].id, "您好，我是小梅")
    expect(page.get_by_label("1 条未读消息")).to_be_visible()
    assert len(site.shop.read(unread_by, "c1", 9)) == 1
    with page.expect_response("**/seen"):
        launch(page)
    expect(chat.page.locator(".staff .bubble")).to_have_text("您好，我是小梅")
    chat.press("关闭")
    expect(page.get_by_role("button")).to_have_text("联系客服")
    assert site.shop.read(unread_by, "c1", 9) == []


def test_a_chat_that_cannot_load_leaves_a_phone_its_shop(site, visit, chat_in):
    page = visit(site.url, width=360)
    page.route("**/help/?*", lambda route: route.abort())
    launch(page)
    expect(page.get_by_role("status")).to_contain_text("暂时连不上客服")
    expect(page.locator("iframe")).to_be_hidden()
    page.get_by_role("button", name="关闭").click()
    expect(page.get_by_role("status")).to_have_count(0)

    page.unroute_all()
    page.route("**/help/config", lambda route: route.abort())
    chat = chat_in(launch(page))
    expect(chat.page.locator("#gate")).to_contain_text("网络不通")
    expect(chat.page.get_by_role("button", name="关闭")).to_be_visible()
    page.unroute_all()
    chat.press("重试")
    expect(chat.box).to_be_visible()


def test_a_site_that_is_not_listed_cannot_frame_the_chat(site, visit, windows):
    with running(site.app) as unlisted:
        page = visit(unlisted)
        with page.expect_console_message(lambda note: "frame-ancestors" in note.text):
            launch(page)

    assert all("frame-ancestors" in fault for fault in windows.clear())
    assert site.tokens_given == 0
