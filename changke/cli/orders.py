"""The stored orders."""

from typing import Annotated

import typer

from changke.cli.common import Demo, opened_store
from changke.cli.printing import Json, print_json, print_table

app = typer.Typer(help="See the stored orders.", no_args_is_help=True)

ROWS_IN_A_TABLE = 200


@app.command("list")
def list_(
    user: Annotated[str | None, typer.Option(help="Only this customer's.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many. A table stops at 200.")] = None,
    demo: Demo = False,
    as_json: Json = False,
) -> None:
    """Orders, newest first."""
    from memory.business.orders import list_orders

    with opened_store(demo) as store, store.database.connection() as conn:
        orders = list_orders(conn, user, limit or (None if as_json else ROWS_IN_A_TABLE))
    if as_json:
        print_json(orders)
        return
    rows = [
        (
            order.order_id,
            order.user_id,
            order.status,
            order.placed_at and store.clock.day_of(order.placed_at),
            f"{order.total_paid} {order.currency}",
            ", ".join(f"{line.title} ×{line.quantity}" for line in order.lines),
        )
        for order in orders
    ]
    print_table("Orders", ("order", "customer", "status", "placed", "paid", "items"), rows)
