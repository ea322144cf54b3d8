"""Reading and changing stored orders."""

from typing import Any

from psycopg.types.json import Jsonb

from memory.business.records import Order
from memory.db.database import Connection


def get_order(conn: Connection, order_id: str) -> Order | None:
    row = conn.execute("SELECT record FROM orders WHERE order_id = %s", [order_id]).fetchone()
    return Order.model_validate(row["record"]) if row else None


def lock_order(conn: Connection, order_id: str) -> Order:
    """Everything that changes an order or its actions takes this lock first."""
    rows = conn.execute("SELECT record FROM orders WHERE order_id = %s FOR NO KEY UPDATE", [order_id]).fetchall()
    return Order.model_validate(rows[0]["record"])


def list_orders(conn: Connection, user_id: str | None, limit: int | None = 200, offset: int = 0) -> list[Order]:
    """Newest first; every order, owned or not, if `user_id` is None."""
    whose = "true" if user_id is None else "user_id = %(user_id)s"
    rows = conn.execute(
        f"""SELECT record FROM orders WHERE {whose}
            ORDER BY placed_at DESC NULLS LAST, order_id DESC LIMIT %(limit)s OFFSET %(offset)s""",
        {"user_id": user_id, "limit": limit, "offset": offset},
    )
    return [Order.model_validate(row["record"]) for row in rows]


def amend_order(conn: Connection, order_id: str, **fields: Any) -> None:
    conn.execute("UPDATE orders SET record = record || %s WHERE order_id = %s", [Jsonb(fields), order_id])
