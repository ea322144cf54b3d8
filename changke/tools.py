"""Read-only LangChain tools, as kinds of question that a chat model can ask."""

import asyncio
import json
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_core import to_json

from memory.errors import BadSetting, Busy
from memory.text.normalize import clean
from nodes.answers.kinds import AnswerKind
from nodes.answers.tools import own_tool

# A call that hangs keeps its thread, so a tool whose service is down must not be given ever more of them.
MOST_CALLS_AT_ONCE = 64


def tool_kind(tool: BaseTool) -> AnswerKind:
    """Returns the tool as a kind of question. Raises BadSetting if it could not be called."""
    if not isinstance(tool, BaseTool):
        raise BadSetting(f"tools: {getattr(tool, '__name__', type(tool).__name__)} is no LangChain tool; add @tool")
    shown = convert_to_openai_tool(tool)["function"].get("parameters", {}).get("properties", {})
    arguments = {name: shape for name, shape in shown.items() if name != "user_id"}
    # Those that are marked as injected are in the input's schema alone.
    taken = {} if isinstance(tool.args_schema, dict) else getattr(tool.get_input_schema(), "model_fields", {})
    personal = "user_id" in shown or "user_id" in taken
    if lacking := [name for name, info in taken.items() if info.is_required() and name not in (*shown, "user_id")]:
        raise BadSetting(f"tool {tool.name!r}: only user_id can be injected, and it needs {', '.join(lacking)}")
    places = threading.BoundedSemaphore(MOST_CALLS_AT_ONCE)

    def look_up(user_id: str, given: Mapping[str, Any]) -> str:
        values = {**given, "user_id": user_id} if personal else dict(given)
        if not places.acquire(blocking=False):
            raise Busy("too many calls have not returned")
        try:
            result = tool.invoke(values)
        except NotImplementedError:
            result = asyncio.run(tool.ainvoke(values))
        finally:
            places.release()
        return clean(result if isinstance(result, str) else to_json(result, fallback=str).decode())

    description = " ".join(tool.description.split()) or tool.name
    kind = own_tool(tool.name, description, tuple(arguments), look_up, personal=personal)
    details = f"; details {json.dumps(arguments, ensure_ascii=False)}" if arguments else ""
    return replace(kind, description=description + details)
