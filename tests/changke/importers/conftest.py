import pytest
import xlsxwriter

from changke.importers import ImportOptions, import_orders
from memory.business.orders import list_orders
from tests.support.shop_records import CLOCK


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "book.xlsx"

    return workbook


@pytest.fixture
def load(database):
    return lambda *paths, **options: import_orders(database, CLOCK, paths, ImportOptions(**options))


@pytest.fixture
def orders(database):
    def orders():
        with database.connection() as conn:
            return {order.order_id: order for order in list_orders(conn, None, None)}

    return orders
