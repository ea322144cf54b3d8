"""The border between the agent and the system that owns the orders."""

from typing import Protocol

from memory.business.actions import Action
from memory.business.cases import Case
from memory.errors import ChangkeError, Unavailable


class ShopUnavailable(Unavailable):
    """No answer, or none that can be trusted: the shop may or may not have acted."""

    code = "shop_unavailable"


class ShopRefused(ChangkeError):
    """The shop says that it has not acted, and will not."""

    code = "shop_refused"


class Shop(Protocol):
    """No method is called with a database connection in hand, since any may wait on the network."""

    # The seconds that one call can take at most.
    time_limit: float

    def refresh_customer(self, user_id: str) -> bool:
        """Bring the customer's stored orders up to date. False if that could not be done quickly; never raises."""

    def refresh_order(self, order_id: str) -> None:
        """Bring one stored order up to date, just before an action on it is settled.

        Raises ShopUnavailable if there is no fresh copy, and ShopRefused if the shop does not know the order.
        """

    def submit(self, action: Action) -> None:
        """Hand over an agreed action. It may be called again, and must act once for each `action.id`."""

    def withdraw(self, action: Action) -> None:
        """Take back an action that the shop has. It too may be called again."""

    def report_case(self, case: Case, revision: int) -> None:
        """Pass on a case as it now stands. A higher revision is the later word."""


class OwnTables:
    """A shop with no back end. Our tables are its records: there is nothing to fetch, and nobody else to tell."""

    time_limit = 0.0

    def refresh_customer(self, user_id: str) -> bool:
        return True

    def refresh_order(self, order_id: str) -> None: ...

    def submit(self, action: Action) -> None: ...

    def withdraw(self, action: Action) -> None: ...

    def report_case(self, case: Case, revision: int) -> None: ...
