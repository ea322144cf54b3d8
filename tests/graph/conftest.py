import pytest
from langgraph.types import Command


class Thread:
    """One conversation, through the bare graph."""

    def __init__(self, shop, thread_id="t1", user_id="c1"):
        self.shop, self.graph, self.id, self.user_id = shop, shop.agent.graph, thread_id, user_id
        self.config = {"configurable": {"thread_id": thread_id}}

    def input(self, text):
        return {"user_id": self.user_id, "messages": [("user", text)]}

    def say(self, text):
        return self.graph.invoke(self.input(text), self.config)

    def resume(self, answer, config=None):
        return self.graph.invoke(Command(resume=answer), config or self.config)

    def decide(self, choice, config=None, **more):
        return self.resume({"decisions": [{"type": choice, **more}]}, config)

    @property
    def state(self):
        return self.graph.get_state(self.config)

    @property
    def questions(self):
        """What the transcript holds of the customer's words."""
        rows = self.rows("SELECT text FROM messages WHERE session_id = %s AND role = 'user' ORDER BY id", self.id)
        return [row["text"] for row in rows]

    def rows(self, query, *values):
        with self.shop.database.connection() as conn:
            return conn.execute(query, values).fetchall()


@pytest.fixture
def thread_on():
    return Thread


@pytest.fixture
def thread(shop):
    return Thread(shop)


@pytest.fixture
def order_id(customer):
    return customer.has("PAN-1")


@pytest.fixture
def proposed(thread, order_id):
    """The state of a thread that is paused on a refund of 150.00."""
    state = thread.say("炒锅有质量问题，我要退款")
    assert state["pending_action"]["amount"] == "150.00"
    return state


@pytest.fixture
def modelled(open_shop, scripted_model):
    """A thread whose policy questions are answered by the scripted model."""
    return Thread(open_shop(openai_api_key="test", openai_base_url=scripted_model.url, model_timeout=120))
