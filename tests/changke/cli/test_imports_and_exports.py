import csv
import sys

import pytest

from changke.cli import main
from memory.business.orders import get_order
from tests.support.shop_records import record_action

SHEET = "Slip,Member,Status,Date,Product,Price,Shelf\nS1,lin,paid,03/04/2026,Vase,45.00,B2\nS2,wu,lost,,Vase,45.00,B2\n"


@pytest.fixture
def changke(urls, tmp_path, monkeypatch, capsys):
    """Runs the command in a scratch folder, and gives its exit code, output and errors."""
    monkeypatch.setenv("CHANGKE_DATABASE_URL", urls.service)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slips.csv").write_text(SHEET)
    (tmp_path / "own.toml").write_text('[orders]\norder_id = "Slip"')

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["changke", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_refused_dry_run_shows_the_columns_and_every_problem(changke):
    code, out, err = changke("import orders slips.csv --columns own.toml --dry-run")
    assert code == 1
    assert "Slip -> order_id" in out
    assert "not used: Member, Shelf" in out
    assert 'slips.csv, row 2, column "Date"' in err
    assert 'slips.csv, row 3, column "Status"' in err


def test_an_order_goes_in_and_its_cancellation_comes_out(changke, database, tmp_path):
    flags = "--columns own.toml --user-column Member --date-order dmy --currency eur --skip-bad"
    code, out, _ = changke(f"import orders slips.csv {flags}")
    assert code == 0
    assert "slips.csv: 1 added, 0 updated, 0 unchanged, 1 skipped" in out
    assert "Skipped slips.csv, row 3" in out
    with database.connection() as conn:
        order = get_order(conn, "S1")
        record_action(conn, "S1", "cancel_order", amount="45.00")
    assert (order.user_id, order.currency, order.placed_at.month) == ("lin", "EUR", 4)

    assert changke("export actions pay.csv --since 2026-09-01")[:2] == (0, "Actions written to pay.csv: 1\n")
    [row] = csv.DictReader((tmp_path / "pay.csv").read_text("utf-8-sig").splitlines())
    assert (row["order_id"], row["amount"]) == ("S1", "45.00")


def test_a_document_is_listed_and_removed(changke, tmp_path):
    (tmp_path / "hours.md").write_text("# Hours\n\nNine to five.")
    assert changke("import knowledge hours.md")[0] == 0
    assert changke("import documents")[1] == "hours.md\t1\n"
    assert changke("import remove hours.md")[0] == 0
    assert changke("import documents")[1] == ""
    assert changke("import remove hours.md")[0] == 1


@pytest.mark.parametrize(("file", "cause"), [("pay.pdf", "must end in"), ("nowhere/pay.xlsx", "cannot be written")])
def test_an_export_that_cannot_be_written_says_why(changke, file, cause):
    code, _, err = changke(f"export cases {file}")
    assert code == 1
    assert cause in err
