"""How much longer a search takes for a customer with 10,000 messages than for one with 1,000."""

import random
import sys
import time
from datetime import timedelta
from statistics import median
from zoneinfo import ZoneInfo

from changke.postgres.folders import cache_folder
from evals.scratch_agent import scratch_postgres
from memory.clock import Clock
from memory.customer.conversations import ImportedConversation, ImportedMessage, import_conversation
from memory.customer.search import search_messages
from memory.db.database import Database
from memory.db.migrate import migrate
from memory.text.embeddings import Embedder, LocalEmbedder, NoEmbedder

LIMIT = 3.0
SIZES = (1_000, 10_000)
SEARCHES = 60
CLOCK = Clock(ZoneInfo("Asia/Shanghai"))

CHINESE = {
    "thing": "手机壳 耳机 台灯 水壶 围巾 跑鞋 背包 键盘 茶杯 雨伞 枕头 充电宝 衬衫 风扇 砧板",
    "fault": "有划痕 颜色不对 尺码偏小 一直没发货 包装破了 有异味 少了配件 声音很大 掉色 充不进电",
    "person": "妈妈 同事 儿子 室友 爷爷 朋友 自己",
    "user": "给{person}买的{thing}{fault}，订单{order}|{thing}还有货吗|{thing}{fault}，退我{amount}元|谢谢",
    "shop": "订单{order}已登记，{days}天内答复|{thing}现价{amount}元|抱歉{thing}{fault}，可以换货",
    "query": "给{person}买的{thing}怎么了|上个月说的{thing}{fault}|订单{order}|客服答应{thing}几天答复",
}
ENGLISH = {
    "thing": "kettle scarf lamp backpack keyboard umbrella pillow charger jacket blender tent wallet",
    "fault": "scratched late leaking noisy faded torn dented incomplete tight",
    "person": "mother colleague son flatmate neighbour friend",
    "user": "The {thing} for my {person} is {fault}, order {order}|Is the {thing} in stock?|Refund me ${amount}",
    "shop": "I will reply on order {order} in {days} days|The {thing} costs ${amount}|Sorry that it is {fault}",
    "query": "what was wrong with the {thing} for my {person}|the {fault} {thing} last month|order {order}",
}


def run(database: Database, embedder: Embedder | None = None) -> float:
    """The ratio of median search times. The default embedder is the local model."""
    embedder = embedder or LocalEmbedder(cache_folder())
    embedder.wait(600)
    chance = random.Random(1)
    customers = {size: f"scaling-{embedder.name}-{size}" for size in SIZES}
    for size, user_id in customers.items():
        for number in range(size // 20):
            started = CLOCK.now() - timedelta(days=360 * (1 - number * 20 / size))
            conversation = ImportedConversation(started_at=started, messages=_messages(chance, 20))
            import_conversation(database, embedder, CLOCK, user_id, conversation)

    seconds: dict[int, list[float]] = {size: [] for size in SIZES}
    for _ in range(SEARCHES):
        query = _line(chance, chance.choice([CHINESE, ENGLISH]), "query")
        # Embedded beforehand: it costs the same at any size, and so would flatter the ratio.
        embedder.embed([query])
        for size, user_id in customers.items():
            began = time.perf_counter()
            search_messages(database, embedder, CLOCK, user_id, query, 10)
            seconds[size].append(time.perf_counter() - began)
    small, large = (median(seconds[size]) for size in SIZES)
    print(f"embeddings {embedder.name}: {small * 1000:.1f} ms and {large * 1000:.1f} ms, ratio {large / small:.2f}")
    return large / small


def _messages(chance: random.Random, count: int) -> list[ImportedMessage]:
    language = chance.choice([CHINESE, ENGLISH])
    return [
        ImportedMessage(role="assistant" if number % 2 else "user", text=_line(chance, language, kind))
        for number, kind in enumerate(["user", "shop"] * (count // 2))
    ]


def _line(chance: random.Random, language: dict[str, str], kind: str) -> str:
    words = {slot: chance.choice(language[slot].split()) for slot in ("thing", "fault", "person")}
    numbers = {
        "order": f"A{chance.randrange(3000):06}",
        "amount": chance.randrange(9, 900),
        "days": chance.randint(1, 7),
    }
    return chance.choice(language[kind].split("|")).format(**words, **numbers)


def main() -> None:
    with scratch_postgres() as postgres:
        urls = postgres.ensure("search_scaling")
        migrate(urls.admin, service_url=urls.service)
        database = Database(urls.service)
        worst = max(run(database, NoEmbedder()), run(database))
        database.close()
    if worst > LIMIT:
        sys.exit(f"The ratio is above {LIMIT:g}.")


if __name__ == "__main__":
    main()
