from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from memory.context.backlog import lease_idle
from memory.customer.facts import (
    Key,
    NewFact,
    current_facts,
    fact_history,
    facts_about,
    forget_facts,
    remember,
    remember_many,
    with_changes,
)
from memory.session.recording import Said, append_messages

START = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def conn(database):
    with database.connection() as connection:
        yield connection


def day(number):
    return START + timedelta(days=number)


def fact(value, source="stated", key=Key.SHOE_SIZE):
    return NewFact(key=key, value=value, memory_type=key.memory_type, source=source, evidence=f"said {value}")


def values(conn, user="ann"):
    return {held.key: held.value for held in current_facts(conn, user)}


def test_a_new_value_supersedes_and_a_repeat_only_refreshes(conn):
    for number, value in enumerate(["41", "42", "42"]):
        remember(conn, "ann", f"s{number}", [fact(value)], day(number))
    [current], [old] = current_facts(conn, "ann"), fact_history(conn, "ann")
    assert (current.value, current.session_id, current.created_at, current.updated_at) == ("42", "s1", day(1), day(2))
    assert (old.value, old.evidence, old.session_id, old.superseded_at) == ("41", "said 41", "s0", day(1))
    assert values(conn, "Ann") == {}


def test_an_empty_value_retracts_and_a_guess_does_not_bring_it_back(conn):
    remember(conn, "ann", "s0", [fact("41"), fact("", key=Key.COLOR)], day(0))
    remember(conn, "ann", "s0", [fact("")], day(1))
    remember(conn, "ann", "s1", [fact("41", "model")], day(2))
    assert values(conn) == {}
    assert [old.value for old in fact_history(conn, "ann")] == ["41"]


@pytest.mark.parametrize(
    ("value", "source", "session", "when", "expected"),
    [
        ("39", "imported", None, 9, "42"),
        ("40", "imported", None, 9, "42"),
        ("40", "derived", "later", 9, "42"),
        ("43", "model", "earlier", 1, "42"),
        ("43", "model", "own", 9, "42"),
        ("43", "stated", "earlier", 1, "42"),
        ("43", "model", "later", 9, "43"),
        ("40", "stated", "own", 5, "40"),
    ],
)
def test_what_may_replace_a_stated_value(conn, value, source, session, when, expected):
    remember(conn, "ann", None, [fact("40", "imported")], day(0))
    remember(conn, "ann", "own", [fact("42")], day(5))
    remember(conn, "ann", session, [fact(value, source)], day(when))
    assert values(conn) == {"shoe_size": expected}


def test_an_imported_value_that_the_customer_confirms_outlasts_the_next_import(conn):
    for number, given in enumerate([fact("40", "imported"), fact("40"), fact("38", "imported")]):
        remember(conn, "ann", None, [given], day(number))
    assert values(conn) == {"shoe_size": "40"}


def test_within_a_batch_the_last_statement_counts(conn):
    remember(conn, "ann", "s", [fact("40"), fact("4\x001"), fact("39", "derived")], START)
    assert values(conn) == {"shoe_size": "41"}


def test_history_is_bounded_and_paged(conn):
    for number in range(30):
        remember(conn, "ann", "s", [fact(str(number))], day(number))
    assert len(fact_history(conn, "ann")) == 20
    assert [old.value for old in fact_history(conn, "ann", 2, 1)] == ["27", "26"]


def test_concurrent_sessions_leave_one_value_a_key_and_lose_none(database, conn):
    def write(number):
        facts = [fact(str(number)), fact(str(number) if number % 3 else "", key=Key.COLOR)]
        with database.connection() as own:
            remember(own, "ann", f"s{number}", facts[:: 1 if number % 2 else -1], START)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(16)))
    held = current_facts(conn, "ann") + fact_history(conn, "ann")
    assert sorted(int(one.value) for one in held if one.key == "shoe_size") == list(range(16))
    assert sum(one.key == "shoe_size" and one.superseded_at is None for one in held) == 1


def test_an_import_spans_batches(conn):
    remember_many(conn, ((f"u{n}", [fact(f"name {n}", "imported", Key.NAME)]) for n in range(2500)), START)
    assert [values(conn, user) for user in ("u0", "u2499")] == [{"name": "name 0"}, {"name": "name 2499"}]


def test_forgetting_a_key_takes_its_history_too(conn):
    remember(conn, "ann", "s", [fact("40"), fact("red", key=Key.COLOR)], day(0))
    remember(conn, "ann", "s", [fact("41")], day(1))
    forget_facts(conn, "ann", [Key.SHOE_SIZE])
    assert (values(conn), fact_history(conn, "ann")) == ({"color": "red"}, [])


def test_a_forgotten_fact_is_not_drawn_again_from_words_that_were_waiting_to_be_read(conn):
    for user in ("ann", "bob"):
        append_messages(conn, user, f"{user}-chat", [Said("1", "user", None, "the 42 fits well")], START)
    forget_facts(conn, "ann", [Key.SHOE_SIZE])
    assert [lease.session.user_id for lease in lease_idle(conn, day(1), day(1), day(2), 10)] == ["bob"]


def test_each_person_has_their_own_value_and_history(conn):
    son = [fact(size).model_copy(update={"about": "son"}) for size in ("30", "31")]
    remember(conn, "ann", "s0", [fact("41"), son[0]], day(0))
    remember(conn, "ann", "s1", [son[1]], day(1))
    assert [(held.about, held.value) for held in current_facts(conn, "ann")] == [(None, "41"), ("son", "31")]
    assert [(old.about, old.value) for old in fact_history(conn, "ann")] == [("son", "30")]
    forget_facts(conn, "ann", ["*@son"])
    assert (values(conn), fact_history(conn, "ann")) == ({"shoe_size": "41"}, [])


@pytest.mark.parametrize(
    ("known", "asked", "found"),
    [
        (["son"], "child", ["son"]),
        (["child"], "son", ["child"]),
        (["son", "daughter"], "child", []),
        (["child", "daughter"], "son", []),
        (["son"], "daughter", []),
        (["son"], None, []),
    ],
)
def test_a_general_word_finds_the_one_person_whom_it_can_mean(known, asked, found):
    facts = [fact("30").model_copy(update={"about": person}) for person in known]
    assert [held.about for held in facts_about(facts, asked).values()] == found


def test_a_list_grows_and_loses_one_member_at_a_time(conn):
    steps = [
        ("wool", "add", "wool"),
        ("nickel and Wool", "add", "wool, nickel"),
        ("Wool", "remove", "nickel"),
        ("latex", "remove", "nickel"),
        ("花生、芒果", "replace", "花生、芒果"),
        ("", "add", None),
    ]
    for number, (value, change, expected) in enumerate(steps):
        given = fact(value, key=Key.ALLERGY).model_copy(update={"change": change})
        foreseen = with_changes(current_facts(conn, "ann"), [given])
        remember(conn, "ann", "s0", [given], day(number))
        assert values(conn).get("allergy") == expected
        assert [set(held.value.lower().split(", ")) for held in foreseen] == (
            [set(expected.split(", "))] if expected else []
        )


def test_a_guess_adds_to_a_list_but_not_what_was_dropped(conn):
    dropped = fact("wool", key=Key.ALLERGY).model_copy(update={"change": "remove"})
    remember(conn, "ann", "s0", [fact("wool, nuts", key=Key.ALLERGY), dropped], day(0))
    remember(conn, "ann", "s0", [fact("wool, latex", "model", Key.ALLERGY)], day(0))
    assert values(conn) == {"allergy": "nuts, latex"}


def test_members_added_at_once_are_all_kept(database):
    def add(member):
        with database.connection() as conn:
            remember(conn, "ann", None, [fact(member, key=Key.DISLIKES)], START)

    members = [f"thing {number}" for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, members))
    with database.connection() as conn:
        assert sorted(current_facts(conn, "ann")[0].members) == members
