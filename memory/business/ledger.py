"""An order with what has been agreed on it: which units are free, and how much can still go back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property

from memory.business.actions import Action, ActionItem
from memory.business.catalogue import Variants, product_of
from memory.business.money import ZERO, payable
from memory.business.policy import LineRules, Policy
from memory.business.records import Item, Order, Product
from memory.clock import Clock


@dataclass(frozen=True)
class Ledger:
    order: Order
    # The order's actions. Only the live and the rejected ones count, so any others may be among them.
    actions: list[Action]
    variants: Variants
    policy: Policy
    clock: Clock

    @cached_property
    def live_actions(self) -> list[Action]:
        return [action for action in self.actions if action.is_live]

    @property
    def has_rejection(self) -> bool:
        return any(action.status == "rejected" for action in self.actions)

    @cached_property
    def lines(self) -> dict[str, Item]:
        return {line.key: line for line in self.order.lines}

    @cached_property
    def claimed_units(self) -> Counter[str]:
        return count_units(item for action in self.live_actions if action.holds_units for item in action.items)

    @cached_property
    def free_units(self) -> dict[str, int]:
        return {key: max(0, line.quantity - self.claimed_units[key]) for key, line in self.lines.items()}

    def units_in_hand(self, key: str) -> int:
        """The free units of a line that the shop has sent."""
        return max(0, self.free_units[key] - self.lines[key].unshipped)

    def refunds_everything_with(self, items: list[ActionItem]) -> bool:
        earlier = (item for action in self.live_actions if action.kind == "refund" for item in action.items)
        refunded = count_units([*earlier, *items])
        return all(refunded[key] >= line.quantity for key, line in self.lines.items())

    @property
    def refunded_elsewhere(self) -> Decimal:
        """What the shop says has gone back, less the part that only echoes our own actions."""
        handed_over = _going_back(action for action in self.live_actions if action.status != "needs_approval")
        return self.order.refunded - min(self.order.bookkeeping.echoed, handed_over)

    @property
    def paid_back(self) -> Decimal:
        """All that has gone back or has been promised, and that the order's `paid` does not already leave out."""
        absorbed = self.changes if self._paid_is_net_of_changes else []
        return self.refunded_elsewhere + _going_back(self.live_actions) - _going_back(absorbed)

    @property
    def goods_paid(self) -> Decimal:
        return max(self.order.total_paid - self.order.shipping_fee, ZERO)

    @property
    def still_refundable(self) -> Decimal:
        return max(self.goods_paid - self.paid_back, ZERO)

    @property
    def has_unclear_difference(self) -> bool:
        """Whether items were changed for ones of another price, and the rows do not show what was paid after that."""
        if self.order.status == "unpaid":
            return False
        if self.order.paid is None:
            return any(item.difference for action in self.changes for item in action.items)
        dearer = [action for action in self.changes if action.amount < 0]
        is_shown = self._paid_shows(dearer) or self._paid_is_net_of_changes
        return self.paid_before_changes is not None and not is_shown

    @property
    def goods_worth(self) -> Decimal:
        """What the present lines cost the customer, with the differences of changed items counted as settled."""
        before = self.paid_before_changes
        if before is None:
            return self.goods_paid
        return max(before - self.order.shipping_fee - sum(action.amount for action in self.changes), ZERO)

    def share(self, items: Iterable[ActionItem]) -> Decimal:
        """What was paid for these units, after their own discounts and their part of the order's."""
        net = sum(self.lines[item.line].net_of(item.quantity) for item in items)
        return payable(self.goods_worth * net / self.order.net_price, self.order.currency) if net else ZERO

    @property
    def days_since_delivery(self) -> int | None:
        if self.order.status != "delivered" or self.order.delivered_at is None:
            return None
        return (self.clock.today() - self.clock.day_of(self.order.delivered_at)).days

    @property
    def is_stalled(self) -> bool:
        """Whether the parcel has shipped, and has then stood still for longer than the policy expects."""
        event = self.order.latest_event
        since = event.at if event else self.order.placed_at
        if self.order.status != "shipped" or since is None:
            return False
        return self.clock.now() - since > timedelta(hours=self.policy.parcels.stalled_hours)

    def bought(self, key: str) -> Product | None:
        """The variant that was bought, if the catalogue has it and the line says which."""
        candidates = self._candidates(key)
        return candidates[0] if len(candidates) == 1 and self._fits(key, candidates[0]) else None

    def rules(self, key: str) -> LineRules:
        """The rules for a line. Where it could be several variants, the kindest; `has_unclear_rules` then holds."""
        return max(self._possible_rules(key), key=lambda rules: (rules.returnable, rules.refund_days))

    def has_unclear_rules(self, key: str) -> bool:
        return len(set(self._possible_rules(key))) > 1

    def _possible_rules(self, key: str) -> list[LineRules]:
        line = self.lines[key]
        return [self.policy.rules_for(line, product) for product in self._candidates(key)] or [
            self.policy.rules_for(line, None)
        ]

    def _candidates(self, key: str) -> list[Product]:
        variants = self.variants.get(key, [])
        if product := product_of(self.lines[key], variants):
            return [product]
        return [variant for variant in variants if self._fits(key, variant)] or variants

    def _fits(self, key: str, variant: Product) -> bool:
        """Values are compared, because an order's sheet and the catalogue often name an option differently."""
        line = self.lines[key]
        return variant.sku == line.sku or line.option_values <= {value.casefold() for value in variant.options.values()}

    @cached_property
    def changes(self) -> list[Action]:
        """The changes of items that the order's lines already show."""
        return [action for action in self.live_actions if action.kind == "change_items" and action.status == "done"]

    @property
    def paid_before_changes(self) -> Decimal | None:
        return self.order.bookkeeping.paid_before_changes if self.changes else None

    @property
    def _paid_is_net_of_changes(self) -> bool:
        # Differences that cancel out leave `paid` as it was, which shows nothing.
        return self._paid_shows(self.changes) and self.order.total_paid != self.paid_before_changes

    def _paid_shows(self, changes: list[Action]) -> bool:
        """Whether the shop has moved the order's `paid` by just the differences of these changes."""
        before = self.paid_before_changes
        return before is not None and self.order.total_paid == before - sum(action.amount for action in changes)


def count_units(items: Iterable[ActionItem]) -> Counter[str]:
    units: Counter[str] = Counter()
    for item in items:
        units[item.line] += item.quantity
    return units


def _going_back(actions: Iterable[Action]) -> Decimal:
    return sum((max(action.amount, ZERO) for action in actions), ZERO)
