"""What a long conversation's prompts cost, against sending its whole history each time.

Run as `python -m evals.token_savings`. The agent runs at its defaults for 100 turns of about 300 tokens. A prompt is
built for every turn, whether or not the turn needs a model. Every turn asks about an order, so that summaries have
something to carry, and a scripted model writes each summary at its longest. The calls that read each message are
counted apart, since the full history is not charged for any.
"""

import json
import random
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from changke import Agent
from changke.importers import import_orders
from evals.scratch_agent import chatter, exact_counter, rows_of, scratch_agent
from memory.context.prompt import MESSAGE_OVERHEAD
from memory.customer.indexing import index_messages
from memory.session.pins import Pin
from memory.session.sessions import admit
from memory.text.normalize import Language
from tests.support.scripted_model import Request, ScriptedModel

MOST_SHARE = 0.15
TOKENS_A_TURN = 300
USER, SESSION, SUMMARY_MODEL = "talker", "long-talk", "summariser"
ORDERS = [f"2026030{number}A100{number}" for number in range(1, 9)]
ASKING: dict[Language, str] = {"zh": "订单 {} 到哪了？", "en": "Where is order {}? "}


@dataclass
class Cost:
    """In tokens, but for the pins."""

    said: int = 0
    prompts: int = 0
    summary_calls: int = 0
    reading_calls: int = 0
    full_history: int = 0
    largest_prompt: int = 0
    pins: int = 0
    # Each time that a prompt lacked something that had been pinned before it.
    pins_missed: int = 0

    @property
    def share(self) -> float:
        return (self.prompts + self.summary_calls) / self.full_history

    @property
    def share_with_reading(self) -> float:
        return self.share + self.reading_calls / self.full_history


def model_settings(model: ScriptedModel) -> dict[str, str]:
    return {"openai_api_key": "scripted", "openai_base_url": model.url, "summary_model": SUMMARY_MODEL}


def measure(agent: Agent, model: ScriptedModel, language: Language, turns: int = 100) -> Cost:
    services, rng, counter, cost = agent.services, random.Random(0), exact_counter(), Cost()
    summary = counter.cut(chatter(rng, language, 20), services.context.summary_tokens)

    def reply(request: Request) -> str:
        if request.wants_json:
            order_id = re.findall("|".join(ORDERS), request.text)[-1]
            return json.dumps({"commands": [{"do": "ask", "name": "track", "order": order_id}]})
        return summary if request.body["model"] == SUMMARY_MODEL else "NO_ANSWER"

    model.default = reply
    _set_up(agent)
    pinned: set[Pin] = set()
    for turn in range(turns):
        message = ASKING[language].format(ORDERS[turn % len(ORDERS)])
        while cost.said + counter.count(message) < TOKENS_A_TURN * (turn + 1) - 50:
            message += chatter(rng, language, 1, "about_an_order") + " "

        session, facts = rows_of(agent, SESSION)
        prompt = services.assistant.preview(session, facts, message)
        cost.prompts += prompt.tokens
        cost.largest_prompt = max(cost.largest_prompt, prompt.tokens)
        fixed = prompt.part("system").tokens + prompt.part("question").tokens
        cost.full_history += fixed + cost.said + 2 * MESSAGE_OVERHEAD * turn
        pinned.update(session.pins)
        cost.pins_missed += sum(pin.value not in prompt.placeholders.reveal(prompt.text_of("pins")) for pin in pinned)

        cost.said += counter.count(message) + counter.count(agent.chat(USER, message, session_id=SESSION).answer)
        # A customer takes longer to type than the background work takes.
        services.assistant.rewrite_summaries()
        index_messages(services.database, services.embedder)

    for request in model.requests:
        wrapping = MESSAGE_OVERHEAD * (len(request.messages) + 1)
        tokens = counter.count(request.text) + counter.count(reply(request)) + wrapping
        if request.wants_json:
            cost.reading_calls += tokens
        elif request.body["model"] == SUMMARY_MODEL:
            cost.summary_calls += tokens
    cost.pins = len(pinned)
    return cost


def _set_up(agent: Agent) -> None:
    services = agent.services
    services.counter.load()
    agent.wait_until_ready()
    item = {"title": "台灯", "quantity": 1, "price": "89.00"}
    orders = [{"order_id": order_id, "user_id": USER, "status": "paid", "items": [item]} for order_id in ORDERS]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.jsonl")
        path.write_text("\n".join(map(json.dumps, orders)))
        import_orders(services.database, services.clock, [path])
    with services.database.connection() as conn:
        admit(conn, SESSION, USER, services.clock.now())


def main() -> int:
    passed = True
    for language in ASKING:
        with ScriptedModel() as model, scratch_agent(**model_settings(model)) as agent:
            cost = measure(agent, model, language)
        print(
            f"{language}: {cost.said:,} tokens said; prompts {cost.prompts:,} (largest {cost.largest_prompt:,})"
            f" + summary calls {cost.summary_calls:,} = {cost.share:.1%} of the full history's {cost.full_history:,}"
            f" (at most {MOST_SHARE:.0%}), or {cost.share_with_reading:.1%} with the reader's {cost.reading_calls:,};"
            f" {cost.pins} pins, missed {cost.pins_missed} times"
        )
        passed &= cost.share <= MOST_SHARE and not cost.pins_missed
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
