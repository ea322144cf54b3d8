from datetime import UTC, datetime

from memory.business.audit import COMMAND_LINE
from memory.business.knowledge import Passage, index_knowledge, replace_document
from memory.business.knowledge.taught import teach_answer
from memory.business.knowledge.unanswered import unanswered_questions
from memory.customer.indexing import index_messages

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def ask(database, *questions):
    with database.connection() as conn:
        conn.execute("INSERT INTO sessions (id, user_id, created_at, updated_at) VALUES ('s', 'c', %s, %s)", [NOW, NOW])
        conn.execute(
            """INSERT INTO messages (user_id, session_id, public_id, turn, role, text, unanswered, at, stored_at)
               SELECT 'c', 's', turn, turn, 'user', text, true, %s, %s
               FROM unnest(%s::text[]) WITH ORDINALITY AS asked (text, turn)""",
            [NOW, NOW, list(questions)],
        )


def test_questions_are_grouped_by_meaning_and_leave_only_for_a_newer_passage(database, embedder):
    def groups():
        index_knowledge(database, embedder)
        return [set(group.wordings) for group in unanswered_questions(database, embedder, NOW, 10).groups]

    def import_help(*sections):
        with database.connection() as conn:
            replace_document(conn, "help.md", [Passage("help.md", *section) for section in sections])

    dogs, japan, korea = {"Can I bring my dog?", "我可以带我的狗吗？"}, "Do you ship to Japan?", "Do you ship to Korea?"
    # This passage was there when the question went unanswered, so it did not do.
    import_help((japan, "Ask us."))
    ask(database, korea, japan, *dogs)
    index_messages(database, embedder)
    assert groups() == [dogs, {japan}, {korea}]

    import_help((japan, "Ask us."), (korea, "Yes."))
    with database.connection() as conn:
        teach_answer(conn, COMMAND_LINE, "Can I bring my dog?", "Dogs are welcome.", NOW)
    assert groups() == [{japan}]
