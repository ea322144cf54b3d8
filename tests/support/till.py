"""Settlement with no conversation: requests go straight from a proposal to their yes."""

from datetime import timedelta
from itertools import count
from uuid import uuid4

from memory.business.actions import Action, ActionItem, Request, actions_on, get_action, save_proposal
from memory.business.assessment import Refusal, assess, assess_own_task
from memory.business.cases import list_cases, return_of
from memory.business.catalogue import get_products, save_products, variants_of
from memory.business.ledger import Ledger
from memory.business.order_updates import save_orders
from memory.business.orders import get_order
from memory.business.outbox import Outbox
from memory.business.records import Order
from memory.business.tickets import list_tickets
from tests.support.shop import PRODUCTS


def line(sku, quantity=1, **fields):
    product = PRODUCTS[sku].model_dump(include={"sku", "title", "options", "price"})
    return product | {"quantity": quantity} | fields


class Till:
    def __init__(self, settlement):
        self.settlement, self.database, self.clock = settlement, settlement.database, settlement.clock
        self.outbox, self._serials = Outbox(settlement), count(1)

    def stock(self, *products):
        self.read(save_products, products)

    def stock_of(self, sku):
        return self.read(get_products, [sku])[0].stock

    def sell(self, *lines, status="delivered", days_ago=1, **fields):
        """Adds an order of lines or skus, and returns its id."""
        order_id, when = f"T{next(self._serials)}", self.clock.now() - timedelta(days=days_ago)
        record = {"user_id": "c1", "placed_at": when, "delivered_at": when if status == "delivered" else None}
        self.export(order_id, status, *lines, **record | fields)
        return order_id

    def export(self, order_id, status, *lines, **fields):
        """What the shop says of the order now."""
        items = [line(item) if isinstance(item, str) else item for item in lines]
        with self.database.transaction() as conn:
            return save_orders(conn, [Order(order_id=order_id, status=status, items=items, **fields)], self.clock.now())

    def propose(self, kind, order_id=None, *picks, **fields):
        """The stored proposal, or the refusal. A pick is a line's key, or (key, quantity), or (key, quantity, sku)."""
        policy, now = self.settlement.policy, self.clock.now()
        if order_id is None:
            request, terms, user_id, currency = Request(kind=kind, **fields), assess_own_task(policy), "c1", "CNY"
        else:
            order = self.order(order_id)
            ledger = Ledger(order, self.read(actions_on, [order_id]), self.read(variants_of, order), policy, self.clock)
            items = [_item(ledger, *([pick] if isinstance(pick, str) else pick)) for pick in picks]
            request = Request(kind=kind, order_id=order_id, items=items, **fields)
            terms, user_id, currency = assess(request, ledger), order.user_id, order.currency
        if isinstance(terms, Refusal):
            return terms
        ids = {"id": str(uuid4()), "session_id": str(uuid4()), "user_id": user_id, "currency": currency}
        action = Action(**dict(request), **vars(terms), **ids, status="proposed", created_at=now, updated_at=now)
        self.read(save_proposal, action)
        return action

    def agree(self, proposal):
        return self.outbox.send(self.settlement.agree(proposal, "yes", None))

    def ask(self, *request, **fields):
        proposal = self.propose(*request, **fields)
        return proposal if isinstance(proposal, Refusal) else self.agree(proposal)

    def approve(self, action):
        return self.outbox.send(self.settlement.approve(action))

    def settle_return(self, action):
        for stage in ("received", "settled"):
            self.settlement.move_case(self.read(return_of, action.id).id, stage)

    def order(self, order_id):
        return self.read(get_order, order_id)

    def units(self, order_id):
        return {item.key: item.quantity for item in self.order(order_id).lines}

    def now(self, action):
        return self.read(get_action, action.id)

    @property
    def cases(self):
        return self.read(list_cases, "c1")

    @property
    def problems(self):
        """What staff have been told has gone wrong."""
        return [problem["detail"] for ticket in self.read(list_tickets) for problem in ticket.briefing.values()]

    def read(self, query, *arguments):
        with self.database.connection() as conn:
            return query(conn, *arguments)


def terms(outcome):
    """A refusal's cause, or the amount and the cause for which staff must approve it."""
    return outcome.cause if isinstance(outcome, Refusal) else (str(outcome.amount), outcome.approval)


def _item(ledger, key, quantity=1, new_sku=None):
    bought = ledger.lines[key].model_dump(include={"sku", "title", "options"})
    new = next((variant for variant in ledger.variants[key] if variant.sku == new_sku), None)
    return ActionItem(line=key, quantity=quantity, new_sku=new_sku, new_options=new and new.options, **bought)
