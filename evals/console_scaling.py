"""Time each list of the staff console over HTTP, in a large shop and in one a tenth of its size.

python -m evals.console_scaling [CONVERSATIONS]

Both shops cover the same 90 days. Their requests alternate, so that other load on the machine falls on both alike.
"""

import statistics
import sys
import time
from contextlib import ExitStack
from datetime import timedelta

from changke import open_agent
from changke.http import create_app
from changke.tokens import mint
from evals.scratch_agent import scratch_postgres
from memory.customer.directory import list_words
from memory.db.database import connect
from tests.support.service import SECRET, Api, running

ROUNDS = 41
LIMIT = 2
PAGE = "limit=51"

LISTS = {
    "counts": "/queues",
    "open tickets": f"/tickets?status=open&{PAGE}",
    "open tickets, third page": f"/tickets?status=open&{PAGE}&offset=100",
    "my tickets": f"/tickets?status=open&holder=mei&{PAGE}",
    "closed tickets": f"/tickets?status=resolved&{PAGE}",
    "approvals": f"/actions?status=needs_approval&{PAGE}",
    "cases": f"/cases?{PAGE}",
    "payouts": f"/payouts?{PAGE}",
    "conversations": f"/conversations?{PAGE}",
    "conversations, resolved": f"/conversations?outcome=resolved&{PAGE}",
    "conversations, to staff": f"/conversations?outcome=staff&{PAGE}",
    "conversations, unresolved": f"/conversations?outcome=unresolved&{PAGE}",
    "conversations, rated": f"/conversations?rated=true&{PAGE}",
    "search, a word in 1 of 5": f"/conversations?q=炒锅&{PAGE}",
    "search, a word in 1 of 100": f"/conversations?q=brand7&{PAGE}",
    "search, an order id": f"/conversations?q=CK1000042&{PAGE}",
    "search, a name": f"/conversations?q=Name42&{PAGE}",
    "search, no match": f"/conversations?q=zeppelin&{PAGE}",
    "customers": "/customers?q=Name42&limit=5",
    "unanswered questions": "/unanswered?limit=21",
}
# It adds up every conversation of its period, so it grows with them and is not held to the limit.
OVERVIEW = {"overview of 7 days": "/overview"}

# Customers have two conversations each, of two turns. One conversation in 20 has a ticket, of which half are open;
# one in 50 has an open case, an approval or a payout each; one in 10 has an unanswered question, and one in 9 a rating.
_SEED = """
CREATE TEMPORARY TABLE talk AS
    SELECT n, 's' || n AS id, 'u' || n / 2 AS user_id, 'CK' || 1000000 + n AS order_id,
           now() - (1 - n / {count}.0) * interval '90 days' AS at
    FROM generate_series(1, {count}) n;
INSERT INTO sessions (id, user_id, created_at, updated_at, turns, help, rating)
    SELECT id, user_id, at, at, 2, CASE WHEN n % 10 = 3 THEN 'lacking' WHEN n % 7 = 0 THEN 'none' ELSE 'given' END,
           CASE WHEN n % 9 = 0 THEN 1 + n % 5 END
    FROM talk;
INSERT INTO messages (user_id, session_id, public_id, turn, role, text, topic, unanswered, at, stored_at)
    SELECT user_id, id, id || role || turn, turn, role, text, topic, turn = 2 AND role = 'user' AND n % 10 = 3, at, at
    FROM talk, LATERAL (VALUES
        (1, 'user', '我的' || (ARRAY['炒锅', '风扇', '衬衫', '帐篷', '蜡烛'])[1 + n % 5] || '到哪了', 'track'),
        (1, 'assistant', '订单 ' || order_id || ' 已经发货，正在运输途中。', NULL),
        (2, 'user', 'Do you sell brand' || n % 101 || '?', 'product'),
        (2, 'assistant', 'It is in stock.', NULL)) AS said (turn, role, text, topic);
INSERT INTO facts (user_id, key, value, memory_type, source, created_at, updated_at)
    SELECT user_id, 'name', 'Emma Name' || n / 2, 'profile', 'imported', at, at FROM talk WHERE n % 2 = 0;
INSERT INTO orders (order_id, record, placed_at)
    SELECT order_id, jsonb_build_object('order_id', order_id, 'user_id', user_id, 'status', 'delivered',
                                        'recipient', 'Emma Name' || n / 2), at
    FROM talk;
INSERT INTO tickets (id, user_id, session_id, status, cause, priority, briefing, holder, created_at, updated_at)
    SELECT 't' || n, user_id, id, (ARRAY['resolved', 'waiting', 'resolved', 'claimed'])[1 + n / 20 % 4],
           'person', n % 3, jsonb_build_object('message', repeat('转人工', 20)),
           CASE WHEN n / 20 % 4 <> 1 THEN 'mei' END, at, at
    FROM talk WHERE n % 20 = 0;
INSERT INTO cases (id, user_id, session_id, kind, stage, order_id, subject, due_at, created_at, updated_at)
    SELECT 'c' || n, user_id, id, 'request', 'open', order_id, 'invoice', at + interval '2 days', at, at
    FROM talk WHERE n % 50 = 1;
INSERT INTO actions (id, user_id, session_id, order_id, kind, status, approval, amount, currency, items, pay_by_hand,
                     created_at, updated_at)
    SELECT 'a' || n, user_id, id, order_id, 'refund', CASE WHEN n % 50 = 2 THEN 'needs_approval' ELSE 'done' END,
           CASE WHEN n % 50 = 2 THEN 'over_limit' END, 50, 'CNY', '[]', true, at, at
    FROM talk WHERE n % 50 IN (2, 4);
"""


def main(conversations: int) -> None:
    with scratch_postgres() as server, ExitStack() as opened:
        shops = []
        for count in (conversations // 10, conversations):
            urls = server.ensure(f"console_{count}")
            settings = {"embeddings": "off", "tokenizer": "estimate", "background": False, "secret": SECRET}
            agent = opened.enter_context(
                open_agent(database_url=urls.service, admin_database_url=urls.admin, **settings)
            )
            with connect(urls.admin) as conn:
                conn.execute(_SEED.format(count=count))
                while list_words(agent.services.database):
                    pass
                conn.execute("VACUUM ANALYZE")
            url = opened.enter_context(running(create_app(agent)))
            shops.append(Api(url, token=mint(SECRET, "staff", "mei", timedelta(hours=1))))
            opened.callback(shops[-1].close)

        print(f"| List | {conversations // 10:,} conversations | {conversations:,} | Ratio |\n|---|--:|--:|--:|")
        ratios = {}
        for name, path in (LISTS | OVERVIEW).items():
            rounds = [[_milliseconds(shop, path) for shop in shops] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {small:.1f} ms | {large:.1f} ms | {large / small:.1f} |", flush=True)
            ratios[name] = large / small
    if max(ratios[name] for name in LISTS) > LIMIT:
        sys.exit(f"A ratio is above {LIMIT}.")


def _milliseconds(shop: Api, path: str) -> float:
    started = time.perf_counter()
    shop.read(path)
    return (time.perf_counter() - started) * 1000


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
