"""Whatever is asked for, decided or imported, and in whatever order, the money rules hold.

Steps are drawn evenly from seeded generators. Hypothesis favours short and plain runs, which seldom reach a miscount.
"""

from collections import Counter
from contextlib import suppress
from decimal import Decimal
from random import Random

from memory.business.actions import Action, lapse_proposal, list_actions
from memory.business.cases import return_of
from memory.business.ledger import count_units
from memory.business.settlement import TermsChanged
from memory.errors import Conflict
from tests.support.shop import PRODUCTS
from tests.support.till import line

SHIRTS = ["SHIRT-M", "SHIRT-L", "SHIRT-XL"]
STATUSES = ["paid", "paid", "shipped", "delivered", "delivered"]
ORDERS, STEPS = 50, 10


class LifeOfAnOrder:
    def __init__(self, till, seed):
        self.till, self.random, self.user_id = till, Random(seed), f"random-{seed}"
        pick = self.random.choice
        self.items = [
            line(sku, pick([1, 2]), price=pick([135, 200]), discount=pick([0, 0, 7, 100]))
            for sku in ("SHIRT-XL", pick([*SHIRTS, "PEN-1"]))
        ]
        listed = sum(item["price"] * item["quantity"] - item["discount"] for item in self.items)
        self.paid, self.status = Decimal(listed * pick([100, 85, 10]) // 100), pick(STATUSES)
        # Long enough ago for a parcel on its way to count as stalled.
        self.order = till.sell(*self.items, status=self.status, days_ago=5, paid=self.paid, user_id=self.user_id)
        # What the shop knows: the files that it has exported, and the money that has really left it.
        self.files, self.elsewhere, self.gone_out = [], 0, 0
        self.proposals, self.agreed, self.declined, self.reviewed = [], set(), set(), set()
        self.export()

    def live(self):
        steps = {self.ask: 5, self.agree: 2, self.staff_work: 2, self.refund_elsewhere: 1}
        steps |= {self.deliver: 1, self.import_again: 2}
        for step in self.random.choices(list(steps), list(steps.values()), k=STEPS):
            step()
            self.check_units()
        self.ask_for_the_rest()
        return self.actions()

    def actions(self):
        return [action for action in self.till.read(list_actions, self.user_id) if action.was_agreed]

    def ask(self):
        pick = self.random.choice
        key, units = pick(list(self.till.units(self.order))), pick([1, 1, 2])
        if self.status == "paid" or pick([True, False, False]):
            kind = "change_items" if self.status == "paid" else "exchange"
            proposal = self.till.propose(kind, self.order, (key, units, pick(SHIRTS)))
        else:
            proposal = self.till.propose("refund", self.order, (key, units), never_came=self.random.random() < 0.4)
        if isinstance(proposal, Action):
            self.proposals.append(proposal)
            if (answer := self.random.random()) < 0.7:
                self.say_yes(proposal)
            elif answer < 0.8:
                self.till.read(lapse_proposal, proposal.session_id, self.till.clock.now(), "declined")
                self.declined.add(proposal.id)
                self.agree()

    def agree(self):
        """A yes that comes late, after a no, or for the second time."""
        if self.proposals:
            self.say_yes(self.random.choice(self.proposals))

    def ask_for_the_rest(self):
        """This is when a miscount would be paid out."""
        held = (item for action in self.actions() if action.is_live and action.holds_units for item in action.items)
        left = Counter(self.till.units(self.order)) - count_units(held)
        request = ["cancel_order", self.order] if self.status == "paid" else ["refund", self.order, *left.items()]
        if isinstance(proposal := self.till.propose(*request), Action):
            self.say_yes(proposal)
        self.check_units()

    def say_yes(self, proposal):
        is_first = proposal.id not in self.agreed
        with suppress(TermsChanged):
            action = self.till.agree(proposal)
            self.agreed.add(action.id)
            if is_first and action.status == "done" and action.amount > 0:
                promised = sum(max(other.amount, 0) for other in self.actions() if other.status == "done")
                assert promised + self.elsewhere <= self.paid, self.user_id

    def staff_work(self):
        for action in self.actions():
            case, is_willing = self.till.read(return_of, action.id), self.random.random() < 0.8
            if action.status == "needs_approval":
                self.reviewed.add(action.id)
                with suppress(Conflict):
                    (self.till.approve if is_willing else self.till.settlement.reject)(action)
            elif case and case.is_open and is_willing:
                self.till.settle_return(action)
                self.gone_out += max(action.amount, 0)
                self.export()
            elif case and case.is_open:
                self.till.settlement.withdraw(action)

    def refund_elsewhere(self):
        """The shop refunds for a reason of its own, and by chance the sum is that of one of ours."""
        amount = self.random.choice([action.amount for action in self.actions() if action.amount > 0] or [5])
        if self.elsewhere + self.gone_out + amount <= self.paid:
            self.elsewhere += amount
            self.export()

    def deliver(self):
        self.status = "delivered"
        self.export()

    def export(self):
        items = self.random.choice([self.items, self.till.order(self.order).items])
        delivered_at = self.till.clock.now() if self.status == "delivered" else None
        fields = {"paid": self.paid, "refunded": self.elsewhere + self.gone_out, "delivered_at": delivered_at}
        self.files.append((self.status, items, fields))
        self.till.export(self.order, self.status, *items, **fields)

    def import_again(self):
        status, items, fields = self.random.choice(self.files)
        self.till.export(self.order, status, *items, **fields)

    def check_units(self):
        units, returned = Counter(), Counter()
        for item in self.items:
            units[item["sku"]] += item["quantity"]
        for action in self.actions():
            assert action.id in self.agreed - self.declined, self.user_id
            assert action.id in self.reviewed or not (action.never_came and action.status == "done")
            for item in action.items if action.is_live else []:
                if action.kind != "change_items":
                    returned[item.line] += item.quantity
                elif action.status == "done":
                    units[item.line] -= item.quantity
                    units[item.new_sku] += item.quantity
        assert units == Counter(self.till.units(self.order)), self.user_id
        assert returned <= units, self.user_id


def test_no_unit_is_settled_twice_and_no_more_than_was_paid_goes_back_without_staff(till):
    till.stock(*(PRODUCTS[sku].model_copy(update={"stock": None}) for sku in SHIRTS))
    actions = [action for seed in range(ORDERS) for action in LifeOfAnOrder(till, seed).live()]
    done = {"never_came" if action.never_came else action.kind for action in actions if action.status == "done"}
    assert done == {"refund", "never_came", "exchange", "change_items", "cancel_order"}
