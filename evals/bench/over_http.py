"""`changke serve --workers 2` beside the stock graph behind the same server: turns a second, and their latency."""

import http.client
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from changke import Reply
from evals.bench.contenders import RealAgent, empty_graph
from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.stock_server import DATABASE_VARIABLE
from evals.bench.workload import Crowd, Customer

WORKERS = 2
SESSIONS = 50
ROUNDS = 3
START_SECONDS = 600
# Which worker answers is the kernel's choice, so all count as ready after this many ready answers in a row.
READY_ANSWERS = 40


class Round(NamedTuple):
    rate: float
    median: float
    p99: float


class Server(NamedTuple):
    port: int
    secret: str
    # The agent whose database is served, which judges the replies. The stock graph has none.
    judge: RealAgent | None

    def connect(self) -> closing[http.client.HTTPConnection]:
        """The standard library's client is the lightest, and the clients share the machine with the servers."""
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=START_SECONDS))

    def ask(self, conn: http.client.HTTPConnection, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self.secret}", "Content-Type": "application/json"}
        conn.request("POST" if body else "GET", path, json.dumps(body).encode() if body else None, headers)
        response = conn.getresponse()
        answer = response.read()
        if response.status != 200:
            raise ConnectionError(f"{path} gave {response.status}: {answer[:200]!r}")
        return json.loads(answer)


def over_http(run: Run) -> list[Figure]:
    crowd = Crowd()
    warm_up = crowd.customers(run.scaled(2 * run.at_once))
    batches = [crowd.customers(run.scaled(SESSIONS)) for _ in range(ROUNDS)]
    with ExitStack() as opened:
        servers = {"stock": opened.enter_context(_stock(run))}
        for embeddings in ("off", "local"):
            servers[embeddings] = server = opened.enter_context(_changke(run, embeddings))
            server.judge.enrol([customer for batch in (warm_up, *batches) for customer in batch])
        for server in servers.values():
            _serve(server, warm_up, run.at_once)
        rounds = [{name: _serve(server, batch, run.at_once) for name, server in servers.items()} for batch in batches]

    def against_stock(title: str, name: str, part: str, unit: str, at_least: float | None = None) -> Figure:
        ours, stock = ([getattr(each[who], part) for each in rounds] for who in (name, "stock"))
        ratio = median(one / other for one, other in zip(ours, stock, strict=True))
        basis = f"{median(ours):.0f} {unit}, stock {median(stock):.0f}, {run.at_once} at once, {WORKERS} workers"
        return Figure(f"Over HTTP, {title}", ratio, "×", basis, at_least=at_least)

    return [
        figure
        for name, setting in (("off", "embeddings off"), ("local", "embeddings on"))
        for figure in (
            against_stock(f"{setting}: throughput", name, "rate", "turns/s", at_least=1.5),
            against_stock(f"{setting}: median", name, "median", "ms"),
            against_stock(f"{setting}: 99th percentile", name, "p99", "ms"),
        )
    ]


def _serve(server: Server, customers: list[Customer], at_once: int) -> Round:
    times: list[float] = []

    def visit(customer: Customer) -> None:
        with server.connect() as conn:
            for line in customer.lines:
                body = {"user_id": customer.user_id, "session_id": customer.user_id, "message": line.text}
                sent = time.perf_counter()
                reply = server.ask(conn, "/chat", body)
                times.append(1000 * (time.perf_counter() - sent))
                if server.judge:
                    server.judge.note(line, Reply.model_validate(reply))

    began = time.perf_counter()
    with ThreadPoolExecutor(at_once) as threads:
        list(threads.map(visit, customers))
    if server.judge:
        server.judge.drain()
    return Round(
        len(times) / (time.perf_counter() - began), median(times), quantiles(times, n=100, method="inclusive")[-1]
    )


@contextmanager
def _changke(run: Run, embeddings: str) -> Iterator[Server]:
    urls, secret = run.new_database(), secrets.token_hex(32)
    settings = {"DATABASE_URL": urls.service, "SECRET": secret, "EMBEDDINGS": embeddings}
    # The background jobs are the workers' to do, as they are in a shop.
    with run.agent(urls, embeddings=embeddings, background=False) as judge:
        variables = {f"CHANGKE_{name}": value for name, value in settings.items()}
        with _started(["changke", "serve"], variables, secret, judge) as server:
            yield server


@contextmanager
def _stock(run: Run) -> Iterator[Server]:
    urls = run.new_database()
    # Makes the tables once, so that the workers do not race to.
    with empty_graph(urls):
        pass
    command = ["uvicorn", "evals.bench.stock_server:make_app", "--factory", "--no-access-log"]
    with _started(
        [*command, "--timeout-worker-healthcheck", "60"], {DATABASE_VARIABLE: urls.admin}, "", None
    ) as server:
        yield server


@contextmanager
def _started(command: list[str], variables: dict[str, str], secret: str, judge: RealAgent | None) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        server = Server(probe.getsockname()[1], secret, judge)
    arguments = [sys.executable, "-m", *command, "--port", str(server.port), "--workers", str(WORKERS)]
    environment = os.environ | variables | {"PYTHONPATH": str(Path(__file__).parents[2])}
    log = Path(f"server-{server.port}.log")
    with (
        log.open("wb") as output,
        subprocess.Popen(arguments, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not all(_is_ready(server) for _ in range(READY_ANSWERS)):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield server
        finally:
            process.terminate()


def _is_ready(server: Server) -> bool:
    with suppress(ConnectionError), server.connect() as conn:
        return server.ask(conn, "/healthz").get("embeddings") != "loading"
    return False
