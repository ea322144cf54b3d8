from changke.importers.records import push_records
from memory.business.cases import Case, open_case
from memory.session.transcript import NOTICE, session_messages
from nodes.notices import announce_restock
from tests.support.shop import PRODUCTS


def test_the_customer_is_told_once_when_an_import_shows_stock(shop, customer):
    def import_stock(**fields):
        product = PRODUCTS["FAN-黑色"].model_dump(mode="json") | fields
        push_records(shop.database, shop.agent.services.clock, "products", [product])
        return customer.cases[0].stage

    session, now = customer.say("你好").session_id, shop.clock()
    wish = {"kind": "request", "subject": "restock", "details": {"sku": "FAN-黑色", "title": "黑色风扇"}}
    shop.read(open_case, Case(user_id="c1", session_id=session, created_at=now, updated_at=now, **wish))
    stages = [import_stock(stock=0), import_stock(stock=3, on_sale=False), import_stock(stock=3, on_sale=True)]
    assert stages == ["open", "open", "settled"]
    assert [announce_restock(shop.agent.services) for _ in range(2)] == [True, False]
    [notice] = [message.text for message in shop.read(session_messages, session) if message.name == NOTICE]
    assert "黑色风扇已经到货" in notice
    # They may never look at that conversation again.
    assert ["已经到货" in customer.comes_back().say("你好").answer for _ in range(2)] == [True, False]
