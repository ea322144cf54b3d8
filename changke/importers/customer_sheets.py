"""Customers from a sheet's rows, one a row."""

from collections.abc import Iterator
from pathlib import Path

from changke.importers.objects import Customer
from changke.importers.report import BadValue
from changke.importers.rows import Reading, read_rows


def read_customers(path: Path, reading: Reading) -> Iterator[Customer]:
    for row in read_rows(path, "customers", ["user_id"], reading):
        try:
            row.check_width()
            yield row.build(
                Customer,
                user_id=row.personal("user_id"),
                name=row.full_name("name"),
                level=row.text("level"),
                address=row.address(),
                phone=row.personal("phone"),
                email=row.personal("email"),
            )
        except BadValue as fault:
            reading.report.skip(fault)
