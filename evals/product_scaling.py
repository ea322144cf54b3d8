"""How much longer a product search takes over 50,000 variants than over 5,000."""

import random
import sys
import time
import zlib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from statistics import median

import numpy as np

from changke.postgres.embedded import EmbeddedPostgres
from evals.scratch_agent import scratch_postgres
from memory.business.catalogue import save_products
from memory.business.listings import index_products
from memory.business.product_search import find_products
from memory.business.records import Product
from memory.db.database import Database, connect
from memory.db.migrate import migrate
from memory.text.embeddings import Embedder, NoEmbedder, Vectors
from memory.text.terms import content_terms
from nodes.language.needs import read_need

LIMIT = 2.0
SIZES = (5_000, 50_000)
SEARCHES = 150
COLOURS = ("黑色", "白色", "red", "navy", "green")

WORDS = {
    "thing": "外套 围巾 水壶 台灯 背包 耳机 跑鞋 雨伞 枕头 加湿器 口琴 jacket scarf kettle lamp tent towel stapler",
    "brand": "青禾 山岚 行远 木原 星野 Orla Nimbo Fjell Larkfield Wrenhall",
    "material": "羊毛 纯棉 不锈钢 真皮 尼龙 wool cotton leather bamboo glass",
    "feature": "防水 便携 静音 可折叠 透气 waterproof lightweight adjustable wireless",
    "use": "厨房 卧室 露营 出差 通勤 宿舍 kitchen office hiking commuting gardening",
    "colour": " ".join(COLOURS),
}
NEEDS = (
    "有没有{feature}的{thing}，{price}以内",
    "{brand}的{colour}{thing}，不要{material}",
    "最便宜的{thing}",
    "适合{use}用的，要{feature}",
    "a {feature} {thing} under {price}, no {material}",
    "something for {use}",
    "how much is the {thing} K{number}?",
)


class WordSums(NoEmbedder):
    """Stands in for the model, whose own time is the same at any size: a text is the sum of its words' vectors."""

    name = "word-sums"

    def embed(self, texts: Sequence[str]) -> Vectors:
        sums = np.array([np.sum([_vector(term) for term in ["", *content_terms(text)]], axis=0) for text in texts])
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


@cache
def _vector(term: str) -> Vectors:
    return np.random.default_rng(zlib.crc32(term.encode())).standard_normal(384, np.float32)


def _filled(template: str, chance: random.Random) -> str:
    words = {slot: chance.choice(choices.split()) for slot, choices in WORDS.items()}
    return template.format(**words, price=chance.randrange(100, 900), number=chance.randrange(300))


def _variants(count: int, chance: random.Random) -> Iterator[Product]:
    for number in range(count // len(COLOURS)):
        title, price = _filled("{brand} {material} {thing} K{number}", chance), Decimal(chance.randrange(10, 1000))
        description = _filled("{feature}, {use}. ", chance) + _filled("{feature}, {use}.", chance)
        for colour in COLOURS:
            yield Product(
                sku=f"{number}-{colour}",
                product_id=str(number),
                title=title,
                description=description,
                options={"colour": colour},
                price=price,
                stock=chance.randrange(5),
            )


def _stocked(postgres: EmbeddedPostgres, size: int) -> Database:
    urls = postgres.ensure(f"products_{size}")
    migrate(urls.admin, service_url=urls.service)
    database = Database(urls.service)
    with database.transaction() as conn:
        save_products(conn, _variants(size, random.Random(size)))
    while index_products(database, WordSums()):
        pass
    with connect(urls.admin) as conn:
        conn.execute("VACUUM ANALYZE")  # As autovacuum soon would.
    return database


def run(databases: Sequence[Database], embedder: Embedder) -> float:
    """The ratio of median search times, with the two catalogues asked in turn."""
    chance = random.Random(1)
    seconds: list[list[float]] = [[] for _ in databases]
    answered = [0 for _ in databases]
    for _ in range(SEARCHES):
        need = read_need(_filled(chance.choice(NEEDS), chance))
        for place, database in chance.sample(list(enumerate(databases)), len(databases)):
            began = time.perf_counter()
            with database.connection() as conn:
                answered[place] += bool(find_products(conn, embedder, need))
            seconds[place].append(time.perf_counter() - began)
    small, large = map(median, seconds)
    print(
        f"embeddings {embedder.name}: {small * 1000:.1f} ms and {large * 1000:.1f} ms, ratio {large / small:.2f}; "
        f"{answered[0]} and {answered[1]} of {SEARCHES} searches found something"
    )
    return large / small


def main() -> None:
    with scratch_postgres() as postgres:
        databases = [_stocked(postgres, size) for size in SIZES]
        worst = max(run(databases, embedder) for embedder in (NoEmbedder(), WordSums()))
        for database in databases:
            database.close()
    if worst > LIMIT:
        sys.exit(f"The ratio is above {LIMIT:g}.")


if __name__ == "__main__":
    main()
