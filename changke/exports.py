"""Agreed actions, cases and what is due to be paid, as spreadsheets for a shop that pays refunds by hand."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Literal

from memory.business.actions import Action, ActionItem
from memory.business.cases import Case
from memory.business.payouts import due_payouts
from memory.clock import Clock
from memory.db.database import Connection

Subject = Literal["actions", "cases", "payouts"]
Format = Literal["csv", "xlsx"]
Cell = str | Decimal | datetime | None

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

_ACTION_HEADERS = (
    *("id", "kind", "status", "order_id", "user_id", "amount", "currency", "items", "address", "reason"),
    *("return_stage", "return_tracking_number", "created_at", "updated_at"),
    *("recipient", "phone", "details", "outcome", "paid_at", "staff_note"),
)
_CASE_HEADERS = (
    *("id", "kind", "stage", "order_id", "user_id", "action_id", "subject", "note", "details", "tracking_number"),
    *("due_at", "overdue", "created_at", "updated_at", "staff_note"),
)
_PAYOUT_HEADERS = ("action_id", "kind", "order_id", "user_id", "amount", "currency", "created_at", "unrecorded")
# A return that reaches the warehouse is what makes its refund payable, so it counts as a change to the action.
_ACTIONS = """
    SELECT actions.*, cases.stage AS return_stage, cases.tracking_number AS return_tracking_number,
           greatest(actions.updated_at, cases.updated_at) AS changed_at
    FROM actions LEFT JOIN cases ON cases.action_id = actions.id
    WHERE actions.status NOT IN ('proposed', 'declined', 'lapsed')
      AND greatest(actions.updated_at, cases.updated_at) >= coalesce(%s::timestamptz, '-infinity')
    ORDER BY actions.position
"""
_CASES = "SELECT * FROM cases WHERE updated_at >= coalesce(%s::timestamptz, '-infinity') ORDER BY position"

_STARTS_A_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# Digits that a spreadsheet would round, shorten to 1.2E+11, or strip of leading zeros.
_FRAGILE_DIGITS = re.compile(r"[0-9]{12,200}|0[0-9]{1,200}|[0-9]{1,100}[eE][0-9]{1,100}")


@dataclass(frozen=True)
class Export:
    content: bytes
    media_type: str
    rows: int


def export(
    conn: Connection,
    clock: Clock,
    subject: Subject,
    file_format: Format,
    since: date | None = None,
    *,
    has_back_end: bool = False,
) -> Export:
    """What has changed on or after the day `since`, oldest first; payouts are always all that is due.

    Times are the shop's.
    """
    start = datetime.combine(since, time.min, clock.zone) if since else None
    headers, found = {
        "actions": (_ACTION_HEADERS, _actions(conn, start)),
        "cases": (_CASE_HEADERS, _cases(conn, start, clock.now())),
        "payouts": (_PAYOUT_HEADERS, _payouts(conn, has_back_end)),
    }[subject]
    rows = [[_local(row[header], clock) for header in headers] for row in found]
    write = _as_csv if file_format == "csv" else _as_xlsx
    return Export(write([list(headers), *rows]), MEDIA_TYPES[file_format], len(rows))


def _actions(conn: Connection, start: datetime | None) -> Iterator[dict[str, Cell]]:
    for row in conn.execute(_ACTIONS, [start]):
        items = "; ".join(map(_describe, Action.model_validate(row).items))
        yield row | {"items": items, "details": _listed(row["details"]), "updated_at": row["changed_at"]}


def _cases(conn: Connection, start: datetime | None, now: datetime) -> Iterator[dict[str, Cell]]:
    for row in conn.execute(_CASES, [start]):
        case = Case.model_validate(row)
        yield row | {"details": _listed(case.details), "overdue": "yes" if case.is_overdue(now) else "no"}


def _listed(details: Mapping[str, object]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in details.items())


def _payouts(conn: Connection, has_back_end: bool) -> Iterator[dict[str, Cell]]:
    for payout in due_payouts(conn, has_back_end, None):
        yield dict(payout) | {"unrecorded": "yes" if payout.unrecorded else "no"}


def _describe(item: ActionItem) -> str:
    def variant(options: dict[str, str] | None, sku: str | None) -> list[str]:
        return [*(options or {}).values(), *([f"[{sku}]"] if sku else [])]

    new = variant(item.new_options, item.new_sku)
    return " ".join([item.title, *variant(item.options, item.sku), f"× {item.quantity}", *(["→", *new] if new else [])])


def _local(cell: Cell, clock: Clock) -> Cell:
    return cell.astimezone(clock.zone).replace(tzinfo=None, microsecond=0) if isinstance(cell, datetime) else cell


def _as_csv(rows: list[list[Cell]]) -> bytes:
    text = io.StringIO()
    # With every cell in quotes, a spreadsheet that splits at semicolons finds no formula inside a customer's words.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_guarded(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles Chinese.


def _guarded(cell: Cell) -> Cell:
    """CSV has no cell types. Behind an apostrophe, a spreadsheet takes anything as text."""
    needs_guard = isinstance(cell, str) and (_STARTS_A_FORMULA.match(cell) or _FRAGILE_DIGITS.fullmatch(cell))
    return f"'{cell}" if needs_guard else cell


def _as_xlsx(rows: list[list[Cell]]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        text, money, moment = (book.add_format({"num_format": form}) for form in ("@", "0.00", "yyyy-mm-dd hh:mm:ss"))
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if isinstance(cell, datetime):
                    sheet.write_datetime(row, column, cell, moment)
                elif isinstance(cell, Decimal):
                    sheet.write_number(row, column, cell, money)
                elif cell:
                    sheet.write_string(row, column, cell, text)
        sheet.set_column(0, len(rows[0]) - 1, 22)
        sheet.freeze_panes(1, 0)
    return content.getvalue()
