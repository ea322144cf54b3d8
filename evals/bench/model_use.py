"""How many model calls and tokens a visit takes, when the model reads every message rightly."""

import os

from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.scripted import scripted_reply
from evals.bench.workload import Crowd
from evals.scratch_agent import exact_counter
from memory.context.prompt import MESSAGE_OVERHEAD
from tests.support.scripted_model import ScriptedModel

VISITS = 20


def model_use(run: Run) -> list[Figure]:
    """Only the turns' own calls count. Summaries and facts are written later, and `evals.token_savings` has them."""
    customers, counter = Crowd().customers(run.scaled(VISITS)), exact_counter()
    sent = received = repeated = 0
    with (
        ScriptedModel() as model,
        run.agent(openai_api_key="bench", openai_base_url=model.url, background=False) as agent,
    ):
        agent.enrol(customers)
        for customer in customers:
            earlier: list[str] = []
            for line in customer.lines:
                before = len(model.requests)
                model.default = lambda request, line=line: scripted_reply(request, line)
                agent.take_turn(customer, line)
                for request in model.requests[before:]:
                    sent += counter.count(request.text) + MESSAGE_OVERHEAD * len(request.messages)
                    received += counter.count(scripted_reply(request, line))
                    shared = (os.path.commonprefix([request.text, text]) for text in earlier)  # noqa: RUF071
                    repeated += counter.count(max(shared, key=len, default=""))
                    earlier.append(request.text)
        # The scripted answers are not the ones that the other sections' checks look for.
        agent.verdicts.clear()
    visits, calls = len(customers), len(model.requests)
    readings = sum(request.wants_json for request in model.requests)
    return [
        Figure("Model calls a visit", calls / visits, "", f"{readings / visits:.1f} of them read a message"),
        Figure("Tokens a visit", (sent + received) / visits, "", f"{sent / visits:,.0f} sent, by o200k_base"),
        Figure("Sent tokens that begin an earlier prompt too", 100 * repeated / sent, "%", "within one visit"),
    ]
