"""Each kind of matter, from the customer raising it to their reading how staff ended it."""

import pytest
from playwright.sync_api import expect

from tests.changke.backend.conftest import back_end, open_live, server  # noqa: F401
from tests.support.photos import photo
from tests.support.service import SECRET

# What the customer says, what they should read, and what the shop sold them.
TALK = {
    "zh": {
        "goods": {"dear": "TV-1", "cheap": "PAN-1", "late": "FAN-白色", "swap": "SHIRT-M"},
        "refund": ["{}不想要了，退款", "确认"],
        "exchange": ["{} 小了，换成L码", "确认"],
        "lost": ["{} 一直没到，我不等了，退款", "确认"],
        "repair": ["{} 坏了，帮我维修一下"],
        "invoice": ["{} 帮我开张发票", "样板商贸有限公司"],
        "chase": ["{} 怎么还不发货，帮我催一下"],
        "person": ["转人工"],
        "rejected": "没有通过审核",
        "received": "仓库已收到",
        "undone": "有误",
        "paid": "款项已经退出",
        "refused": "验货后",
        "sent": "已经退给您",
        "exchanged": "已办结",
        "settled": "已经办结",
        "closed": "已经撤销",
        "granted": "同事已经为您发起",
    },
    "en": {
        "goods": {"dear": ("TENT-1", 6), "cheap": "BOOTS-8", "late": "CANDLE-cedar", "swap": "BOOTS-8"},
        "refund": ["I changed my mind, please refund everything in order {}", "Yes, I confirm"],
        "exchange": ["Order {} is too small, please exchange it for size 9", "Yes, I confirm"],
        "lost": ["Order {} never arrived, I want a refund", "Yes, I confirm"],
        "repair": ["Order {} is broken, please repair it"],
        "invoice": ["Please send me an invoice for order {}", "Sample Trading Ltd"],
        "chase": ["Order {} still hasn't shipped, please chase it"],
        "person": ["I want to talk to a human"],
        "rejected": "wasn't approved",
        "received": "the warehouse has your return",
        "undone": "a mistake",
        "paid": "the money has been sent",
        "refused": "checked the goods",
        "sent": "has sent you",
        "exchanged": "is complete",
        "settled": "has been dealt with",
        "closed": "has been closed",
        "granted": "A colleague has started this",
    },
}


@pytest.mark.parametrize("language", TALK)
def test_every_matter_ends_with_the_customer_told(open_chat, open_console, customer, api, language):
    talk, goods = TALK[language], TALK[language]["goods"]
    dear, cheap = customer.has(goods["dear"]), customer.has(goods["cheap"])
    late = customer.has(goods["late"], status="paid", days_ago=5)
    swap, old = customer.has(goods["swap"]), customer.has(goods["cheap"], days_ago=60)

    def raises(matter, order_id=""):
        customer.say(*(message.format(order_id) for message in talk[matter]))

    def reads(*texts):
        # The box empties once a reply is stored. The chat would ask for it by itself in a few seconds.
        expect(console.box).to_be_empty()
        chat.page.evaluate("dispatchEvent(new Event('online'))")
        for text in texts:
            expect(chat.page.locator("#messages .bubble").last).to_contain_text(talk.get(text, text))

    def approves():
        console.pick("approvals").press(console.word("staff.approve"), within="#matter")
        expect(console.page.locator("#matter .steps")).to_be_visible()

    raises("refund", dear)
    chat, console = open_chat(), open_console(language=language)
    console.pick("approvals")
    expect(console.page.locator("#matter")).to_contain_text(console.word("approval.over_limit"))
    console.do("staff.reject", reason="<b>No. 1</b>")
    reads("rejected", "<b>No. 1</b>")

    raises("refund", dear)
    approves()
    console.do("staff.give_address", text="Dock 2")
    reads("Dock 2")
    console.do("move.received", note="Box 3")
    reads("received", "Box 3")
    console.do("staff.undo")
    reads("undone")
    console.do("move.received")
    console.pick("payouts").do("staff.mark_paid")
    reads("paid")
    expect(console.page.locator("#queue-empty")).to_be_visible()

    raises("refund", cheap)
    console.pick("cases").do("move.received")
    console.do("move.rejected", note="Scratch 4")
    reads("refused", "Scratch 4")

    raises("exchange", swap)
    console.pick("cases").do("move.received")
    console.do("move.settled", note="Parcel 9")
    reads("exchanged", "Parcel 9")

    raises("lost", customer.has(goods["cheap"], status="shipped", days_ago=20, tracking=["Depot"]))
    console.pick("approvals")
    expect(console.page.locator("#matter")).to_contain_text(console.word("approval.never_came"))
    console.press(console.word("staff.approve"), within="#matter")
    console.do("staff.mark_paid")
    reads("sent")

    raises("repair", old)
    console.pick("cases").do("move.settled", note="Mended 10")
    reads("settled", "Mended 10")

    raises("invoice", cheap)
    console.pick("cases").write("Mail 5")
    reads("Mail 5")
    console.do("move.settled")
    reads("settled")

    raises("chase", late)
    console.pick("cases").do("move.withdrawn", note="Stock 6")
    reads("closed", "Stock 6")
    console.page.locator("#orders .card", has_text=late).get_by_role("button").click()
    console.submit(reason="Late")
    expect(console.page.locator("dialog .total")).to_be_visible()
    console.submit()
    reads("granted", late)

    raises("person")
    console.pick("tickets").page.locator("#due").fill("2099-01-02T18:00")
    console.write("Gift 7")
    reads("18:00")
    console.pick("cases").do("staff.correct_promise", text="Gift 8", due="2099-01-03T09:30")
    reads("Gift 8", "09:30")
    assert [action.status for action in customer.actions] == ["rejected", "done", "rejected", *["done"] * 3]


def test_a_photo_of_a_fault_is_on_its_case_until_erasure(open_chat, open_console, customer, api):
    customer.has("PAN-1")
    chat = open_chat(width=360)
    with chat.page.expect_file_chooser() as chooser:
        chat.press("添加照片")
    chooser.value.set_files({"name": "pan.heic", "mimeType": "image/heic", "buffer": photo("HEIF", (96, 64))})
    chat.say("炒锅裂了，我要退货")
    expect(chat.page.locator("#prompt .card img")).to_be_visible()
    chat.press("确认")
    expect(chat.page.locator("#matters-summary")).to_contain_text("待寄回")

    console = open_console(width=360).pick("cases")
    expect(console.page.locator("#matter .photo img")).to_have_js_property("naturalWidth", 96)
    [photo_id] = customer.cases[0].attachments
    for button in ("关于您，我们记得", "全部删除", "确认删除"):
        chat.press(button)
    expect(chat.page.locator("#welcome")).to_be_visible()

    for page in (chat.page, console.page):
        expect(page.locator("img")).to_have_count(0)
    expect(console.page.locator("#matter .steps")).to_be_visible()
    assert api.get(f"/attachments/{photo_id}").status_code == 404


def test_approval_and_withdrawal_reach_the_back_end(open_console, serve, open_live, back_end):  # noqa: F811
    api = serve(open_live(secret=SECRET))
    back_end.sell("TV-1")
    customer = api.shop.customer()
    customer.say("电视不想要了，退款", "确认")
    [action] = customer.actions
    console = open_console(on=api).pick("approvals")

    console.press("Approve")
    expect(console.page.locator("#matter .steps")).to_be_visible()
    assert back_end.carried_out == [action.id]
    console.do("move.received")
    assert api.read("/payouts") == []

    back_end.faults["withdraw"] = "fail"
    console.press("Withdraw", within="#matter")
    console.submit(note="您说要留下")
    expect(console.page.locator("dialog [role=alert]")).to_have_text(console.word("refusal.unavailable"))
    assert customer.actions[0].status == "done"
    back_end.faults.clear()
    console.submit()

    expect(console.page.locator("#messages .bubble").last).to_contain_text("您说要留下")
    assert customer.actions[0].status == "withdrawn"
    assert back_end.keys_sent_to("withdraw") == [f"{action.id}:withdraw"] * 2
