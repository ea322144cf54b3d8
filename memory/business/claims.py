"""The units of an order, and the stock, that a live action holds."""

from memory.business.actions import Action
from memory.business.catalogue import take_stock
from memory.business.ledger import Ledger
from memory.db.database import Connection


def claim_units(conn: Connection, action: Action, ledger: Ledger) -> bool:
    """False if there are too few. The caller must then roll back."""
    if not action.holds_units:
        return True
    for item in action.items:
        claimed = conn.execute(
            """INSERT INTO claimed_units (order_id, line, unit, action_id)
               SELECT %(order_id)s, %(line)s, unit, %(action_id)s FROM generate_series(1, %(bought)s::integer) unit
               WHERE unit NOT IN (SELECT unit FROM claimed_units WHERE order_id = %(order_id)s AND line = %(line)s)
               LIMIT %(wanted)s""",
            {
                "order_id": action.order_id,
                "line": item.line,
                "action_id": action.id,
                "bought": ledger.lines[item.line].quantity,
                "wanted": item.quantity,
            },
        )
        if claimed.rowcount != item.quantity:
            return False
    return all(take_stock(conn, sku, quantity) for sku, quantity in _replacements(action))


def free_units(conn: Connection, action: Action) -> None:
    conn.execute("DELETE FROM claimed_units WHERE action_id = %s", [action.id])


def release_units(conn: Connection, action: Action) -> None:
    """Frees the units of an action that is undone, and puts its replacements back in stock."""
    free_units(conn, action)
    for sku, quantity in _replacements(action):
        take_stock(conn, sku, -quantity)


def _replacements(action: Action) -> list[tuple[str, int]]:
    """Sorted, so that two exchanges lock their products in the same order."""
    return sorted((item.new_sku, item.quantity) for item in action.items if item.new_sku)
