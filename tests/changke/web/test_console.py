"""The staff console, with the customer in another window."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from changke.tokens import mint
from memory.business.knowledge import Passage, replace_document
from memory.business.tickets import open_ticket, report_conflict
from memory.session.transcript import add_message


def test_a_handoff_in_two_windows(open_chat, open_console, customer):
    order_id = customer.has("PAN-1")
    console, chat = open_console(), open_chat()

    chat.say("炒锅的事我想问问，转人工")
    expect(chat.page.locator("#queue")).to_contain_text("正在为您转接")
    console.pick("tickets")
    expect(console.page.locator("#briefing")).to_contain_text("炒锅的事我想问问")
    expect(console.page.locator("#orders")).to_contain_text(order_id)
    console.press("Claim")
    expect(console.page.locator("#who")).to_contain_text("With mei")

    chat.say("在吗")
    expect(console.page.locator("#messages .user").last).to_contain_text("在吗")
    console.box.fill("在的，周五前给您答复")
    console.page.get_by_label("Promise by").fill("2099-01-02T18:00")
    console.box.press("Enter")
    expect(chat.page.locator(".message.staff")).to_have_text("人工客服 · mei在的，周五前给您答复")
    expect(chat.answers).to_have_text([re.compile("同事"), re.compile("18:00")])
    expect(chat.page.locator("#matters-summary")).to_contain_text("客服的承诺")
    assert [case.due_at for case in customer.cases] == [datetime(2099, 1, 2, 10, tzinfo=UTC)]

    console.press("Resolve and hand back")
    expect(chat.page.locator(".rating")).to_be_visible()
    chat.say("运费多少钱？")
    expect(chat.answers.last).to_contain_text("68元")


def test_a_ticket_passes_between_staff_and_nothing_is_done_twice(open_console, customer, api):
    customer.say("你们的会员积分政策是什么？")
    customer.comes_back().say("转人工")
    path, console = f"/tickets/{customer.tickets[0].id}", open_console("mei", "zh")
    page = console.page
    expect(console.rows).to_contain_text("未读")
    console.pick("tickets")
    expect(page.locator("#briefing .beginning")).to_contain_text("会员积分")
    expect(console.rows).not_to_contain_text("未读")

    # Neither a true double click nor a slow second one, after the buttons have changed, reaches another button.
    box = page.locator("#ticket-buttons .claim").bounding_box()
    pointer = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.dblclick(*pointer)
    expect(page.locator("#who")).to_contain_text("mei 接待中")
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).closest('button')", pointer) is None

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/reply", lose_the_answer, times=1)
    console.write("我来看看")
    expect(page.locator(".toast")).to_be_visible()
    console.box.press("Enter")
    expect(console.box).to_be_empty()
    expect(page.locator(".message.staff")).to_have_count(1)

    def let_lin_be_first(route):
        api.as_staff("lin").call("POST", f"{path}/take")
        route.continue_()

    page.route("**/resolve", let_lin_be_first, times=1)
    console.press("结束并交回")
    expect(page.locator(".toast").last).to_have_text(console.word("refusal.held"))
    expect(console.box).to_be_hidden()
    for step in ("接手", "退回队列", "结束并交回"):
        console.press(step)
    console.view("tickets").press("已结束", within="#filters")
    console.rows.first.click()
    console.press("重新打开")
    expect(console.box).to_be_visible()
    steps = [entry["event"] for entry in reversed(api.read("/audit"))]
    assert steps == ["read", "claim", "reply", "take", "take", "release", "resolve", "reopen"]


def test_staff_find_where_the_agent_fails_and_teach_it(open_console, customer, api):
    customer.say("以后我的快递都发顺丰", "你们的会员积分政策是什么？")
    api.shop.customer("c2").say("运费怎么算？")
    for number in range(52):
        api.shop.read(open_ticket, f"waits {number}", f"s{number}", "person", {}, None, api.shop.clock())
    console = open_console()
    page = console.page

    expect(page.locator("#views [value=tickets] b")).to_have_text("52")
    console.press("Next")
    expect(page.locator(".pager span")).to_have_text("51–52 of 52")
    console.search("nobody at all")
    expect(page.locator("#queue-empty")).to_have_text("Nothing matches.")
    expect(page.locator("#desk")).to_be_hidden()
    console.search("运费")
    expect(console.rows).to_have_text([re.compile("c2.*Resolved by the agent")])

    console.view("overview")
    expect(page.locator(".figure-card strong")).to_have_text(["50%", "0%", "50%", "2", "—", "0"])
    with page.expect_download() as download:
        console.press("To pay .csv", within="#overview")
    assert download.value.suggested_filename == "payouts.csv"
    page.locator(".figure-card.unresolved").click()
    expect(console.rows).to_have_text([re.compile("c1.*会员积分")])
    console.rows.click()
    console.press("Correct: Preferred carrier")
    page.locator(".correction input").fill("京东")
    console.press("Save")
    expect(page.locator("#facts s")).to_have_text("顺丰")
    assert customer.facts == {"carrier": "京东"}

    answer = "每消费1元积1分。<img src=x>"
    console.view("answers").press("Teach an answer")
    console.submit(answer=" ")
    expect(page.locator("dialog [role=alert]")).to_have_text("Please fill this in.")
    console.submit(answer=answer)
    expect(page.locator(".taught")).to_have_text(answer)
    expect(page.locator(".unanswered-list .entry")).to_have_count(0)
    assert "积1分" in api.shop.customer("c3").say("你们的会员积分政策是什么？").answer
    console.do("answers.edit", "#answers", answer="每消费1元积2分。")
    expect(page.locator(".taught")).to_contain_text("2分")
    console.do("answers.remove", "#answers")
    expect(page.locator(".unanswered-list .entry")).to_contain_text("会员积分")


def test_briefings_that_hold_only_a_problem_or_nothing(open_console, customer, api):
    customer.has("PAN-1", status="paid")
    customer.say("取消订单", "确认")
    api.shop.read(report_conflict, customer.actions[0], "the shop shipped it anyway", api.shop.clock())
    api.shop.customer("c2").say("转人工")
    api.call("DELETE", "/users/c2/memory")
    console = open_console().pick("tickets")

    expect(console.page.locator("#briefing")).to_contain_text("the shop shipped it anyway")
    console.page.locator(".queue-row").last.click()
    expect(console.page.locator("#briefing")).to_contain_text("erased")
    expect(console.page.locator("#no-messages")).to_be_visible()


def test_an_expired_token_costs_no_half_written_reply(open_console, customer, api, let_two_hours_pass):
    customer.say("转人工")
    console = open_console().pick("tickets")
    console.box.fill("您好，我在")

    def enter(role, name):
        console.page.get_by_label("Token").fill(mint(api.secret, role, name, timedelta(hours=3)))
        console.press("Sign in")

    let_two_hours_pass()
    enter("customer", "c1")
    expect(console.page.locator(".toast")).to_contain_text("not for staff")
    expect(console.page.locator("#work")).to_be_hidden()
    enter("staff", "mei")
    console.box.press("Enter")

    expect(console.page.locator(".message.staff .bubble")).to_have_text("您好，我在")


def test_the_inspector_on_a_long_conversation_with_a_model(scripted_model, serve, open_shop, visit):
    api = serve(open_shop(openai_api_key="test", openai_base_url=scripted_model.url))
    customer = api.shop.customer()
    order_id = customer.has("PAN-1")
    refund = {"do": "start", "name": "refund", "order": order_id, "reason": "涂层掉了", "problem": "fault"}
    scripted_model.script({"commands": [{"do": "ask", "name": "policy"}, refund]}, "订单金额达到68元免运费。")
    session_id = customer.say("运费多少钱？还有炒锅涂层掉了，给我退了").session_id
    for number in range(120):
        api.shop.read(add_message, session_id, "staff", "mei", f"note {number}", api.shop.clock())
    page = visit(f"{api.url}/staff?lang=en")

    page.get_by_role("searchbox").fill("c1")
    page.keyboard.press("Enter")
    page.locator("#found .queue-row").click()
    expect(page.locator(".message")).to_have_count(100)
    page.locator("#earlier").click()
    expect(page.locator(".message")).to_have_count(122)
    expect(page.locator("#earlier")).to_be_hidden()

    page.locator("#tabs [value=inspector]").click()
    expect(page.locator(".layer.context")).to_contain_text("Sent in the last turn (Answer)")
    expect(page.locator(".budget").last.locator(".part-knowledge")).to_be_visible()
    expect(page.locator(".turn .badge.info")).to_have_count(len(scripted_model.requests))
    expect(page.locator(".turn .notes")).to_contain_text("Read by the model")
    commands, plan = page.locator(".commands li"), page.locator(".plan li")
    expect(commands).to_have_text(
        [re.compile("^AskPolicy"), re.compile(f"^StartRefund.*{order_id}.*涂层掉了 · A fault")]
    )
    expect(plan).to_contain_text(["AnswerPolicy question", "Take the task further"])

    scripted_model.script({"commands": [{"do": "handoff", "name": "hazard"}]})
    customer.say("锅柄的样子很吓人")
    page.locator("#language").click()
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(commands).to_have_text([re.compile("^找人工安全隐患")])
    expect(plan.last).to_have_text("转人工安全隐患")
    expect(page.locator("#who")).to_contain_text("安全隐患")


def test_markup_stays_text_on_both_pages(open_chat, open_console, customer, api):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    order_id = customer.has("PAN-1", status="paid", items=[{"title": f"炒锅{markup}", "quantity": 1, "price": "9.00"}])
    passage = Passage("care.md", f"保养{markup}", f"铁锅保养要先擦干再抹油。{markup}")
    api.shop.read(replace_document, "care.md", [passage])
    chat, console = open_chat(), open_console(markup)

    chat.say("铁锅保养有什么规定？")
    expect(chat.answers.last).to_contain_text(markup)
    expect(chat.page.locator(".sources")).to_contain_text(markup)
    chat.say(f"取消订单 {order_id}")
    expect(chat.page.locator("#prompt .goods")).to_contain_text(markup)
    chat.say(f"转人工 {markup}")
    console.pick("tickets").box.fill(markup)
    console.box.press("Enter")
    expect(chat.page.locator(".message.staff")).to_have_text(f"人工客服 · {markup}{markup}")
    for part in ("#queue", "#who", "#messages", "#briefing", "#orders", "#facts"):
        expect(console.page.locator(part)).to_contain_text(markup)
    console.press("Memory inspector")
    expect(console.page.locator(".layer.context")).to_contain_text(markup)

    for page in (chat.page, console.page):
        expect(page.locator("body img, body script")).to_have_count(0)
