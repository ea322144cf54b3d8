"""What a model that understands the benchmark's messages would reply."""

import json

from evals.bench.workload import Line
from tests.support.scripted_model import Request

ANSWER = "Our help pages cover this."


def scripted_reply(request: Request, line: Line) -> str:
    return json.dumps({"commands": [_command(line)]}, ensure_ascii=False) if request.wants_json else ANSWER


def _command(line: Line) -> dict[str, str]:
    match line.kind:
        case "status_by_id" | "status_by_goods":
            return {"do": "ask", "name": "track", "order": line.order.order_id}
        case "policy" | "advice":
            return {"do": "ask", "name": line.kind, "query": line.text}
        case "refund":
            return {"do": "start", "name": "refund", "order": line.order.order_id}
        case "reason":
            return {"do": "fill", "reason": line.text, "problem": "fault"}
        case "yes":
            return {"do": "fill"}
        case _:
            return {"do": "chat", "name": line.kind}
