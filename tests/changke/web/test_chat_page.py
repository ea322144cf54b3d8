"""The chat page, as a customer uses it."""

import json

from playwright.sync_api import expect


def test_a_refund_by_buttons_on_a_phone(open_chat, customer, api):
    customer.has("FAN-白色", days_ago=2)
    order_id = customer.has("PAN-1")
    chat = open_chat(width=360)
    page = chat.page

    chat.say("我要退货")
    page.locator(".choice", has_text="不粘炒锅").click()
    expect(chat.said.last).to_have_text(order_id)
    chat.say("不想要了")
    expect(page.locator("#prompt .card")).to_contain_text("¥150.00")
    # The second half of a double click, which was aimed at whatever stood there before.
    page.get_by_role("button", name="确认").dispatch_event("click", {"detail": 2})
    expect(page.locator("#prompt .card")).to_be_visible()
    assert customer.outcomes == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    with page.expect_request("**/chat/stream") as sent:
        chat.press("确认")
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
    with chat.page.expect_request("**/chat/stream") as last:
        chat.press("重试")

    expect(chat.answers).to_contain_text(["68元"])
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


def test_erasure_by_the_button(open_chat, customer):
    customer.say("以后我的快递都发顺丰")
    chat = open_chat()

    chat.press("关于您，我们记得")
    expect(chat.page.locator("#drawer .fact q")).to_have_text("以后我的快递都发顺丰")
    with chat.page.expect_download() as download:
        chat.press("下载我的数据")
    assert json.loads(download.value.path().read_text("utf-8"))["facts"][0]["value"] == "顺丰"
    chat.press("全部删除")
    assert customer.facts == {"carrier": "顺丰"}
    chat.press("确认删除")

    expect(chat.page.locator("#welcome")).to_be_visible()
    expect(chat.page.locator(".message")).to_have_count(0)
    assert customer.facts == {}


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
