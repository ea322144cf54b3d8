from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from pydantic import ValidationError

from memory.clock import Clock
from memory.customer.conversations import ImportedConversation, import_conversation
from memory.customer.indexing import index_messages
from memory.customer.search import search_messages
from memory.customer.search_pool import RECENT_MESSAGES
from memory.text.embeddings import NoEmbedder

NOW = datetime(2026, 3, 18, 4, tzinfo=UTC)
CLOCK = Clock(ZoneInfo("Asia/Shanghai"), lambda: NOW)
OFF = NoEmbedder()


class Scripted(NoEmbedder):
    """Texts about drinks point one way, and all others another."""

    def __init__(self, dimension=2, meanwhile=lambda: None):
        self.name, self.dimension, self.meanwhile, self.seen, self.failing = "scripted", dimension, meanwhile, [], False

    def embed(self, texts):
        if texts != ["."]:
            self.seen += texts
            self.meanwhile()
            if self.failing:
                return None
        return np.eye(self.dimension, dtype=np.float32)[[int("tea" in text or "drink" in text) for text in texts]]


def say(database, *texts, user="ann", session="s1", days_ago=0):
    """Store a conversation as turns do: the customer and the agent in turn, and nothing indexed."""
    at = NOW - timedelta(days_ago)
    with database.transaction() as conn:
        conn.execute(
            "INSERT INTO sessions (id, user_id, created_at, updated_at) VALUES (%s, %s, %s, %s)",
            (session, user, at, at),
        )
        conn.cursor().executemany(
            """INSERT INTO messages (user_id, session_id, public_id, turn, role, text, at, stored_at)
               VALUES (%s, %s, %s, %s, %s, %s, %s, %s)""",
            [
                (user, session, f"{session}:{n}", n // 2 + 1, ("user", "assistant")[n % 2], text, at, at)
                for n, text in enumerate(texts)
            ],
        )


def find(database, query, embedder=OFF, user="ann", k=3):
    return [hit.text for hit in search_messages(database, embedder, CLOCK, user, query, k)]


def index_all(database, embedder):
    return sum(iter(lambda: index_messages(database, embedder), 0))


def conversation(*lines, started_at="2026-01-05T10:00:00"):
    messages = [{"id": n, "role": role, "name": name, "text": text} for n, (role, name, text) in enumerate(lines)]
    return ImportedConversation(started_at=started_at, messages=messages)


def test_a_message_is_found_the_same_before_and_after_indexing(database):
    say(database, "你好", "您好，请问有什么可以帮您", "我对羊毛过敏", "好的，已经记下了", "", "订单A1003已发货")
    before = search_messages(database, OFF, CLOCK, "ann", "对什么过敏", 5)
    assert index_all(database, OFF) == 6
    assert search_messages(database, OFF, CLOCK, "ann", "对什么过敏", 5) == before
    assert (before[0].id, before[0].role, before[0].turn, before[0].at) == ("s1:2", "user", 2, NOW)
    assert find(database, "a1003")[0] == "订单A1003已发货"


def test_only_the_customer_s_own_messages_are_found(database):
    say(database, "my kettle leaks", user="john_doe")
    assert find(database, "kettle", user="john_doe") == ["my kettle leaks"]
    assert find(database, "kettle", user="john-doe") == []


@pytest.mark.parametrize("query", ["", " ", "\x00", "?!", "the", "giraffe", "%' OR 1=1 --", "长" * 8000])
def test_a_query_that_matches_nothing_finds_nothing(database, query):
    say(database, "my kettle leaks")
    assert find(database, query) == []


def test_meaning_finds_what_shares_no_word(database, embedder):
    for number, text in enumerate(["快递放门卫就行", "I'm allergic to wool", "the lamp flickers at night"]):
        say(database, text, session=f"s{number}")
    index_all(database, embedder)
    assert find(database, "对什么材质过敏", embedder)[0] == "I'm allergic to wool"


def test_an_answer_is_found_through_its_question(database):
    say(database, "hello", "Which shoe size do you wear?", "Usually 42, wide fitting")
    say(database, "the parcel came", session="s2")
    assert "Usually 42, wide fitting" in find(database, "shoe size", k=2)


@pytest.mark.parametrize(("query", "found"), [("上个月的退款", "台灯退款"), ("昨天的退款", "耳机退款")])
def test_a_named_date_picks_among_like_messages(database, query, found):
    for text, days_ago in [("水壶退款", 90), ("台灯退款", 30), ("耳机退款", 1), ("雨伞退款", 0)]:
        say(database, text, session=text, days_ago=days_ago)
    assert find(database, query)[0] == found


def test_a_word_is_found_in_its_irregular_forms(database):
    for text in ["I bought it in Leeds", "my mum sent it", "it arrived"]:
        say(database, text, session=text)
    assert find(database, "where did I buy it") == ["I bought it in Leeds"]
    assert find(database, "what did my mother send") == ["my mum sent it"]


def test_the_message_that_first_tells_a_thing_comes_before_its_echoes(database):
    told = "The blue kettle leaks badly"
    say(database, "hello", "hello", told, "hmm", "hmm", "hmm", "Badly, the blue kettle leaks", "hmm", "hmm", "hmm")
    assert find(database, "kettle")[0] == told


def test_a_named_speaker_or_side_comes_first(database):
    lines = [
        ("user", "Ann", "A voucher is no use to me"),
        ("staff", "Bo", "A voucher goes out"),
        ("staff", "Cy", "Voucher sent"),
    ]
    import_conversation(database, OFF, CLOCK, "ann", conversation(*lines))
    assert find(database, "what did Cy write about the voucher")[0] == "Voucher sent"
    assert find(database, "what did I say about the voucher")[0] == "A voucher is no use to me"


def test_old_messages_are_reached_by_keyword_meaning_and_date(database):
    say(database, "my kettle leaks", session="kettle", days_ago=300)
    say(database, "the lid is broken", session="lid", days_ago=250)
    say(database, "green tea please", session="tea", days_ago=200)
    say(database, "knock twice", session="door", days_ago=30)
    say(database, *(f"chat {n}" for n in range(RECENT_MESSAGES + 100)))
    assert find(database, "kettle")[0] == "my kettle leaks"
    model = Scripted()
    index_all(database, model)
    assert find(database, "kettle")[0] == "my kettle leaks"
    assert find(database, "what broke")[0] == "the lid is broken"
    assert find(database, "drink", model)[0] == "green tea please"
    assert find(database, "last month")[0] == "knock twice"


def test_workers_share_the_work_and_skip_the_agent_s_replies(database):
    say(database, *(f"{side} {n}" for n in range(200) for side in ("customer", "agent")))
    model = Scripted()
    with ThreadPoolExecutor(3) as workers:
        assert sum(workers.map(lambda _: index_all(database, model), range(3))) == 400
    assert sorted(model.seen) == sorted(f"customer {n}" for n in range(200))


def test_a_courtesy_is_embedded_only_if_it_is_long_enough_to_say_more(database):
    longer, model = "Thanks, I will take it on my trip to Lisbon in May", Scripted()
    say(database, "Thanks a lot!", "You are welcome.", longer)
    with database.connection() as conn:
        conn.execute("UPDATE messages SET topic = 'thanks' WHERE role = 'user'")
    assert (index_all(database, model), model.seen) == (3, [longer])
    assert "Thanks a lot!" in find(database, "thanks a lot", model)


def test_a_new_vector_space_is_filled_while_keywords_serve(database):
    say(database, "green tea please")
    assert [index_all(database, model) for model in (OFF, Scripted(2), Scripted(2), OFF)] == [1, 1, 0, 0]
    wider = Scripted(3)
    assert (find(database, "green", wider), find(database, "drink", wider)) == (["green tea please"], [])
    assert index_all(database, wider) == 1
    assert find(database, "drink", wider) == ["green tea please"]


def test_a_failing_model_leaves_keywords_and_is_tried_again(database):
    say(database, "green tea please")
    model = Scripted()
    model.failing = True
    assert index_messages(database, model) == 1
    model.failing = False
    assert index_all(database, model) == 1
    assert find(database, "drink", model) == ["green tea please"]


def test_messages_erased_while_being_embedded_stay_erased(database):
    def erase():
        with database.connection() as conn:
            conn.execute("DELETE FROM messages")

    say(database, "green tea please")
    index_all(database, Scripted(meanwhile=erase))
    assert find(database, "green tea", Scripted()) == []


def test_an_import_is_indexed_on_return_and_never_doubled(database):
    model = Scripted()
    history = conversation(("user", None, "hi\x00"), ("assistant", None, "try our tea"), ("user", None, "ok"))
    with ThreadPoolExecutor(3) as workers:
        (session_id,) = set(
            workers.map(lambda _: import_conversation(database, model, CLOCK, "ann", history), range(3))
        )
    assert index_messages(database, model) == 0
    hit = search_messages(database, model, CLOCK, "ann", "drink", 1)[0]
    assert (hit.id, hit.session_id, hit.at) == ("1", session_id, datetime(2026, 1, 5, 2, tzinfo=UTC))
    with database.connection() as conn:
        rows = conn.execute("SELECT text, turn, stored_at FROM messages ORDER BY id").fetchall()
        session = conn.execute("SELECT imported, turns, extracted_through FROM sessions").fetchone()
    assert [tuple(row.values()) for row in rows] == [("hi", 1, NOW), ("try our tea", 1, NOW), ("ok", 2, NOW)]
    assert session == {"imported": True, "turns": 2, "extracted_through": 2}
    assert import_conversation(database, model, CLOCK, "bo", history) != session_id


@pytest.mark.parametrize(
    "messages", [[], [{"role": "system", "text": "x"}], [{"id": "a", "role": "user", "text": "x"}] * 2]
)
def test_a_malformed_conversation_is_refused(messages):
    with pytest.raises(ValidationError):
        ImportedConversation(started_at=NOW, messages=messages)
