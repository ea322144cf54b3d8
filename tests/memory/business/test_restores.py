"""A refund that a restored backup has forgotten is not made again without staff."""

import pytest

from changke.postgres.backup import backup, restore
from memory.business.settlement import TermsChanged
from memory.db.database import connect


def test_orders_are_held_as_far_as_the_replaced_database_cannot_vouch_for_them(till, urls, tmp_path, time):
    def load(**options):
        return restore(urls.admin, tmp_path / "shop.dump", service_url=urls.service, replace=True, **options)

    def held(*orders):
        return [till.propose("refund", order, "PAN-1").approval == "restored" for order in orders]

    refunded, untouched = till.sell("PAN-1"), till.sell("PAN-1")
    proposal = till.propose("refund", refunded, "PAN-1")
    backup(urls.admin, tmp_path / "shop.dump")
    later = till.sell("PAN-1")
    lost = [till.agree(proposal), till.ask("refund", later, "PAN-1")]

    loss = load()
    assert (loss.since, [action.id for action in loss.actions]) == (proposal.created_at, [action.id for action in lost])
    till.export(later, "delivered", "PAN-1", user_id="c1")
    assert held(refunded, later, untouched) == [True, True, False]
    with pytest.raises(TermsChanged):
        till.agree(proposal)

    # As on a new server.
    with connect(urls.admin) as conn:
        conn.execute("DELETE FROM restores; UPDATE changke_migrations SET applied_at = now()")
    assert load().actions is None
    old, new = till.sell("PAN-1"), till.sell("PAN-1", placed_at=time())
    assert held(untouched, old, new) == [True, True, False]

    load(nothing_lost=True)
    assert held(untouched) == [False]
