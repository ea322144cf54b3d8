"""Whatever is asked for, decided or imported, and in whatever order, the money rules hold."""

from collections import Counter
from contextlib import suppress
from decimal import Decimal

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from memory.business.actions import Action, list_actions
from memory.business.cases import return_of
from memory.business.settlement import TermsChanged
from memory.errors import Conflict
from tests.support.shop import PRODUCTS
from tests.support.till import line

SHIRTS = ["SHIRT-M", "SHIRT-L", "SHIRT-XL"]
anyone = st.integers(0, 99)
lines = st.builds(
    line,
    st.sampled_from([*SHIRTS, "PEN-1"]),
    st.integers(1, 3),
    price=st.sampled_from([120, 135, 200]),
    discount=st.sampled_from([0, 7, 100]),
)


def test_no_unit_is_settled_twice_and_no_more_than_was_paid_goes_back_without_staff(till):
    till.stock(*(PRODUCTS[sku].model_copy(update={"stock": None}) for sku in SHIRTS))
    seen = Counter()

    class OneOrder(RuleBasedStateMachine):
        @initialize(
            items=st.lists(lines, min_size=1, max_size=3),
            percent=st.sampled_from([100, 85, 10]),
            status=st.sampled_from(["paid", "delivered"]),
        )
        def buy(self, items, percent, status):
            self.paid = Decimal(
                sum(item["price"] * item["quantity"] - item["discount"] for item in items) * percent // 100
            )
            self.items, self.user_id = items, f"random-{seen['orders']}"
            self.order = till.sell(*items, status=status, paid=self.paid, user_id=self.user_id)
            # What the shop knows: the files that it has exported, and the money that has really left it.
            self.status, self.files, self.elsewhere, self.gone_out = status, [], 0, 0
            self.proposals, self.agreed, self.approved = [], set(), set()
            self.export(shows_changes=False)
            seen["orders"] += 1

        @property
        def actions(self):
            return [action for action in till.read(list_actions, self.user_id) if action.was_agreed]

        @rule(which=anyone, units=st.integers(1, 2), new=st.sampled_from([None, *SHIRTS]), at_once=anyone, lost=anyone)
        def ask(self, which, units, new, at_once, lost):
            pick = (pick_of(list(till.units(self.order)), which), units, new)
            if self.status == "paid":
                proposal = till.propose("change_items", self.order, pick) if new else None
            else:
                proposal = till.propose(
                    "exchange" if new else "refund", self.order, pick, never_came=not new and lost > 60
                )
            self.take(proposal, at_once < 80)

        @rule(which=anyone, lost=st.booleans())
        def want_money_back(self, which, lost):
            if self.status == "paid":
                self.take(till.propose("cancel_order", self.order), which > 60)
            else:
                key = pick_of(list(till.units(self.order)), which)
                self.take(till.propose("refund", self.order, key, never_came=lost), at_once=True)

        def take(self, proposal, at_once):
            if isinstance(proposal, Action):
                self.proposals.append(proposal)
                if at_once:
                    self.agree(-1)

        @precondition(lambda self: self.proposals)
        @rule(which=anyone)
        def agree(self, which):
            proposal, unreviewed = pick_of(self.proposals, which), self.promised_without_staff()
            with suppress(TermsChanged):
                self.agreed.add(proposal.id)
                seen[till.agree(proposal).kind, proposal.never_came] += 1
            if self.promised_without_staff() > unreviewed:
                promised = sum(max(action.amount, 0) for action in self.actions if action.status == "done")
                assert promised + self.elsewhere <= self.paid

        def promised_without_staff(self):
            done = (action for action in self.actions if action.status == "done" and action.id not in self.approved)
            return sum(max(action.amount, 0) for action in done)

        @rule(yes=st.booleans())
        def staff_work(self, yes):
            for action in self.actions:
                case = till.read(return_of, action.id)
                if action.status == "needs_approval":
                    self.approved.add(action.id)
                    with suppress(Conflict):
                        (till.approve if yes else till.settlement.reject)(action)
                elif case and case.is_open and yes:
                    till.settle_return(action)
                    self.gone_out += max(action.amount, 0)
                    self.export(shows_changes=False)
                elif case and case.is_open:
                    till.settlement.withdraw(action)

        @rule(which=anyone)
        def shop_refunds_for_another_reason(self, which):
            amount = pick_of([action.amount for action in self.actions if action.amount > 0] or [Decimal(20)], which)
            if self.elsewhere + self.gone_out + amount <= self.paid:
                self.elsewhere += amount
                self.export(shows_changes=False)

        @rule(shows_changes=st.booleans())
        def deliver(self, shows_changes):
            self.status = "delivered"
            self.export(shows_changes)

        def export(self, shows_changes):
            items = till.order(self.order).items if shows_changes else self.items
            delivered_at = till.clock.now() if self.status == "delivered" else None
            fields = {"paid": self.paid, "refunded": self.elsewhere + self.gone_out, "delivered_at": delivered_at}
            self.files.append((self.status, items, fields))
            self.import_again(-1)

        @rule(which=anyone)
        def import_again(self, which):
            status, items, fields = pick_of(self.files, which)
            till.export(self.order, status, *items, **fields)

        @invariant()
        def each_unit_is_settled_once_and_after_its_yes(self):
            actions, units = self.actions, Counter()
            assert {action.id for action in actions} <= self.agreed
            for item in self.items:
                units[item["sku"]] += item["quantity"]
            returned = Counter()
            for action in actions:
                for item in action.items if action.is_live else []:
                    if action.kind != "change_items":
                        returned[item.line] += item.quantity
                    elif action.status == "done":
                        units.update({item.line: -item.quantity})
                        units.update({item.new_sku: item.quantity})
            assert +units == Counter(till.units(self.order))
            assert returned <= units
            assert all(
                action.id in self.approved for action in actions if action.never_came and action.status == "done"
            )

    options = settings(
        max_examples=30,
        stateful_step_count=14,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(7)(OneOrder), settings=options)
    kinds = [("refund", True), *((kind, False) for kind in ("refund", "exchange", "change_items", "cancel_order"))]
    assert all(seen[kind] for kind in kinds), seen


def pick_of(things, which):
    return things[which % len(things)]
