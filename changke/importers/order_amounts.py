"""What an order cost, from the amounts in its rows. Where they can be read in two ways, that is noted."""

import re
from decimal import Decimal

from changke.importers.report import BadValue
from changke.importers.rows import Row
from changke.importers.vocabulary import means
from memory.business.money import ZERO, to_cents
from memory.text.normalize import fold

# No tax adds more than this to a price.
_MOST_TAXED = Decimal("1.3")
_RATE = re.compile(r"-?(\d+(?:\.\d+)?) ?(%|折)(?: off)?")
_NOTHING = re.compile(r"\D{0,4}0+(?:[.,]0+)?\D{0,4}")


class Amounts:
    """The money of one order. The lists have an entry for each of its rows."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.is_unclear = False
        self.field = "paid" if any(row.text("paid") for row in rows) else "total"
        self.has_sub_orders = len({row.text("line_id") for row in rows} - {""}) == len(rows) > 1
        self._listed = [list_price(row) for row in rows]
        self._stated = [self._stated_on(row) for row in rows]
        self._total_is_stated = any(amount is not None for amount in self._stated)
        self._tax = self.of("tax") or ZERO
        self.goods_total = self.of("goods_total", per_row=self.has_sub_orders)
        self.shipping_fee = self.of("shipping_fee")
        self._line_discounts, self._order_discount = self._discounts()
        self._net = [self._net_price(at) for at in range(len(rows))]
        self.pays_by_row = self._pays_by_row()
        if self.pays_by_row and self.has_sub_orders:
            self.shipping_fee = self.of("shipping_fee", per_row=True)
        self.paid = self._stated_total() if self._total_is_stated else self._derived_total()

    def of(self, field: str, *, per_row: bool = False) -> Decimal | None:
        """The order's amount in a column, whether it is given once, repeated, or spread over the rows."""
        return combined([row.money(field) for row in self.rows], per_row=per_row) if self.rows[0].has(field) else None

    def line_amount(self, at: int) -> Decimal | None:
        """What a row's units cost together, where the sheet says so."""
        row = self.rows[at]
        is_sub_order = self.has_sub_orders or (len(self.rows) == 1 and row.text("line_id"))
        if row.text("line_total"):
            return self._net[at]
        if any(self._stated) and (self.pays_by_row or (is_sub_order and len(self.rows) == 1)):
            postage = row.money("shipping_fee") if is_sub_order else None
            return max(ZERO, (self._stated[at] or ZERO) - (postage or ZERO))
        if self._line_discounts[at]:
            return self._net[at]
        return row.money("goods_total") if len({other.text("goods_total") for other in self.rows} - {""}) > 1 else None

    @property
    def gross(self) -> Decimal:
        """The most that the order can have cost: its goods, postage and tax, with no discount."""
        return (max(sum(self._listed), sum(self._net)) or self.goods_total or ZERO) + self._postage + self._tax

    @property
    def _postage(self) -> Decimal:
        return self.shipping_fee or ZERO

    @property
    def _goods(self) -> Decimal:
        return sum(self._net, ZERO) or (ZERO if any(self._listed) else self.goods_total or ZERO)

    @property
    def _has_unread_amounts(self) -> bool:
        """Whether a column that is not read, such as a second discount, may change the total."""
        return any(not _NOTHING.fullmatch(text) for row in self.rows for text in row.spare().values())

    def _is_about_the_order(self, field: str) -> bool:
        return means(self.rows[0].header(field) or "", "whole_order")

    def _stated_on(self, row: Row) -> Decimal | None:
        amount = row.money(self.field)
        # A sub-order that has been refunded may show that nothing is paid any longer.
        return row.refund() or amount if amount == 0 and self.has_sub_orders else amount

    def _net_price(self, at: int) -> Decimal:
        stated, listed = self.rows[at].money("line_total"), self._listed[at]
        return listed - self._line_discounts[at] if stated in (None, listed) else stated or ZERO

    def _discounts(self) -> tuple[list[Decimal], Decimal]:
        """What comes off each row, and what comes off the order as a whole."""
        rows, none = self.rows, [ZERO] * len(self.rows)
        if not rows[0].has("discount") and not rows[0].has("line_discount"):
            return none, ZERO
        own = [self._discount(at, "line_discount") for at in range(len(rows))]
        either = [self._discount(at, "discount") for at in range(len(rows))]
        is_by_row = not any(own) and any(either) and self._discounts_by_row(either)
        own, shared = (either, ZERO) if is_by_row else (own, combined([d for d in either if d]) or ZERO)
        if any(discount > listed for discount, listed in zip(own, self._listed, strict=True)):
            self.is_unclear |= not self._total_is_stated
            return none, shared + sum(own)
        # A total that the prices alone make up shows that they are already net.
        return (none, ZERO) if combined(self._stated) == sum(self._listed) + self._postage else (own, shared)

    def _discount(self, at: int, field: str) -> Decimal:
        row = self.rows[at]
        if not (text := row.text(field)):
            return ZERO
        header = row.header(field) or ""
        if rate := _RATE.fullmatch(fold(text) + "%" * ("%" in header and "%" not in text)):
            figure = Decimal(rate[1])
            # 9折 and 85折 name the part that is paid.
            off = figure / 100 if rate[2] == "%" else 1 - figure / (10 if figure <= 10 else 100)
            return to_cents(self._listed[at] * min(max(off, ZERO), Decimal(1)))
        try:
            amount = abs(row.signed_money(field) or ZERO)
        except BadValue:
            amount = None
        may_be_a_rate = amount and text[0].isdigit() and (amount < 1 or (amount <= 10 and means(header, "rate")))
        self.is_unclear |= (amount is None or bool(may_be_a_rate)) and not self._total_is_stated
        return ZERO if amount is None or may_be_a_rate else amount

    def _discounts_by_row(self, discounts: list[Decimal]) -> bool:
        """Whether a column that is only called a discount holds each row's own."""
        rows = self.rows
        if len(rows) == 1:
            return bool(self._listed[0]) and not self._total_is_stated
        if self.has_sub_orders or _RATE.fullmatch(fold(rows[0].text("discount"))):
            return True
        says_it_once = not any(row.text(field) for row in rows[1:] for field in ("discount", "status", "user_id"))
        if says_it_once or self._is_about_the_order("discount"):
            return False
        if len(set(discounts)) > 1 or "%" in (rows[0].header("discount") or ""):
            return True
        self.is_unclear |= not self._total_is_stated
        each = [listed - discounts[0] for listed in self._listed]
        return self._stated == each or self._stated[0] == sum(each) + self._postage

    def _pays_by_row(self) -> bool:
        """Whether each row's amount is its own. Otherwise it is the order's total, given once or repeated."""
        amounts = [amount for amount in self._stated if amount is not None]
        if len(amounts) < 2 or not any(amounts):
            return False
        if len(amounts) < len(self.rows):
            self.is_unclear = True
            return False
        amount, goods, is_whole = amounts[0], sum(self._net), self._is_about_the_order(self.field)
        if len(set(amounts)) > 1 or amounts in (self._net, self._listed):
            self.is_unclear |= is_whole and not self.has_sub_orders and sum(amounts) != goods
            return True
        if self.has_sub_orders:
            return not ZERO < goods <= amount
        if is_whole or not self.rows[0].has("title"):
            return False
        is_too_much_for_a_row = amount >= goods or amount > min(self._net) + self._postage + self._tax
        if goods and (is_too_much_for_a_row or amount == goods - self._order_discount + self._postage):
            return False
        self.is_unclear = True
        return bool(goods)

    def _stated_total(self) -> Decimal:
        paid = (combined(self._stated, per_row=self.pays_by_row) or ZERO) + (self.of("balance_paid") or ZERO)
        if (subtotal := self.of("discounted_goods_total")) is not None:
            if paid - self._postage not in (subtotal, subtotal + self._tax) and paid - subtotal in (0, self._tax):
                self.shipping_fee = ZERO  # A code for free shipping took it off.
        elif self._postage and self._goods and not self.has_sub_orders and not self._has_unread_amounts:
            paid = self._with_postage(paid)
        # So much more than the goods cost means a missing row, or a column that was misread.
        kept = paid - (combined([row.refund() for row in self.rows]) or ZERO) - self._postage - self._tax
        self.is_unclear |= any(self._listed) and kept > max(sum(self._listed), sum(self._net)) * _MOST_TAXED
        return paid

    def _with_postage(self, amount: Decimal) -> Decimal:
        """The order's total, from an amount that may be for the goods alone."""
        goods = self._goods - self._order_discount
        if amount == goods:
            # Either postage stands apart, or a coupon happened to cancel it out.
            self.is_unclear |= not self.pays_by_row
            return amount + self._postage if self.pays_by_row or self.field == "total" else amount
        self.is_unclear |= self.pays_by_row and amount != goods + self._postage
        return amount

    def _derived_total(self) -> Decimal | None:
        """The total of a sheet that gives none, or None where the items and the postage already make it up."""
        goods = self._goods
        if not goods:
            return None
        self.is_unclear |= bool(self._tax) or self._has_unread_amounts or self._order_discount > goods
        subtotal = self.goods_total or goods
        if subtotal == goods and not self._order_discount:
            return None
        # A subtotal that is below the prices has had some discount taken off already, and perhaps not all.
        expected = (sum(self._listed), goods, goods - self._order_discount)
        self.is_unclear |= subtotal not in expected and (subtotal > goods or bool(self._order_discount))
        return max(min(subtotal, goods - self._order_discount), ZERO) + self._postage


def list_price(row: Row) -> Decimal:
    return (row.money("price") or ZERO) * (row.units() or 0)


def combined(amounts: list[Decimal | None], *, per_row: bool = False) -> Decimal | None:
    """The sum of amounts that are each a row's own or that differ. Otherwise, the one that is repeated."""
    if not (given := [amount for amount in amounts if amount is not None]):
        return None
    return sum(given, ZERO) if per_row or len(set(given)) > 1 else given[0]
