"""How long one turn takes: early and late in a thread, and in a small shop and a large one."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from statistics import mean, median

from changke.postgres.embedded import Urls
from evals.bench.contenders import Contender, converse, empty_graph
from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.workload import VISIT, Crowd, Customer
from memory.db.database import connect

SMALL_SHOP = 5_000


def latency(run: Run) -> list[Figure]:
    crowd = Crowd()
    warm_up, short, long = crowd.customers(4), crowd.customers(run.scaled(20), 2), crowd.customers(2, run.scaled(50))
    databases = {name: run.new_database() for name in ("changke", "stock", "floor")}
    with ExitStack() as opened:
        agent = opened.enter_context(run.agent(databases["changke"]))
        agent.enrol([*warm_up, *short, *long])
        contenders: dict[str, Contender] = {
            "changke": agent,
            "stock": opened.enter_context(empty_graph(databases["stock"])),
            "floor": opened.enter_context(empty_graph(databases["floor"], tuned=True)),
        }
        for contender in contenders.values():
            converse(contender, warm_up, 1)
        early = _late_turns(contenders, short, visits=1)
        agent.drain()
        before = _megabytes(databases, compacted=True)
        late = _late_turns(contenders, long, visits=3)
        agent.drain()
        as_left, compacted = (
            {name: (size - before[name]) / len(long) for name, size in _megabytes(databases, compacted=compact).items()}
            for compact in (False, True)
        )
    turns = len(long[0].lines)
    return [
        _against_stock("A turn at turn 15, against stock", early, "ms", at_most=0.7),
        _against_stock(f"A turn at turn {turns}, against stock", late, "ms", at_most=0.25),
        _against_stock(f"Disk for a thread of {turns} turns, against stock", compacted, "MB", at_most=0.05),
        _against_stock("The same before a vacuum, with dead rows", as_left, "MB"),
    ]


def shop_size(run: Run) -> list[Figure]:
    """Each agent has served turns, and so prepared its statements, before its shop grows."""
    crowd, size = Crowd(), run.scaled(SMALL_SHOP)
    warm_up, timed = crowd.customers(8), crowd.customers(run.scaled(60))
    with run.agent() as small, run.agent() as large:
        for agent, customers in ((small, size), (large, 10 * size)):
            agent.enrol([*warm_up, *timed])
            converse(agent, warm_up, run.at_once)
            for start in range(0, customers, 1000):
                agent.enrol(crowd.customers(min(1000, customers - start), talks=False))
            agent.give_everyone_a_past(like=warm_up[0])
        taken = _late_turns({"small": small, "large": large}, timed, visits=1)
    basis = f"{taken['large']:.1f} ms with {10 * size:,} customers, {taken['small']:.1f} with {size:,}"
    return [Figure("A turn with ten times the customers", taken["large"] / taken["small"], "×", basis, at_most=1.3)]


def _late_turns(contenders: Mapping[str, Contender], customers: list[Customer], visits: int) -> dict[str, float]:
    """Milliseconds a turn in each customer's last visits: the mean within a visit, and the median over visits.

    A median of single turns would leave the refunds out. The contenders alternate, so that noise falls on all.
    """
    taken: dict[str, list[float]] = {name: [] for name in contenders}
    for customer in customers:
        for start in range(0, len(customer.lines), len(VISIT)):
            for name, contender in contenders.items():
                seconds = []
                for line in customer.lines[start : start + len(VISIT)]:
                    began = time.perf_counter()
                    contender.take_turn(customer, line)
                    seconds.append(time.perf_counter() - began)
                if start >= len(customer.lines) - visits * len(VISIT):
                    taken[name].append(1000 * mean(seconds))
    return {name: median(means) for name, means in taken.items()}


def _against_stock(name: str, measured: dict[str, float], unit: str, at_most: float | None = None) -> Figure:
    basis = ", ".join(f"{who} {value:.1f} {unit}" for who, value in measured.items())
    return Figure(name, measured["changke"] / measured["stock"], "×", basis, at_most=at_most)


def _megabytes(databases: Mapping[str, Urls], *, compacted: bool) -> dict[str, float]:
    sizes = {}
    for name, urls in databases.items():
        with connect(urls.admin) as conn:
            if compacted:
                conn.execute("VACUUM FULL")
            (row,) = conn.execute("SELECT sum(pg_total_relation_size(relid))::float8 AS size FROM pg_stat_user_tables")
        sizes[name] = row["size"] / 1e6
    return sizes
