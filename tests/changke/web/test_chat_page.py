"""The chat page, as a customer uses it."""

import json
import re

from playwright.sync_api import expect

from memory.business.cases import Case, open_case
from memory.customer.facts import NewFact, remember
from tests.support.photos import photo
from tests.support.service import eventually


def test_a_refund_by_buttons_on_a_phone(open_chat, customer, api):
    customer.has("FAN-白色", days_ago=2)
    order_id = customer.has("PAN-1")
    chat = open_chat(width=360)
    page = chat.page

    chat.say("我要退货")
    chat.box.fill("还没写完")
    page.reload()
    expect(chat.box).to_have_value("还没写完")
    page.locator(".choice", has_text="不粘炒锅").click()
    expect(chat.said.last).to_have_text(order_id)
    chat.say("不想要了")
    expect(page.locator("#prompt .card")).to_contain_text("¥150.00")
    # The second half of a double click, which was aimed at whatever stood there before.
    page.get_by_role("button", name="确认").dispatch_event("click", {"detail": 2})
    expect(page.locator("#prompt .card")).to_be_visible()
    assert customer.outcomes == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    # A touch screen's second tap, which falls on a star as soon as the stars are there.
    page.evaluate("""() => {
        const later = setTimeout;
        window.setTimeout = (work, ms) => (ms === 700 ? (window.endRest = work) : later(work, ms));
    }""")
    with page.expect_request("**/chat/stream") as sent:
        chat.press("确认")
    page.get_by_role("button", name="1 星").click(force=True)
    page.evaluate("endRest()")
    expect(page.locator("#matters-summary")).to_contain_text("待寄回")
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]
    assert sent.value.post_data_json["action_id"] == customer.actions[0].id

    chat.press("4 星")
    expect(page.locator("#prompt")).to_have_text("谢谢您的评价！")
    assert api.read("/overview")["ratings"] == {"count": 1, "mean": 4}


def test_history_and_the_open_proposal_outlast_a_reload(open_chat, customer):
    customer.has("TENT-1", status="paid")
    customer.say("Please cancel my tent order")
    chat = open_chat()
    expect(chat.said).to_have_text(["Please cancel my tent order"])
    assert "token" not in chat.page.url

    chat.page.reload()
    # The page is in the shop's language, and the button's message in the conversation's.
    chat.press("不用了")

    expect(chat.said).to_have_text(["Please cancel my tent order", "No, thanks"])
    expect(chat.page.locator("#prompt .card")).to_have_count(0)
    assert customer.outcomes == []


def test_enter_during_composition_sends_nothing(open_chat):
    chat = open_chat()
    chat.box.click()
    input_method = chat.page.context.new_cdp_session(chat.page)

    input_method.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    input_method.send("Input.insertText", {"text": "你好"})
    # As Safari reports it: after the composition has ended.
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    expect(chat.box).to_have_value("你好")

    chat.box.press("Enter")
    expect(chat.said).to_have_text(["你好"])


def test_a_failed_send_is_retried_under_the_same_message_id(open_chat, api):
    chat, bodies = open_chat(), []

    def lose_the_reply(route):
        bodies.append(route.request.post_data_json)
        api.call("POST", "/chat", bodies[-1])
        route.abort()

    chat.page.route("**/chat/stream", lose_the_reply)
    chat.type("运费多少钱？")
    expect(chat.page.locator(".failure")).to_contain_text("网络不通")
    chat.page.unroute("**/chat/stream")
    chat.page.reload()
    with chat.page.expect_request("**/chat/stream") as last:
        chat.press("重试")

    expect(chat.answers).to_contain_text(["68元"])
    chat.page.reload()
    expect(chat.page.locator("#messages .sources")).to_have_text("运费")
    expect(chat.page.locator(".message")).to_have_count(2)
    assert bodies == [last.value.post_data_json] * 3


def test_the_final_reply_replaces_what_was_streamed(open_chat, api):
    chat = open_chat()

    def break_off(route):
        reply = api.call("POST", "/chat", route.request.post_data_json)
        events = [("token", {"text": "a false start"}), ("reply", reply)]
        route.fulfill(body="".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in events))

    chat.page.route("**/chat/stream", break_off)
    chat.page.route("**/sessions/**", lambda route: route.abort())
    chat.type("运费多少钱？")

    expect(chat.page.locator("#passing .sources")).to_have_text("运费")
    expect(chat.page.locator("#thread")).not_to_contain_text("false start")
    expect(chat.page.locator("#offline")).to_be_visible()


def test_the_drawer_stays_current_and_warns_before_it_erases(open_chat, customer, api):
    order_id = customer.has("PAN-1")
    customer.say("以后我的快递都发顺丰")
    now = api.shop.clock()
    request = {"kind": "request", "subject": "repair", "order_id": order_id, "created_at": now, "updated_at": now}
    api.shop.read(open_case, Case(user_id="c1", session_id=customer.session_id, **request))
    chat = open_chat()

    chat.press("关于您，我们记得")
    expect(chat.page.locator("#drawer .fact q")).to_have_text("以后我的快递都发顺丰")
    height = NewFact(key="height", value="110cm", about="elder son", memory_type="profile", source="stated")
    api.shop.read(remember, "c1", None, [height], api.shop.clock())
    expect(chat.page.locator("#drawer .fact", has_text="110cm")).to_contain_text("大儿子的身高")
    with chat.page.expect_download() as download:
        chat.press("下载我的数据")
    assert "顺丰" in [fact["value"] for fact in json.loads(download.value.path().read_text("utf-8"))["facts"]]
    chat.press("全部删除")
    expect(chat.page.locator("dialog.question")).to_contain_text(f"一并撤回：维修 {order_id}")
    assert customer.facts["carrier"] == "顺丰"
    chat.press("确认删除")

    expect(chat.page.locator("#welcome")).to_be_visible()
    expect(chat.page.locator(".message")).to_have_count(0)
    assert customer.facts == {}


def test_staff_are_heard_wherever_the_customer_has_gone(open_chat, customer, api):
    customer.say("转人工")
    chat, staff, ticket = open_chat(), api.as_staff(), f"/tickets/{customer.tickets[0].id}"
    from_staff = chat.page.locator("#messages .staff .bubble")

    def staff_write(text):
        staff.call("POST", f"{ticket}/reply", {"text": text})
        # The page would ask by itself in a few seconds.
        chat.page.evaluate("dispatchEvent(new Event('online'))")

    chat.press("新对话")
    expect(chat.page.locator("#welcome")).to_be_visible()
    staff_write("第一条")
    expect(from_staff).to_have_text(["第一条"])
    eventually(lambda: api.read("/users/c1/unread")["messages"] == [])

    chat.press("新对话")
    expect(chat.page.locator("#welcome")).to_be_visible()
    chat.box.fill("另一件事")
    staff_write("第二条")
    expect(chat.page.locator("#elsewhere")).to_contain_text("第二条")
    chat.press("查看")
    expect(from_staff).to_have_text(["第一条", "第二条"])
    expect(chat.page.locator("#elsewhere")).to_be_empty()

    for button in ("关于您，我们记得", "全部删除", "确认删除"):
        chat.press(button)
    expect(chat.page.locator("#welcome")).to_be_visible()
    staff_write("第三条")
    expect(from_staff).to_have_text(["第三条"])

    chat.say("好的，谢谢")
    staff.call("POST", f"{ticket}/resolve")
    chat.press("5 星")
    expect(chat.page.locator("#prompt")).to_have_text("谢谢您的评价！")


def test_photos_are_picked_pasted_and_sent_from_a_phone(open_chat, api):
    chat = open_chat(width=360)
    page, waiting = chat.page, chat.page.locator("#tray img[src]")

    with page.expect_file_chooser() as chooser:
        chat.press("添加照片")
    files = {"a.heic": photo("HEIF"), "b.jpg": b"no photo", "c.jpg": photo()}
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()])
    expect(page.locator(".toast")).to_contain_text("不是能识别的照片")
    expect(waiting).to_have_count(2)
    page.get_by_role("button", name="移除这张照片").last.click()
    page.reload()
    expect(waiting).to_have_count(1)

    # It is sent at once, while the pasted photo is still on its way.
    paste_and_send = """(box, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
        box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        box.form.requestSubmit();
    }"""
    chat.box.evaluate(paste_and_send, list(photo("PNG", (80, 60))))
    sent = page.locator("#messages .user img")
    expect(sent).to_have_count(2)
    expect(waiting).to_have_count(0)
    expect(sent.last).to_have_js_property("naturalWidth", 80)
    sent.last.click()
    expect(page.locator(".viewer img")).to_have_js_property("naturalWidth", 80)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_cards_show_every_term_as_text(open_chat, api):
    chat = open_chat()
    page, card, reply = chat.page, chat.page.locator("#prompt .card"), api.as_customer("c2").chat("你好")
    # The page is left with what the reply says, since these proposals are not in the database.
    page.route("**/sessions/**", lambda route: route.abort())

    def answered_with(**fields):
        event = f"event: reply\ndata: {json.dumps(reply | fields)}\n\n"
        page.route("**/chat/stream", lambda route: route.fulfill(body=event), times=1)
        with page.expect_response("**/chat/stream"):
            chat.type("然后呢")

    kettle = {"product_id": "k", "title": "<b>水壶</b>", "price": "1200.00", "currency": "JPY"}
    links = ("https://shop.invalid/k", "javascript:alert(1)//https://", None)
    answered_with(products=[kettle | {"url": url} for url in links])
    expect(page.locator(".product")).to_have_text(["<b>水壶</b>JP¥1,200"] * 3)
    expect(page.locator("#thread a")).to_have_attribute("href", links[0])

    swap = {"title": "衬衫", "options": {"尺码": "M"}, "quantity": 1, "new_sku": "XL", "new_options": {"尺码": "XL"}}
    proposal = {"id": "a", "order_id": "CK1", "status": "proposed", "amount": "0.00", "currency": "CNY", "items": []}
    for terms, shown in (
        ({"kind": "change_items", "items": [swap], "amount": "-15.00"}, "发货前换款.*M → XL.*补.*¥15.00"),
        (
            {"kind": "change_address", "address": "新路1号", "recipient": "李四", "phone": "139"},
            "新路1号新收件人李四新电话139",
        ),
        (
            {"kind": "pause_plan", "order_id": None, "details": {"weeks": 0, "by_post": False}},
            "^Pause plan待确认Weeks0By post否不用了",
        ),
    ):
        answered_with(awaiting="confirmation", pending_action=proposal | terms)
        expect(card).to_have_text(re.compile(shown))

    answered_with(awaiting="confirmation")
    expect(card).to_have_count(0)
    with page.expect_request("**/chat/stream") as sent:
        chat.press("确认")
    assert "action_id" not in sent.value.post_data_json


def test_erasure_by_asking_leaves_only_its_receipt(open_chat, customer):
    customer.say("以后我的快递都发顺丰")
    chat = open_chat()

    chat.say("删除我的全部信息")
    chat.press("确认")

    expect(chat.page.locator(".bubble")).to_have_count(1)
    expect(chat.page.locator(".bubble")).to_contain_text("删除")
    assert customer.facts == {}


def test_a_customer_can_stop_waiting(open_chat, customer):
    chat = open_chat()

    chat.say("转人工")
    chat.press("不等了")

    expect(chat.page.locator("#queue")).to_be_empty()
    expect(chat.page.locator("#prompt")).to_be_empty()
    assert [ticket.status for ticket in customer.tickets] == ["resolved"]


def test_with_no_secret_the_page_asks_who_is_chatting(serve, open_shop, visit, chat_in):
    api = serve(open_shop())
    chat = chat_in(visit(api.url, color_scheme="dark"))
    page = chat.page

    page.get_by_label("顾客编号").fill("a/b 7")
    chat.press("开始对话")
    chat.say("你好")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    chat.press("切换深浅色")
    chat.press("Switch to English")
    page.reload()

    expect(chat.said).to_have_text(["你好"])
    expect(chat.box).to_have_attribute("placeholder", "Type your message…")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    assert len(api.read("/users/a%2Fb%207/sessions")) == 1


def test_the_demo_shows_the_four_layers_beside_the_chat(own_postgres, serve, open_shop, visit, chat_in):
    chat = chat_in(visit(serve(open_shop(demo=True, home=own_postgres.home)).url))
    page = chat.page

    page.get_by_role("button", name="Alex Demo").click()
    chat.press("Cancel the blanket order")

    ran = ["load_profile", "route_intent", "prepare_action", "writeback"]
    expect(page.locator(".node.ran")).to_have_text(ran)
    expect(page.locator(".node.paused")).to_have_text("refund_confirm")
    expect(page.locator(".layer.context .budget .part-question")).to_be_visible()
    expect(page.locator(".layer.session .pins")).to_contain_text("US-50240")
    expect(page.locator(".layer.state")).to_contain_text("Cancellation · $41.00")
    expect(page.locator(".layer.memory")).to_contain_text("7 Demo Avenue")
    expect(page.locator(".commands li")).to_have_text(re.compile("^StartCancellationOrderUS-50240"))
    expect(page.locator(".plan li").last).to_have_text("Take the task further")
