"""What a slow model adds to a batch of customers who all write at once."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing.connection import Connection as Pipe
from statistics import median

from evals.bench.contenders import RealAgent
from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.scripted import ANSWER
from evals.bench.workload import Crowd, Customer
from tests.support.scripted_model import Reply, Request, ScriptedModel

CUSTOMERS = 200
ROUNDS = 3
MODEL_SECONDS = 1

Question = tuple[Customer, str]


def slow_model(run: Run) -> list[Figure]:
    """Against the same batch with no model, so that the client's own work counts as added too."""
    size = run.scaled(CUSTOMERS)
    with _endpoint() as url, run.agent() as local, run.agent(openai_api_key="bench", openai_base_url=url) as slow:
        questions = _answerable_questions(local)
        rounds = []
        # The first round only opens the connections.
        for _ in range(1 + ROUNDS):
            batch = list(islice(questions, size))
            for agent in (local, slow):
                agent.enrol([customer for customer, _ in batch])
            rounds.append((_ask_together(local, batch)[0], *_ask_together(slow, batch)))
    without, with_model, by_model = zip(*rounds[1:], strict=True)
    added = median(slower - faster for slower, faster in zip(with_model, without, strict=True))
    basis = f"{median(with_model):.1f} s, and {median(without):.1f} with no model"
    answered, asked = sum(by_model), ROUNDS * size
    return [
        Figure(f"A {MODEL_SECONDS} s model adds to {size} turns at once", added, " s", basis, at_most=3),
        Figure("Of those, answered by the model", 100 * answered / asked, "%", f"{answered} of {asked}", at_least=100),
    ]


def _answerable_questions(contender: RealAgent) -> Iterator[Question]:
    """Policy questions that the documents answer, since a misread one might never reach the model."""
    crowd = Crowd()
    while True:
        (customer,) = crowd.customers(1)
        text = next(line.text for line in customer.lines if line.kind == "policy")
        if contender.agent.chat(f"guest:{customer.user_id}", text).sources:
            yield customer, text


def _ask_together(contender: RealAgent, batch: list[Question]) -> tuple[float, int]:
    """The seconds until all have their answers, and how many of those were the model's."""

    def ask(customer: Customer, text: str) -> bool:
        return ANSWER in contender.agent.chat(customer.user_id, text).answer

    contender.drain()
    began = time.perf_counter()
    with ThreadPoolExecutor(len(batch)) as threads:
        answered = sum(threads.map(ask, *zip(*batch, strict=True)))
    seconds = time.perf_counter() - began
    contender.drain()
    return seconds, answered


@contextmanager
def _endpoint() -> Iterator[str]:
    """In a process of its own, as a real one is, so that it does not share the worker's interpreter lock."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=[theirs], daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.terminate()
        process.join()


def _serve(pipe: Pipe) -> None:
    def reply(request: Request) -> Reply:
        reading = '{"commands": [{"do": "ask", "name": "policy"}]}'
        return Reply(reading if request.wants_json else ANSWER, delay=MODEL_SECONDS)

    with ScriptedModel() as model:
        model.default = reply
        pipe.send(model.url)
        pipe.poll(None)
