"""Whether a turn's time grows faster than its message, as it would if a text rule backtracked."""

import time
from itertools import count

from changke import Agent
from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.workload import WORDS, Crowd, Customer
from memory.text.limits import LONGEST_MESSAGE

TIMES_LONGER = 8
TRIES = 3
_sessions = count()


def long_messages(run: Run) -> list[Figure]:
    (customer,) = Crowd().customers(1)
    growth: dict[str, float] = {}
    slowest = 0.0
    with run.agent(embeddings="off") as contender:
        contender.enrol([customer])
        for piece in WORDS["repeated_pieces"]:
            short, longest = (
                _seconds(contender.agent, customer, piece, length)
                for length in (LONGEST_MESSAGE // TIMES_LONGER, LONGEST_MESSAGE)
            )
            growth[piece], slowest = longest / short, max(slowest, longest)
    worst = max(growth, key=growth.__getitem__)
    basis = f"the worst of {len(growth)} kinds, {worst!r}; the slowest turn took {slowest:.2f} s"
    return [Figure(f"A message {TIMES_LONGER} times as long", growth[worst], "×", basis, at_most=1.5 * TIMES_LONGER)]


def _seconds(agent: Agent, customer: Customer, piece: str, length: int) -> float:
    """As a first message and as the answer to a proposal. Each try is a new text, so that no cache holds it."""
    order, tries = customer.orders[0], []
    for attempt in range(TRIES):
        sessions = [f"long-{next(_sessions)}" for _ in range(2)]
        agent.chat(customer.user_id, f"refund {order.order_id}, it arrived broken", sessions[1])
        began = time.perf_counter()
        for place, session in enumerate(sessions):
            agent.chat(customer.user_id, (piece * length)[: length - 2 * attempt - place], session)
        tries.append((time.perf_counter() - began) / len(sessions))
    return min(tries)
