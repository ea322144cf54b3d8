"""A task of your own, on the demo shop and with no model: `python examples/own_task.py`.

To serve it: `CHANGKE_EXTENSIONS=examples.own_task:EXTENSIONS changke serve --demo`.
"""

from typing import Literal

from pydantic import BaseModel, Field

from changke import Call, Refused, Task, open_agent

# These stand in for your billing system.
PLANS = {"u_20001": ["tea"]}
PAUSES: dict[str, tuple[str, str, int]] = {}


class Pause(BaseModel):
    plan: Literal["tea", "coffee"] = Field(description="which plan to pause")
    weeks: int = Field(ge=1, le=12, description="for how many weeks")


def pause(slots: Pause, call: Call) -> str:
    if slots.plan not in PLANS.get(call.user_id, []):
        raise Refused(f"You have no {slots.plan} plan.")
    # After a crash this is called again with the same key, so the key is what makes it happen once.
    PAUSES.setdefault(call.idempotency_key, (call.user_id, slots.plan, slots.weeks))
    return f"Your {slots.plan} plan is paused for {slots.weeks} weeks."


PAUSE = Task(
    name="pause_plan",
    description="Pause a subscription",
    slots=Pause,
    run=pause,
    examples=["pause my subscription", "暂停我的订阅"],
    labels={"zh": {"pause_plan": "暂停订阅", "plan": "套餐", "tea": "茶", "coffee": "咖啡", "weeks": "周数"}},
)
EXTENSIONS = {"tasks": [PAUSE]}

if __name__ == "__main__":
    with open_agent(demo=True, tasks=[PAUSE]) as agent:
        session_id = None
        for message in ("I'd like to pause my subscription", "tea", "20 weeks", "two", "make it 3 weeks", "yes"):
            reply = agent.chat("u_20001", message, session_id)
            session_id = reply.session_id
            print(f"> {message}\n{reply.answer}")
