from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from changke.importers.report import BadValue
from changke.importers.values import read_id, read_moment, read_number
from tests.support.shop_records import ZONE


@pytest.mark.parametrize("text", ["1234.5", "1,234.50", "1.234,50", "1234,5", "1\u00a0234,5", "1.2345E+03", "1234.500"])
def test_numbers(text):
    assert read_number(text) == Decimal("1234.5")


@pytest.mark.parametrize("text", ["1.234", "NaN", "Infinity", "1_000", "12,34,5", "0,125", "#VALUE!", "about 5"])
def test_numbers_that_are_refused(text):
    with pytest.raises(BadValue):
        read_number(text)


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("2026/3/14 18:00", None),
        ("2026年3月14日 18:00:00", None),
        ("14.03.2026 18:00", None),
        ("3/14/2026 6:00 PM", None),
        ("Mar 14, 2026 6pm", None),
        ("2026-03-14 06:00:00 -0400", None),
        ("2026-03-14 10:00:00 UTC", None),
        ("2026-03-14 18:00:00 GMT+8", None),
        ("46095.75", None),
        ("26/3/14 18:00", "ymd"),
        ("14/03/26 18:00", "dmy"),
    ],
)
def test_times(text, order):
    assert read_moment(text, ZONE, order) == datetime(2026, 3, 14, 18, tzinfo=ZONE)


@pytest.mark.parametrize(("order", "month"), [("dmy", 4), ("mdy", 3)])
def test_the_caller_settles_a_date_that_reads_two_ways(order, month):
    assert read_moment("03/04/2026", ZONE, order).month == month


@pytest.mark.parametrize(
    "text", ["03/04/2026", "26/3/14", "2026/14/03", "March 2026", "3月14日", "2026-03-14 10:00 CST", "0001-01-01", "7"]
)
def test_times_that_are_refused(text):
    with pytest.raises(BadValue):
        read_moment(text, ZONE)


@pytest.mark.parametrize("text", ["3E+16", "4.188e+16", "1,38E+10", "6.9E18"])
def test_rounded_ids_are_refused(text):
    with pytest.raises(BadValue):
        read_id(text)


@pytest.mark.parametrize("text", ["007", "2E5", "20260314E1001", "#1001"])
def test_ids_stay_as_written(text):
    assert read_id(text) == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789-/.,:+ TZEeMar年月日٣", max_size=24))
def test_any_text_is_read_or_refused(text):
    with suppress(BadValue):
        assert read_number(text).is_finite()
    with suppress(BadValue):
        assert read_moment(text, ZONE).utcoffset() is not None
