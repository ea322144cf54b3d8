"""Changke as one member of a supervisor graph, on the demo shop: `python examples/supervisor.py`.

The supervisor keeps recipes for itself and hands the rest to Changke. A proposal pauses the whole graph until the
customer has decided.
"""

from typing import Literal
from uuid import uuid4

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from changke import open_agent


def supervisor(state: MessagesState) -> Literal["chef", "support"]:
    """Returns the member who should answer. A real supervisor would ask a model."""
    return "chef" if "recipe" in state["messages"][-1].text.lower() else "support"


def chef(state: MessagesState) -> MessagesState:
    return {"messages": [AIMessage("Steep the leaves for three minutes, in water just off the boil.")]}


with open_agent(demo=True) as agent:
    builder = StateGraph(MessagesState)
    builder.add_node("chef", chef)
    builder.add_node("support", agent.graph)
    builder.add_conditional_edges(START, supervisor)
    team = builder.compile(InMemorySaver())

    # The state has no `user_id`, so the config names the customer.
    config: RunnableConfig = {"configurable": {"thread_id": str(uuid4()), "user_id": "u_20001"}}
    for text in ("Do you have a recipe for green tea?", "Cancel the blanket order"):
        state = team.invoke({"messages": [("user", text)]}, config)

    for pause in state.get("__interrupt__", []):
        print("To decide:", pause.value["action_requests"][0]["description"])
        state = team.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)

    for message in state["messages"]:
        print(f"{message.type}: {message.text}")
