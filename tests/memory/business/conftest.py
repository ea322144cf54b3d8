import pytest

from memory.business.policy import load_policy
from memory.business.settlement import Settlement
from memory.business.shop import OwnTables
from memory.clock import Clock
from tests.support.shop import PRODUCTS, MovingClock
from tests.support.shop_records import ZONE
from tests.support.till import Till


@pytest.fixture
def time():
    return MovingClock()


@pytest.fixture
def open_till(database, time, tmp_path):
    """`policy` is TOML text."""

    def open_one(policy="", **fields):
        (tmp_path / "policy.toml").write_text(policy, "utf-8")
        till = Till(
            Settlement(database, OwnTables(), load_policy(tmp_path / "policy.toml"), Clock(ZONE, time), **fields)
        )
        till.stock(*PRODUCTS.values())
        return till

    return open_one


@pytest.fixture
def till(open_till):
    return open_till()
