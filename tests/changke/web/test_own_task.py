"""A shop's own task, on the chat page and in the console."""

import pytest
from playwright.sync_api import expect

from examples.own_task import PAUSE
from tests.support.service import SECRET


@pytest.fixture
def api(serve, open_shop):
    return serve(open_shop("[approval]\neverything = true", secret=SECRET, tasks=[PAUSE]))


def test_staff_see_its_fields_approve_it_and_read_its_outcome(open_chat, open_console):
    chat = open_chat("u_20001")
    chat.say("pause my subscription for eleven weeks")
    chat.page.get_by_role("button", name="tea").click()
    expect(chat.answers.last).to_contain_text("will need to approve")
    chat.say("yes")

    console = open_console().pick("approvals")
    for shown in ("Pause plan", "tea", "11"):
        expect(console.page.locator("#matter")).to_contain_text(shown)
    console.press(console.word("staff.approve"), within="#matter")
    expect(console.page.locator("#matter")).to_contain_text("Your tea plan is paused for 11 weeks.")
    chat.page.evaluate("dispatchEvent(new Event('online'))")
    expect(chat.answers.last).to_contain_text("Your tea plan is paused for 11 weeks.")
