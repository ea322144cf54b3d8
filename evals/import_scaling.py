"""Whether importing orders takes time in step with their number, in bounded memory.

Run as `python -m evals.import_scaling`. Each size is imported by a process of its own into an empty database, and then
imported again. The time is that of the import alone, without starting Python or Postgres.
"""

import csv
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

from changke.importers import import_orders
from changke.postgres.embedded import EmbeddedPostgres
from memory.clock import Clock
from memory.db.database import Database
from memory.db.migrate import migrate

SMALL, LARGE = 10_000, 100_000
MOST_TIMES_SLOWER = 12
MOST_MEGABYTES = 500

HEADERS = "订单号 买家 状态 下单时间 货号 商品 规格 数量 单价 运费 实付 收货人 手机 地址 快递公司 快递单号"
STATUSES = ("待发货", "已发货", "已签收", "已取消")


def write_orders(path: Path, count: int) -> None:
    """A GBK export with a row for each item. Every third order has two."""
    with path.open("w", encoding="gbk", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(HEADERS.split())
        for n in range(count):
            lines = 2 if n % 3 == 0 else 1
            order = [f'="{7 * 10**17 + n * 7919 % 1_000_003}"', f"buyer{n // 4}", STATUSES[n % 4]]
            placed = f"2026-{n % 12 + 1:02}-{n % 28 + 1:02} 10:{n % 60:02}:00"
            parcel = ["林小满", f"'139{n:08}", f"浙江省杭州市西湖区文三路{n}号", "中通", f"ZT{n:010}"]
            for line in range(lines):
                item = [f"SKU-{(n + line) % 500}", f"陶瓷马克杯{(n + line) % 500}型", "颜色:白色", 2, "19.50"]
                sheet.writerow([*order, placed, *item, "6.00", f"{39 * lines + 6}.00", *parcel])


def measure(url: str, path: Path, count: int) -> tuple[float, float, float]:
    """Seconds for the first import and for its repeat, and the process's peak megabytes."""
    clock = Clock(ZoneInfo("Asia/Shanghai"))
    with closing(Database(url)) as database:
        started = time.perf_counter()
        first = import_orders(database, clock, [path])
        between = time.perf_counter()
        again = import_orders(database, clock, [path])
        ended = time.perf_counter()
    if not first.counts.added == again.counts.unchanged == count:
        raise RuntimeError(f"expected {count} orders, and got {first.counts}, then {again.counts}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return between - started, ended - between, peak / (2**20 if sys.platform == "darwin" else 2**10)


def measure_apart(postgres: EmbeddedPostgres, path: Path, count: int) -> tuple[float, float, float]:
    urls = postgres.ensure("orders")
    migrate(urls.admin, service_url=urls.service)
    write_orders(path, count)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        result = process.submit(measure, urls.service, path, count).result()
    postgres.drop("orders")
    print("{:>7,} orders: {:5.1f} s, again {:5.1f} s, peak {:.0f} MB".format(count, *result))
    return result


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="changke-eval-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        postgres = EmbeddedPostgres(folder / "home")
        try:
            # A short run is at the mercy of the machine's other work, so there are two on each side of the long one.
            sizes = (SMALL, SMALL, LARGE, SMALL, SMALL)
            results = [measure_apart(postgres, folder / "orders.csv", count) for count in sizes]
        finally:
            postgres.stop()
    seconds, _, megabytes = results.pop(sizes.index(LARGE))
    ratio = seconds / median(first for first, _, _ in results)
    print(f"time ratio {ratio:.1f} (at most {MOST_TIMES_SLOWER}), peak {megabytes:.0f} MB (under {MOST_MEGABYTES})")
    return int(ratio > MOST_TIMES_SLOWER or megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
