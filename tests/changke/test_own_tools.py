"""Read-only tools: the reader's call names them, and the answering call gets their results."""

from threading import Event
from typing import Annotated

import pytest
from langchain_core.tools import InjectedToolArg, tool

from changke import BadSetting

RELEASED = Event()


@tool
def points(user_id: str) -> int:
    """The customer's loyalty points."""
    return {"c1": 1280}.get(user_id, 7)


@tool
async def courier(user_id: Annotated[str, InjectedToolArg], pages: int) -> dict:
    """Who delivers to them."""
    return {"for": user_id, "log": "rang 13912345678 and waited. " * 400 * pages}


@tool
def weather(trouble: str) -> str:
    """The weather at the warehouse."""
    if trouble == "hang":
        RELEASED.wait(30)
    raise SystemExit("a secret")


@pytest.fixture
def shop(open_shop, scripted_model):
    RELEASED.clear()
    model = {"openai_api_key": "test", "openai_base_url": scripted_model.url, "model_timeout": 6}
    yield open_shop(tools=[points, courier, weather], **model)
    RELEASED.set()


def calls(**tools):
    return {"commands": [{"do": "ask", "name": name, "details": arguments} for name, arguments in tools.items()]}


def test_results_are_the_customers_own_masked_and_cut_and_count_as_evidence(shop, scripted_model):
    scripted_model.script(calls(courier={"pages": 50}, points={"user_id": "c2"}), "You have 1,280 points. [2]")
    assert shop.customer().say("who delivers, and what's my balance?").answer == "You have 1,280 points."
    reading, answering = scripted_model.requests
    assert ("points (The customer's loyalty points.)" in reading.text, "user_id" in reading.text) == (True, False)
    assert ('"for":"c1"' in answering.text, "<phone_1>" in answering.text) == (True, True)
    assert "139" not in answering.text
    assert shop.agent.services.counter.count(answering.text) <= shop.agent.services.context.budget


def test_a_figure_that_the_tool_did_not_give_is_not_sent(shop, scripted_model):
    scripted_model.script(calls(points={}), "You have 9000 points.")
    assert shop.customer().say("what's my balance?").answer.startswith("Sorry, I couldn't look that up")


@pytest.mark.parametrize("arguments", [{"trouble": "raise"}, {"trouble": "hang"}, {"trouble": ["no", "text"]}])
def test_one_that_fails_is_told_plainly_and_the_rest_is_answered(shop, scripted_model, arguments):
    scripted_model.script(calls(weather=arguments, points={}), "You have 1280 points.")
    answer = shop.customer().say("what's my balance, and is it raining there?").answer
    assert answer.startswith("You have 1280 points.\nSorry, I couldn't look that up")


def test_a_guest_has_no_identity_to_look_up(shop, scripted_model):
    scripted_model.script(calls(points={}))
    assert "sign in" in shop.customer("guest:1").say("what's my balance?").answer
    assert len(scripted_model.requests) == 1


def test_a_tool_that_cannot_work_is_refused_with_the_reason(open_shop):
    @tool
    def refund(store: Annotated[str, InjectedToolArg] = "") -> str:
        """Has a built-in's name."""

    @tool
    def stock(store: Annotated[str, InjectedToolArg]) -> str:
        """Needs what nothing gives it."""

    for tools, reason in (([refund], "taken"), ([points, points], "taken"), ([stock], "store"), ([len], "@tool")):
        with pytest.raises(BadSetting, match=reason):
            open_shop(tools=tools)
