ALTER TABLE sessions
    -- How far the agent has helped; memory/session/outcomes.py gives the values.
    ADD COLUMN help text NOT NULL DEFAULT 'none',
    -- The conversation as it stood when its words were last listed.
    ADD COLUMN listed_turns integer,
    ADD COLUMN listed_at timestamptz;
ALTER TABLE sessions ADD COLUMN has_unlisted_words boolean GENERATED ALWAYS AS (
    turns > 0 AND (turns IS DISTINCT FROM listed_turns OR updated_at IS DISTINCT FROM listed_at)
) STORED;
CREATE INDEX sessions_to_list ON sessions (active_hour) WHERE has_unlisted_words;

-- Earlier conversations are judged from what their rows still show.
UPDATE sessions s SET help = CASE
    WHEN EXISTS (SELECT FROM messages WHERE session_id = s.id AND unanswered) THEN 'lacking'
    WHEN dialogue #>> '{asked,awaiting}' IS NOT NULL THEN 'none'
    WHEN EXISTS (SELECT FROM actions WHERE user_id = s.user_id AND session_id = s.id AND status = 'done') THEN 'given'
    WHEN (SELECT topic IN ('product', 'policy', 'order_details', 'recall', 'recall_promise')
                 OR (topic IN ('track', 'refund_progress', 'exchange_progress', 'return_how', 'return_sent')
                     AND dialogue ->> 'selected_order' IS NOT NULL)
          FROM messages WHERE session_id = s.id
              AND topic NOT IN ('greeting', 'thanks', 'goodbye', 'acknowledge', 'small_talk', 'statement')
          ORDER BY id DESC LIMIT 1) THEN 'given'
    ELSE 'none' END
WHERE turns > 0 AND NOT imported;

-- What makes a conversation one for staff.
CREATE INDEX tickets_by_session ON tickets (session_id);
CREATE INDEX cases_for_staff ON cases (session_id) WHERE kind <> 'return';
CREATE INDEX actions_for_staff ON actions (session_id)
    WHERE approval IS NOT NULL AND status NOT IN ('proposed', 'declined', 'lapsed');

-- Each conversation's search terms, hashed, for staff to find it by.
CREATE TABLE conversation_words (
    session_id text PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    words integer[] NOT NULL
);
CREATE INDEX conversations_by_word ON conversation_words USING gin (words) WITH (gin_pending_list_limit = 512);

-- Erasure and expiry both empty a session by setting its turns to 0.
CREATE FUNCTION forget_conversation_words() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM conversation_words WHERE session_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER emptied AFTER UPDATE OF turns ON sessions FOR EACH ROW WHEN (NEW.turns = 0)
EXECUTE FUNCTION forget_conversation_words();

-- A name's words, and each character of a Chinese one, so that a customer is found by a part of their name.
CREATE FUNCTION name_parts(name text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN array_remove(regexp_split_to_array(lower(name), '[\s,.·]+|(?<=[\u3400-\u9fff])|(?=[\u3400-\u9fff])'), '');
CREATE INDEX facts_by_name ON facts USING gin (name_parts(value)) WITH (gin_pending_list_limit = 64)
    WHERE key = 'name' AND superseded_at IS NULL;
CREATE INDEX orders_by_recipient ON orders USING gin (name_parts(record ->> 'recipient'))
    WITH (gin_pending_list_limit = 256);
