"""The shop's policy: the built-in one, with the shop's TOML file laid over it."""

import tomllib
from datetime import datetime, time, timedelta
from decimal import Decimal
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from memory.business.money import Money
from memory.business.records import Item, Product
from memory.errors import BadSetting
from memory.text.normalize import Language

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
# What a back end gets only once the policy says that it takes it. "recipient" covers the phone too.
Extra = Literal["change_items", "recipient"]
Days = Annotated[int, Field(ge=0, le=3650, strict=True)]
Hours = Annotated[int, Field(ge=1, le=87600, strict=True)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Currency = Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z]{3}$")]


def _opening_hours(span: object) -> tuple[time, time]:
    try:
        opens, closes = (time.fromisoformat(end.strip().zfill(5).replace("24:", "00:")) for end in str(span).split("-"))
    except ValueError:
        raise ValueError('write opening hours as "09:00-21:00"') from None
    return opens, closes


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ShopRules(Section):
    name: str
    language: Language


class RefundRules(Section):
    days: Days
    faulty_days: Days
    staff_approve_faults: bool
    limit: Money
    limits: dict[Currency, Money]

    def limit_in(self, currency: str) -> Decimal:
        return self.limits.get(currency, self.limit)


class ExchangeRules(Section):
    days: Days


class ApprovalRules(Section):
    everything: bool


class ReturnRules(Section):
    address: str
    days_to_send: Days
    days_to_settle: Days
    waive_up_to: dict[Currency, Money]
    waive_spoiled: bool
    photo_for_faults: bool


class BackEndRules(Section):
    takes: list[Extra]


class ParcelRules(Section):
    dispatch_hours: Hours
    stalled_hours: Hours
    due_hours: Hours


class StaffRules(Section):
    hours: list[Annotated[tuple[time, time], BeforeValidator(_opening_hours)]]
    days: list[Annotated[Weekday, BeforeValidator(lambda day: str(day).lower()[:3])]] = Field(min_length=1)
    hold_minutes: int = Field(ge=1, le=1440)

    def next_opening(self, now: datetime) -> datetime | None:
        """None while staff are at work. `now` is in the shop's zone."""
        openings = []
        for ahead in range(-1, 8):
            day = now.date() + timedelta(days=ahead)
            if get_args(Weekday)[day.weekday()] not in self.days:
                continue
            for opens, closes in self.hours or [(time.min, time.min)]:
                start = datetime.combine(day, opens, now.tzinfo)
                end = datetime.combine(day + timedelta(days=closes <= opens), closes, now.tzinfo)
                if start <= now < end:
                    return None
                openings.append(start)
        return min(start for start in openings if start > now)


class ProductRules(Section):
    """An exception for the products whose sku, product id or title is listed."""

    match: list[Word] = Field(min_length=1)
    refund_days: Days | None = None
    faulty_days: Days | None = None
    exchange_days: Days | None = None
    returnable: bool | None = None
    waive_return: bool = False


class Named(Section):
    name: dict[Language, Word] = Field(min_length=1)

    def name_in(self, language: Language) -> str:
        return self.name.get(language) or next(iter(self.name.values()))


class Detail(Named):
    key: Word
    remember: bool = False
    after: list[Word] = []


class RequestKind(Named):
    enabled: bool = True
    # None for a built-in kind that is recognised from examples.
    words: list[Word] | None = None
    needs_order: bool = True
    due_hours: Hours = 72
    details: list[Detail] = []

    @property
    def is_on(self) -> bool:
        return self.enabled and self.words != []


class LineRules(Section):
    refund_days: int
    faulty_days: int
    exchange_days: int
    returnable: bool
    waive_return: bool


class Policy(Section):
    shop: ShopRules
    refund: RefundRules
    exchange: ExchangeRules
    approval: ApprovalRules
    returns: ReturnRules
    parcels: ParcelRules
    staff: StaffRules
    backend: BackEndRules
    requests: dict[str, RequestKind]
    products: list[ProductRules] = []
    # Checked against the reply catalogue, which knows the keys.
    replies: dict[Language, dict[str, Any]] = {}

    def rules_for(self, line: Item, product: Product | None) -> LineRules:
        names = {line.sku, line.title, *((product.sku, product.product_id, product.title) if product else ())}
        rules = {
            "refund_days": self.refund.days,
            "faulty_days": self.refund.faulty_days,
            "exchange_days": self.exchange.days,
            "returnable": product is None or product.returnable,
            "waive_return": False,
        }
        for exception in self.products:
            if names.intersection(exception.match):
                rules |= exception.model_dump(exclude={"match"}, exclude_unset=True)
        return LineRules.model_validate(rules)


def load_policy(path: Path | None = None) -> Policy:
    tables = tomllib.loads(files(__package__).joinpath("default_policy.toml").read_text("utf-8"))
    try:
        own = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        policy = Policy.model_validate(_laid_over(tables, own))
    except UnicodeDecodeError:
        raise BadSetting(f"policy {path}: a TOML file must be saved as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise BadSetting(f"policy {path}: {error}") from None
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise BadSetting(f"policy {path}: {'; '.join(faults)}") from None
    for name, kind in policy.requests.items():
        if kind.enabled and kind.words is None and name not in tables["requests"]:
            raise BadSetting(f"policy {path}: requests.{name}.words: give the words by which to recognise it")
    return policy


def _laid_over(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _laid_over(base[key], value) if both_tables else value
    return merged
