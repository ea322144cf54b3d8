"""Amounts of money, and the smallest part that each currency has."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from pydantic import AfterValidator, Field

CENT = Decimal("0.01")
ZERO = Decimal("0.00")
# No amount reaches this: it is what the tables can hold.
TOO_MUCH = 10**12

# From ISO 4217. Every other currency has hundredths.
_WITHOUT_FRACTIONS = frozenset(
    {"BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF"}
)
WITH_THOUSANDTHS = frozenset({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"})


def to_cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)


Money = Annotated[Decimal, Field(ge=0, lt=TOO_MUCH), AfterValidator(to_cents)]


def payable(amount: Decimal, currency: str) -> Decimal:
    """The nearest amount that can be paid in the currency."""
    return to_cents(amount.quantize(Decimal(1), ROUND_HALF_UP) if currency.upper() in _WITHOUT_FRACTIONS else amount)


def figure(amount: Decimal, currency: str) -> str:
    """The amount as its currency is written, with no symbol: 12.50 dollars, but 333 yen."""
    return f"{amount:.0f}" if currency.upper() in _WITHOUT_FRACTIONS and amount % 1 == 0 else f"{amount:.2f}"
