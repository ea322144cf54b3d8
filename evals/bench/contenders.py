"""What is compared: the stock stack, the same empty graph tuned, and the agent. Each has a database of its own."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, Protocol

from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from changke import Agent, Reply, open_agent
from changke.importers.documents.markup import markdown_sections
from changke.importers.passages import to_passages
from changke.postgres.embedded import Urls
from evals.bench.workload import CATALOGUE, WORDS, Customer, Line
from memory.business.catalogue import save_products
from memory.business.knowledge import index_knowledge, replace_document
from memory.business.order_updates import save_orders
from memory.customer.indexing import index_messages

NODES = 7
# The agent's own default.
CONNECTIONS = 10
# The most that the agent keeps in its state, at the default settings.
WINDOW = 18

_COPY_A_PAST = """
    WITH others AS (
        SELECT user_id, min(order_id) AS order_id, 'past-' || user_id AS past FROM orders
        WHERE user_id NOT IN (SELECT user_id FROM sessions) GROUP BY user_id
    ), new_sessions AS (
        INSERT INTO sessions (id, user_id, created_at, updated_at, turns, language, summary)
        SELECT past, others.user_id, created_at, updated_at, turns, language, summary
        FROM others, sessions WHERE id = %(model)s
    ), new_messages AS (
        INSERT INTO messages (user_id, session_id, public_id, turn, role, text, at, stored_at, indexed_as)
        SELECT others.user_id, past, public_id, turn, role, text, at, stored_at, indexed_as
        FROM others, messages WHERE session_id = %(model)s AND turn <= 2
    ), new_facts AS (
        INSERT INTO facts (user_id, key, value, memory_type, source, created_at, updated_at)
        SELECT others.user_id, 'level', 'member', 'profile', 'imported', now(), now() FROM others
    ), new_cases AS (
        INSERT INTO cases (id, user_id, session_id, kind, stage, order_id, created_at, updated_at)
        SELECT past, user_id, past, 'parcel', 'settled', order_id, now(), now() FROM others
    )
    INSERT INTO actions
        (id, user_id, session_id, order_id, kind, status, amount, currency, items, created_at, updated_at)
    SELECT past, user_id, past, order_id, 'cancel_order', 'declined', 0, 'CNY', '[]', now(), now() FROM others
"""


class Contender(Protocol):
    def take_turn(self, customer: Customer, line: Line) -> None: ...

    def drain(self) -> None:
        """Wait for the work that turns left to the background."""


def converse(contender: Contender, customers: Sequence[Customer], at_once: int) -> float:
    """The seconds that it takes to serve these customers, and to finish what that left to do."""

    def serve(customer: Customer) -> None:
        for line in customer.lines:
            contender.take_turn(customer, line)

    began = time.perf_counter()
    with ThreadPoolExecutor(at_once) as threads:
        list(threads.map(serve, customers))
    contender.drain()
    return time.perf_counter() - began


class EmptyGraph:
    """Seven nodes in a row that do nothing, except that the last adds a fixed reply."""

    def __init__(self, saver: PostgresSaver, *, tuned: bool) -> None:
        def reply(state: MessagesState) -> dict[str, Any]:
            messages = state["messages"]
            dropped = [RemoveMessage(message.id) for message in messages[: 1 - WINDOW]] if tuned else []
            return {
                "messages": [*dropped, AIMessage(WORDS["en" if messages[-1].text.isascii() else "zh"]["stock_reply"])]
            }

        steps = [(f"step_{number}", lambda state: {}) for number in range(1, NODES)]
        builder = StateGraph(MessagesState).add_sequence([*steps, ("reply", reply)]).add_edge(START, "step_1")
        self.graph = builder.compile(saver)
        self._options = {"durability": "exit"} if tuned else {}

    def take_turn(self, customer: Customer, line: Line) -> None:
        config = {"configurable": {"thread_id": customer.user_id}}
        self.graph.invoke({"messages": [HumanMessage(line.text)]}, config, **self._options)

    def drain(self) -> None:
        pass


@contextmanager
def empty_graph(urls: Urls, *, tuned: bool = False) -> Iterator[EmptyGraph]:
    # The connection settings that PostgresSaver.from_conn_string uses.
    settings = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    with ConnectionPool(urls.admin, min_size=CONNECTIONS, kwargs=settings) as pool:
        saver = PostgresSaver(pool)
        saver.setup()
        yield EmptyGraph(saver, tuned=tuned)


class RealAgent:
    """`Agent.chat`, with every reply checked."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._database = agent.services.database
        self.verdicts: list[bool] = []
        self._agreed: list[str] = []

    def enrol(self, customers: Sequence[Customer]) -> None:
        with self._database.transaction() as conn:
            orders = [order for customer in customers for order in customer.orders]
            save_orders(conn, orders, self.agent.services.clock.now())

    def give_everyone_a_past(self, like: Customer) -> None:
        """Copy one customer's rows to all who have had no session, since serving so many would take an hour."""
        with self._database.connection() as conn:
            conn.execute(_COPY_A_PAST, {"model": like.user_id})

    def take_turn(self, customer: Customer, line: Line) -> None:
        self.note(line, self.agent.chat(customer.user_id, line.text, customer.user_id))

    def note(self, line: Line, reply: Reply) -> None:
        self.verdicts.append(line.is_answered_by(reply))
        if line.kind == "yes":
            self._agreed.append(line.order.order_id)

    def drain(self) -> None:
        """Takes a share of the work, so that the background job's pause is not counted as work."""
        while self._rows("SELECT FROM messages WHERE indexed_as = '' LIMIT 1"):
            if not index_messages(self._database, self.agent.services.embedder):
                time.sleep(0.02)

    def refunds(self) -> list[bool]:
        """For each yes, whether the rows hold exactly one refund of that order."""
        done = self._rows("SELECT order_id FROM actions WHERE kind = 'refund' AND status = 'done'")
        made = Counter(row["order_id"] for row in done)
        return [made[order_id] == 1 for order_id in self._agreed]

    def _rows(self, query: str) -> list[dict[str, Any]]:
        with self._database.connection() as conn:
            return conn.execute(query, prepare=False).fetchall()


@contextmanager
def real_agent(urls: Urls, **settings: Any) -> Iterator[RealAgent]:
    """At the default settings, background jobs included, and with the demo shop's documents."""
    with open_agent(database_url=urls.service, admin_database_url=urls.admin, **settings) as agent:
        services = agent.services
        with services.database.transaction() as conn:
            save_products(conn, CATALOGUE)
            for file in files("changke.demo").joinpath("knowledge").iterdir():
                sections = markdown_sections(file.read_text("utf-8"))
                replace_document(conn, file.name, to_passages(file.name, file.name, sections))
        agent.wait_until_ready()
        if agent.settings.embeddings != "off" and agent.embeddings != "ready":
            raise RuntimeError("the embedding model could not be loaded, so it cannot be measured")
        while index_knowledge(services.database, services.embedder):
            pass
        yield RealAgent(agent)
