"""The currency of records that name none."""

from collections.abc import Iterable, Iterator

from changke.importers.rows import Model, Reading
from memory.db.database import Connection

_DEFAULT = "CNY"
_SAMPLE = 1000


def shop_currencies(conn: Connection) -> list[str]:
    """The currencies of the shop's orders or, before it has any, of its products. The usual one is first."""
    for source in ("orders", "products WHERE NOT record ? 'currency_assumed'"):
        rows = conn.execute(
            f"""SELECT currency FROM (SELECT record ->> 'currency' AS currency FROM {source} LIMIT %s) AS sample
                GROUP BY currency ORDER BY currency = %s DESC, count(*) DESC, currency""",
            [_SAMPLE, _DEFAULT],
        )
        if currencies := [row["currency"] for row in rows]:
            return currencies
    return []


def in_shop_currency(records: Iterable[Model], reading: Reading) -> Iterator[Model]:
    """The records, with the shop's currency as their default. It is not said, so it replaces none that is stored."""
    usual, *others = reading.currencies or [_DEFAULT]
    for record in records:
        if "currency" in record.model_fields_set or not hasattr(record, "currency"):
            yield record
            continue
        if others and record.model_fields_set & {"price", "paid", "items"}:
            reading.warn(f"the shop uses several currencies and the file names none, so {usual} was taken")
        defaults = {"currency": usual, "currency_assumed": not reading.currencies}
        yield record.model_construct(record.model_fields_set, **dict(record) | defaults)


def adopt_shop_currency(conn: Connection) -> None:
    """Give the shop's currency to the products that were imported before it could be known."""
    for currency in shop_currencies(conn)[:1]:
        conn.execute(
            """UPDATE products SET record = (record - 'currency_assumed') || jsonb_build_object('currency', %s::text)
               WHERE record ? 'currency_assumed'""",
            [currency],
        )
