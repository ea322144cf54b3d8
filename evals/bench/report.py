"""Figures, their targets, and the machine that they were measured on."""

import os
import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
from rich.box import MARKDOWN
from rich.table import Table

from memory.db.database import Connection


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    # The measurements that a ratio was made from.
    basis: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)

    @property
    def measured(self) -> str:
        return f"{self.value:{',.0f' if self.value >= 100 else '.3g'}}{self.unit}"

    @property
    def target(self) -> str:
        if self.at_most is not None:
            return f"≤ {self.at_most:g}{self.unit}"
        return "" if self.at_least is None else f"≥ {self.at_least:g}{self.unit}"


def describe_machine(conn: Connection) -> dict[str, str]:
    (server,) = conn.execute(
        """SELECT current_setting('server_version') AS postgres, current_setting('fsync') AS fsync,
                  current_setting('synchronous_commit') AS synchronous_commit"""
    )
    return {
        "processor": _processor(),
        "cores": str(os.cpu_count()),
        "memory": f"{psutil.virtual_memory().total / 1e9:.0f} GB",
        "load before the run": f"{os.getloadavg()[0]:.1f}",
        "system": platform.system(),
        "python": platform.python_version(),
        "langgraph": version("langgraph"),
        **server,
    }


def as_table(figures: list[Figure], machine: dict[str, str]) -> Table:
    caption = ", ".join(f"{name} {value}" for name, value in machine.items())
    table = Table("Figure", "Measured", "Target", "", "From", caption=caption, box=MARKDOWN)
    for figure in figures:
        verdict = "[red]missed" if figure.missed else "met" if figure.target else ""
        table.add_row(figure.name, figure.measured, figure.target, verdict, figure.basis)
    return table


def as_json(figures: list[Figure], machine: dict[str, str]) -> dict[str, Any]:
    return {"machine": machine, "figures": [asdict(figure) | {"missed": figure.missed} for figure in figures]}


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
