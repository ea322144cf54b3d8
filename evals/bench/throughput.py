"""Turns a second, and what each turn costs the worker and Postgres."""

import time
from contextlib import ExitStack, suppress
from statistics import median
from typing import NamedTuple

import psutil

from evals.bench.contenders import Contender, converse, empty_graph
from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.workload import Crowd, Customer
from memory.db.database import Connection, connect

SESSIONS = 60
ROUNDS = 3
PEAK = 8_000


class Cost(NamedTuple):
    seconds: float
    worker_cpu: float
    postgres_cpu: float
    wal_bytes: float
    commits: float


def throughput(run: Run) -> list[Figure]:
    crowd = Crowd()
    warm_up, rounds = crowd.customers(2 * run.at_once), [crowd.customers(run.scaled(SESSIONS)) for _ in range(ROUNDS)]
    with ExitStack() as opened:
        agents = {setting: opened.enter_context(run.agent(embeddings=setting)) for setting in ("off", "local")}
        for agent in agents.values():
            agent.enrol([customer for batch in (warm_up, *rounds) for customer in batch])
        contenders: dict[str, Contender] = {
            **agents,
            "stock": opened.enter_context(empty_graph(run.new_database())),
            "floor": opened.enter_context(empty_graph(run.new_database(), tuned=True)),
        }
        for contender in contenders.values():
            converse(contender, warm_up, run.at_once)
        conn = opened.enter_context(connect(run.new_database().admin))
        costs = [
            {name: _cost_of_a_turn(conn, contender, batch, run.at_once) for name, contender in contenders.items()}
            for batch in rounds
        ]

    def typical(name: str, part: str) -> float:
        return median(getattr(cost[name], part) for cost in costs)

    def against_stock(title: str, name: str, at_least: float | None = None) -> Figure:
        ratio = median(cost["stock"].seconds / cost[name].seconds for cost in costs)
        rates = f"{1 / typical(name, 'seconds'):.0f} turns/s, stock {1 / typical('stock', 'seconds'):.0f}"
        return Figure(f"Throughput, {title}", ratio, "×", f"{rates}, {run.at_once} at once", at_least=at_least)

    def each_turn(title: str, part: str, factor: float, unit: str) -> Figure:
        others = {"embeddings off": "off", "stock": "stock", "floor": "floor"}
        basis = ", ".join(f"{who} {factor * typical(name, part):.1f}" for who, name in others.items())
        return Figure(f"{title} a turn", factor * typical("local", part), unit, basis)

    peak = {part: PEAK * typical("local", part) for part in Cost._fields}
    at_the_peak = (
        f"{peak['seconds']:.0f} workers on {peak['worker_cpu']:.0f} cores, Postgres on {peak['postgres_cpu']:.0f}, "
        f"{peak['wal_bytes'] / 1e6:.0f} MB of WAL and {peak['commits']:,.0f} commits a second"
    )
    return [
        against_stock("embeddings off", "off", at_least=2),
        against_stock("embeddings on", "local", at_least=1.5),
        against_stock("the floor", "floor"),
        each_turn("Worker CPU", "worker_cpu", 1e3, " ms"),
        each_turn("Postgres CPU", "postgres_cpu", 1e3, " ms"),
        each_turn("WAL", "wal_bytes", 1e-3, " kB"),
        each_turn("Writing transactions", "commits", 1, ""),
        Figure(f"Projected for {PEAK:,} turns/s", peak["worker_cpu"] + peak["postgres_cpu"], " cores", at_the_peak),
    ]


def _cost_of_a_turn(conn: Connection, contender: Contender, customers: list[Customer], at_once: int) -> Cost:
    before = _meters(conn)
    converse(contender, customers, at_once)
    turns = sum(len(customer.lines) for customer in customers)
    return Cost(*((end - start) / turns for start, end in zip(before, _meters(conn), strict=True)))


def _meters(conn: Connection) -> Cost:
    (row,) = conn.execute(
        """SELECT (pg_current_wal_insert_lsn() - '0/0')::float8 AS wal,
                  pg_snapshot_xmax(pg_current_snapshot())::text::float8 AS transactions"""
    )
    postmaster = psutil.Process(conn.info.backend_pid).parent()
    # A child that has ended is counted in its parent's times.
    postgres_cpu = sum(postmaster.cpu_times()[:4])
    for child in postmaster.children():
        with suppress(psutil.NoSuchProcess):
            postgres_cpu += sum(child.cpu_times()[:2])
    return Cost(time.perf_counter(), time.process_time(), postgres_cpu, row["wal"], row["transactions"])
