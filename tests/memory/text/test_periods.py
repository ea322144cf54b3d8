from datetime import date

import pytest

from memory.text.periods import named_periods

WEDNESDAY = date(2026, 3, 18)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("上个月那个退款", "2026-02-01", "2026-02-28"),
        ("上上周", "2026-03-02", "2026-03-08"),
        ("大前天", "2026-03-15", "2026-03-15"),
        ("三天前说的", "2026-03-15", "2026-03-15"),
        ("两个月前", "2026-01-01", "2026-01-31"),
        ("去年二月", "2025-02-01", "2025-02-28"),
        ("十二月二十五号", "2025-12-25", "2025-12-25"),
        ("2024年8月15日", "2024-08-15", "2024-08-15"),
        ("在2025-08-15那天", "2025-08-15", "2025-08-15"),
        ("last week", "2026-03-09", "2026-03-15"),
        ("2 weeks ago", "2026-03-02", "2026-03-08"),
        ("on 3rd of May, 2024", "2024-05-03", "2024-05-03"),
        ("on Jan 5", "2026-01-05", "2026-01-05"),
        ("October 2024", "2024-10-01", "2024-10-31"),
        ("back in June", "2025-06-01", "2025-06-30"),
        ("in 2023", "2023-01-01", "2023-12-31"),
    ],
)
def test_named_periods(text, first, last):
    assert named_periods(text, WEDNESDAY) == [(date.fromisoformat(first), date.fromisoformat(last))]


@pytest.mark.parametrize("text", ["May I return it?", "order 20240815A1003", "2月31日", "保修12个月", "99月"])
def test_what_is_no_date_names_no_period(text):
    assert named_periods(text, WEDNESDAY) == []
