"""A worker's memory over many turns, and how soon the command line answers."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import psutil

from changke.postgres.embedded import Urls
from evals.bench.contenders import converse, real_agent
from evals.bench.report import Figure
from evals.bench.run import Run
from evals.bench.workload import VISIT, Crowd

TURNS = 20_000
READINGS = 20
# The caches are bounded, and full by this reading.
SETTLED = READINGS // 4
STARTS = 5


def memory(run: Run) -> list[Figure]:
    batch = run.scaled(TURNS // len(VISIT) // READINGS)
    # A new process, so that it holds nothing of the other sections.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        megabytes, verdicts, refunds = worker.submit(_work, run.new_database(), batch, run.at_once).result()
    run.verdicts += verdicts
    run.refunds += refunds
    step, settled, last = batch * len(VISIT), megabytes[SETTLED - 1], megabytes[-1]
    basis = f"{last:.0f} MB at turn {step * READINGS:,}, {settled:.0f} at turn {step * SETTLED:,}"
    return [
        Figure("A worker's memory, with local embeddings", max(megabytes), " MB", "highest reading", at_most=900),
        Figure("Its growth", last / settled, "×", basis, at_most=1.05),
    ]


def _work(urls: Urls, batch: int, at_once: int) -> tuple[list[float], list[bool], list[bool]]:
    crowd, megabytes = Crowd(), []
    with real_agent(urls) as contender:
        for _ in range(READINGS):
            customers = crowd.customers(batch)
            contender.enrol(customers)
            converse(contender, customers, at_once)
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
        return megabytes, contender.verdicts, contender.refunds()


def start_up(run: Run) -> list[Figure]:
    """Each chat has a new home, so it also creates and starts its Postgres and stocks the demo shop."""
    helps, chats = [], []
    for number in range(run.scaled(STARTS)):
        home = os.environ | {"CHANGKE_HOME": str(run.server.home.with_name(f"start-{number}"))}
        helps.append(_until_output(["--help"], "", home))
        try:
            chats.append(_until_output(["chat", "--demo"], "我想退掉昨天买的手机壳\n", home))
        finally:
            _until_output(["db", "stop"], "", home)
    return [
        Figure("changke --help", median(helps), " s", at_most=0.5),
        Figure("changke chat --demo, to its first answer", median(chats), " s", "in a new home", at_most=5),
    ]


def _until_output(arguments: list[str], typed: str, environment: dict[str, str]) -> float:
    command, began = [sys.executable, "-m", "changke", *arguments], time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        process.stdin.write(typed.encode())
        process.stdin.close()
        process.stdout.readline()
        seconds = time.perf_counter() - began
        process.stdout.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds
