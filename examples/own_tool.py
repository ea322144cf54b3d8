"""A read-only tool for the chat model, on the demo shop.

OPENAI_API_KEY=... python examples/own_tool.py gpt-4.1-mini
"""

import sys

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import tool

from changke import open_agent

# This stands in for your loyalty system.
BALANCES = {"u_20001": 1280}


# Changke fills in `user_id`. The model never sees it, and so cannot ask about somebody else.
@tool
def points(user_id: str) -> int:
    """The customer's loyalty points."""
    return BALANCES.get(user_id, 0)


def main(model: str | BaseChatModel) -> None:
    with open_agent(demo=True, model=model, tools=[points]) as agent:
        print(agent.chat("u_20001", "How many loyalty points do I have?").answer)


if __name__ == "__main__":
    main(sys.argv[1])
