"""The agent beside the stock LangGraph stack, on one Postgres. docs/performance.md says what each figure means."""

import argparse
import json
import os
import sys
from contextlib import chdir
from pathlib import Path

from rich.console import Console

from changke.settings import Settings
from evals.bench.footprint import memory, start_up
from evals.bench.long_messages import long_messages
from evals.bench.model_use import model_use
from evals.bench.over_http import over_http
from evals.bench.report import as_json, as_table, describe_machine
from evals.bench.run import Run
from evals.bench.slow_model import slow_model
from evals.bench.throughput import throughput
from evals.bench.turns import latency, shop_size
from evals.scratch_agent import scratch_postgres
from memory.db.database import connect

SECTIONS = {
    section.__name__: section
    for section in (latency, throughput, over_http, slow_model, model_use, shop_size, long_messages, memory, start_up)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="run only these sections")
    parser.add_argument("--at-once", type=int, default=Run.at_once, help="customers served at once, for throughput")
    parser.add_argument("--scale", type=float, default=Run.scale, help="below 1, a short trial; a miss is no failure")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    options = parser.parse_args()
    if options.at_once < 1 or not 0 < options.scale <= 1:
        parser.error("--at-once must be at least 1, and --scale above 0 and at most 1")

    figures = []
    with scratch_postgres() as server:
        run = Run(server, options.scale, options.at_once)
        with connect(run.new_database().admin) as conn:
            machine = describe_machine(conn)
        with _default_settings(server.home.parent):
            for name in options.only:
                print(f"{name}…", file=sys.stderr)
                figures += SECTIONS[name](run)
    figures += run.correctness()

    Console(width=None if sys.stdout.isatty() else 170).print(as_table(figures, machine))
    if options.json:
        options.json.write_text(json.dumps(as_json(figures, machine), ensure_ascii=False, indent=2), encoding="utf-8")
    if options.scale == 1 and any(figure.missed for figure in figures):
        sys.exit("A target was missed.")


def _default_settings(empty_folder: Path) -> chdir:
    """A developer's own settings and `.env` would change what is measured, and could send it to a real shop."""
    for name in Settings.model_fields:
        os.environ.pop(name.upper() if name.startswith("openai_") else f"CHANGKE_{name.upper()}", None)
    os.environ.pop("CHANGKE_EXTENSIONS", None)
    return chdir(empty_folder)


if __name__ == "__main__":
    main()
