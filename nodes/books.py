"""One customer's rows, as tasks and answers may read them. What the snapshot lacks is fetched when first needed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from memory.business.actions import Action, actions_on
from memory.business.assessment import Ledger
from memory.business.attachments import loose_photos
from memory.business.cases import Case, return_of
from memory.business.catalogue import Variants, family_of_sku, products_like, variants_of
from memory.business.knowledge import is_listed_question
from memory.business.orders import get_order
from memory.business.policy import Extra
from memory.business.product_search import Match, Need, find_products, nearest_products
from memory.business.records import Order, Product
from memory.business.shop import ShopRefused, ShopUnavailable
from memory.customer.facts import NewFact, with_changes
from memory.errors import NotFound
from memory.snapshot import RECENT_MATTERS, Snapshot, load_snapshot
from nodes.replies.voice import Voice
from nodes.services import Services

# Customer ids that start so are visitors who have not signed in. No order is ever theirs.
GUEST_PREFIX = "guest:"


@dataclass
class Books:
    services: Services
    rows: Snapshot
    voice: Voice
    # False when the shop's back end could not be reached, so that an order may be missing.
    are_current: bool
    # Facts from this turn, which are not stored yet.
    learnt: list[NewFact] = field(default_factory=list)
    _variants: dict[str, Variants] = field(default_factory=dict)
    _families: dict[str, list[Product]] = field(default_factory=dict)

    @property
    def user_id(self) -> str:
        return self.rows.session.user_id

    @property
    def is_guest(self) -> bool:
        return self.user_id.startswith(GUEST_PREFIX)

    @property
    def facts(self) -> list[NewFact]:
        """The facts as they will stand after this turn."""
        return with_changes(self.rows.facts, self.learnt)

    def fact(self, label: str) -> NewFact | None:
        return next((fact for fact in self.facts if fact.label == label), None)

    def order(self, order_id: str | None) -> Order | None:
        """One of this customer's orders. A stranger's looks exactly like one that does not exist."""
        if order_id is None or self.is_guest:
            return None
        if recent := next((order for order in self.rows.orders if order.order_id == order_id), None):
            return recent
        with self.services.database.connection() as conn:
            order = get_order(conn, order_id)
        if order is None or order.user_id != self.user_id:
            return None
        self.rows.orders.append(order)
        return order

    def look_up(self, typed: str) -> Order | None:
        """The order with an id as the customer typed it, even one too old for our snapshot or the shop's listing."""
        bare = typed.upper().lstrip("#")
        spellings = dict.fromkeys((typed, bare, f"#{bare}"))
        if known := next((order for order in self.rows.orders if order.order_id in spellings), None):
            return known
        if self.are_current and not self.is_guest:
            with suppress(ShopRefused, ShopUnavailable):
                self.services.shop.refresh_order(typed)
        return next(filter(None, map(self.order, spellings)), None)

    def ledger(self, order: Order) -> Ledger:
        self.load_actions_on([order.order_id])
        if order.order_id not in self._variants:
            with self.services.database.connection() as conn:
                self._variants[order.order_id] = variants_of(conn, order)
        actions = [action for action in self.rows.actions if action.order_id == order.order_id]
        return Ledger(order, actions, self._variants[order.order_id], self.services.policy, self.services.clock)

    def ledger_of(self, order_id: str | None) -> Ledger:
        """The ledger of an order that is known to be the customer's."""
        if (order := self.order(order_id)) is None:
            raise NotFound("no such order")
        return self.ledger(order)

    def load_actions_on(self, order_ids: list[str]) -> None:
        """Add those that are too old to be in the snapshot."""
        if len(self.rows.actions) >= RECENT_MATTERS:
            with self.services.database.connection() as conn:
                older = [action for action in actions_on(conn, order_ids) if self.action(action.id) is None]
                known = {case.id for case in self.rows.cases}
                returns = filter(None, (return_of(conn, action.id) for action in older))
                self.rows.cases += [case for case in returns if case.id not in known]
            self.rows.actions += reversed(older)

    def action(self, action_id: str | None) -> Action | None:
        return next((action for action in self.rows.actions if action.id == action_id), None)

    def return_of(self, action: Action) -> Case | None:
        return next((case for case in self.rows.cases if case.action_id == action.id), None)

    def products_like(self, text: str) -> list[Product]:
        with self.services.database.connection() as conn:
            return products_like(conn, text)

    def family_of(self, sku: str) -> list[Product]:
        if sku not in self._families:
            with self.services.database.connection() as conn:
                family = family_of_sku(conn, sku)
            self._families |= dict.fromkeys([sku, *(variant.sku for variant in family)], family)
        return self._families[sku]

    def find(self, need: Need, *, sold_out: bool = False, among: Sequence[str] = ()) -> list[Match]:
        """`among` are skus, whose products are then the only ones to choose from."""
        families = {variant.family for sku in among for variant in self.family_of(sku)} or None
        with self.services.database.connection() as conn:
            return find_products(conn, self.services.embedder, need, among=families, sold_out=sold_out)

    def nearest(self, need: Need) -> list[Match]:
        with self.services.database.connection() as conn:
            return nearest_products(conn, self.services.embedder, need)

    def lists_question(self, text: str) -> bool:
        """Whether the shop's question sheets or taught answers have this very question."""
        return is_listed_question(self.services.database, text, self.rows.knowledge_revision)

    def has_loose_photos(self) -> bool:
        with self.services.database.connection() as conn:
            return bool(loose_photos(conn, self.rows.session.id))

    def shop_takes(self, what: Extra) -> bool:
        return self.services.settlement.can_send(what)

    def reload(self) -> None:
        """Read orders, actions and cases again, after one of them was changed."""
        with self.services.database.connection() as conn:
            fresh = load_snapshot(conn, self.rows.session.id, None)
        self.rows.orders, self.rows.actions, self.rows.cases = fresh.orders, fresh.actions, fresh.cases
        self._variants.clear()
        self._families.clear()
