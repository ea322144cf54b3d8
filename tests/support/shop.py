"""A small shop on a fresh database, with a clock that tests can move."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from changke import open_agent
from memory.business.actions import list_actions
from memory.business.cases import list_cases
from memory.business.catalogue import save_products
from memory.business.knowledge import Passage, replace_document
from memory.business.order_updates import save_orders
from memory.business.orders import get_order
from memory.business.records import Order, Product
from memory.business.tickets import list_tickets
from memory.customer.facts import current_facts

ADDRESS = "河北省保定市莲池区试验路9号2栋101"


def _family(product_id, title, price, option=None, stocks=None, **more):
    variants = {value: {option: value} for value in stocks} if stocks else {"1": {}}
    return [
        Product(
            sku=f"{product_id}-{value}",
            product_id=product_id,
            title=title,
            options=options,
            price=price[value] if isinstance(price, dict) else price,
            stock=stocks[value] if stocks else 20,
            **more,
        )
        for value, options in variants.items()
    ]


PRODUCTS = {
    product.sku: product
    for family in (
        _family("PAN", "不粘炒锅", "150.00", description="麦饭石涂层，电磁炉和燃气灶都能用。"),
        _family("FAN", "桌面风扇", "80.00", "颜色", {"白色": 9, "绿色": 4, "黑色": 0}),
        _family("SHIRT", "亚麻衬衫", {"M": "120.00", "L": "120.00", "XL": "135.00"}, "尺码", {"M": 5, "L": 5, "XL": 5}),
        _family("PEN", "中性笔", "10.00"),
        _family("CAKE", "鲜花饼", "40.00", returnable=False),
        _family("TV", "液晶电视", "2600.00"),
        _family("TENT", "Camping Tent", "210.00", currency="USD", description="Sleeps three and is fully waterproof."),
        _family("BOOTS", "Hiking Boots", "95.00", "size", {"8": 3, "9": 3, "10": 0}, currency="USD"),
        _family("CANDLE", "Soy Candle", "18.00", "scent", {"cedar": 7, "lemon": 7}, currency="USD"),
    )
    for product in family
}
PASSAGES = {
    "rules.zh.md": {
        "运费": "订单金额达到68元免运费，否则收取5元运费。",
        "退款到账时间": "我们收到退货后，3个工作日内把钱退回原账户。",
        "发票": "可以开电子发票，需要提供发票抬头。",
    },
    "rules.en.md": {
        "Shipping fee": "Shipping costs $4, and is free from $50.",
        "Warranty": "Tents have a warranty of 24 months.",
    },
}


class MovingClock:
    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead

    def advance(self, **span):
        self.ahead += timedelta(**span)


class Customer:
    def __init__(self, shop, user_id):
        self.shop, self.user_id, self.session_id = shop, user_id, None

    def has(self, *items, status="delivered", days_ago=1, tracking=(), **fields):
        """Give the customer an order of skus or (sku, quantity) pairs, and return its id."""
        bought = [(item, 1) if isinstance(item, str) else item for item in items]
        when = self.shop.clock() - timedelta(days=days_ago)
        order_id = f"CK{next(self.shop.serials)}"
        record = {
            "order_id": order_id,
            "user_id": self.user_id,
            "status": status,
            "currency": PRODUCTS[bought[0][0]].currency,
            "placed_at": when - timedelta(days=2 if status == "delivered" else 0),
            "delivered_at": when if status == "delivered" else None,
            "items": [PRODUCTS[sku].model_dump() | {"quantity": quantity} for sku, quantity in bought],
            "address": ADDRESS,
            "phone": "13700001111",
            "tracking_number": f"YT55{order_id[2:]}" if status in ("shipped", "delivered") else None,
            "tracking": [{"at": when, "text": text} for text in tracking],
        }
        self.shop.save(Order.model_validate(record | fields))
        return order_id

    def say(self, *messages, **options):
        """Send the messages in turn, and return the last reply."""
        for message in messages:
            reply = self.shop.agent.chat(self.user_id, message, self.session_id, **options)
            self.session_id = reply.session_id
            print(f"> {message}\n< [{reply.intent}, {reply.awaiting}] {reply.answer}")
        return reply

    def comes_back(self):
        self.session_id = None
        return self

    @property
    def actions(self):
        """The agreed actions."""
        return [action for action in self.shop.read(list_actions, self.user_id) if action.was_agreed]

    @property
    def outcomes(self):
        return [(action.kind, action.order_id, str(action.amount), action.status) for action in self.actions]

    @property
    def cases(self):
        return self.shop.read(list_cases, self.user_id)

    @property
    def tickets(self):
        return self.shop.read(list_tickets, self.user_id)

    @property
    def facts(self):
        return {fact.key: fact.value for fact in self.shop.read(current_facts, self.user_id)}


class Shop:
    def __init__(self, agent, clock):
        self.agent, self.clock, self.serials = agent, clock, count(70010001, 1117)
        self.database = agent.services.database
        with self.database.transaction() as conn:
            save_products(conn, PRODUCTS.values())
            for source, sections in PASSAGES.items():
                replace_document(conn, source, [Passage(source, title, text) for title, text in sections.items()])

    def customer(self, user_id="c1"):
        return Customer(self, user_id)

    def save(self, *orders):
        with self.database.transaction() as conn:
            save_orders(conn, orders, self.clock())

    def order(self, order_id):
        return self.read(get_order, order_id)

    def read(self, query, *arguments):
        with self.database.connection() as conn:
            return query(conn, *arguments)


@pytest.fixture
def open_shop(urls, tmp_path):
    """Opens agents on this test's database, on the least-privilege role. `policy` is TOML text."""
    agents, clock = [], MovingClock()

    def open_one(policy=None, **settings):
        if policy is not None:
            settings["policy"] = tmp_path / "policy.toml"
            settings["policy"].write_text(policy, "utf-8")
        defaults = {"embeddings": "off", "tokenizer": "estimate", "background": False}
        agent = open_agent(database_url=urls.service, admin_database_url=urls.admin, now=clock, **defaults | settings)
        agents.append(agent)
        return Shop(agent, clock)

    yield open_one
    for agent in agents:
        agent.close()


@pytest.fixture
def shop(open_shop):
    return open_shop()


@pytest.fixture
def customer(shop):
    return shop.customer()
