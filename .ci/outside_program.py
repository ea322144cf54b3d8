"""A shop's program with a task and a tool. check-wheel runs and type-checks it against the installed package alone."""

import json
from typing import Any, Literal

from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from changke import Call, Task, open_agent

paused: dict[str, tuple[str, str, int]] = {}


class Pause(BaseModel):
    plan: Literal["tea", "coffee"] = Field(description="which plan to pause")
    weeks: int = Field(ge=1, le=12, description="for how many weeks")


def pause(slots: Pause, call: Call) -> str:
    paused[call.idempotency_key] = (call.user_id, slots.plan, slots.weeks)
    return "Your plan is paused."


def mismatched(slots: int, call: Call) -> str:
    return ""


@tool
def points(user_id: str) -> int:
    """The customer's loyalty points."""
    return {"bea": 340}[user_id]


def talk(user_id: str, *messages: str, **settings: Any) -> list[str]:
    task = Task(
        name="pause_plan",
        description="Pause a subscription",
        slots=Pause,
        run=pause,
        examples=["pause my subscription"],
    )
    with open_agent(tasks=[task], tools=[points], **settings) as agent:
        return [agent.chat(user_id, message, f"{user_id}-1").answer for message in messages]


# `mypy --strict` reports an ignore that is not needed, so this fails unless `run` is checked against `slots`.
Task(name="wrong", description="Wrong", slots=Pause, run=mismatched)  # type: ignore[arg-type]

assert talk("ann", "pause my subscription", "tea", "two weeks", "yes")[-1] == "Your plan is paused."

start = {"do": "start", "name": "pause_plan", "details": {"plan": "coffee", "weeks": 3}}
script = [json.dumps({"commands": [command]}) for command in (start, {"do": "ask", "name": "points"})]
scripted = FakeListChatModel(responses=[*script, "You have 340 points."])
answers = talk("bea", "No coffee for three weeks, I'm travelling", "yes", "What have I saved up?", model=scripted)
assert answers[1:] == ["Your plan is paused.", "You have 340 points."], answers
assert list(paused.values()) == [("ann", "tea", 2), ("bea", "coffee", 3)], paused
