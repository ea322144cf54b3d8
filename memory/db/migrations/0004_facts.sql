-- What is known about each customer. Facts outlive sessions, so session_id is no foreign key.
CREATE TABLE facts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    memory_type text NOT NULL CHECK (memory_type IN ('profile', 'preference', 'order', 'after_sales', 'emotion')),
    source text NOT NULL CHECK (source IN ('stated', 'derived', 'model', 'imported')),
    session_id text,
    evidence text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    superseded_at timestamptz
);
CREATE UNIQUE INDEX facts_current ON facts (user_id, key) WHERE superseded_at IS NULL;
CREATE INDEX facts_history ON facts (user_id, key) WHERE superseded_at IS NOT NULL;
-- A query by customer alone, such as erasure, can use neither partial index.
CREATE INDEX facts_by_customer ON facts (user_id);

-- The current row changes in place, so concurrent writers queue on its lock; the value it held is copied to
-- history here. A key keeps its last 20 values.
CREATE FUNCTION archive_fact() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO facts (user_id, key, value, memory_type, source, session_id, evidence,
                       created_at, updated_at, superseded_at)
    VALUES (OLD.user_id, OLD.key, OLD.value, OLD.memory_type, OLD.source, OLD.session_id, OLD.evidence,
            OLD.created_at, OLD.updated_at, NEW.updated_at);
    DELETE FROM facts WHERE id IN (
        SELECT id FROM facts
        WHERE user_id = OLD.user_id AND key = OLD.key AND superseded_at IS NOT NULL
        ORDER BY id DESC OFFSET 20
    );
    RETURN NULL;
END $$;
CREATE TRIGGER archive_fact AFTER UPDATE OF value ON facts FOR EACH ROW
    WHEN (OLD.superseded_at IS NULL AND OLD.value <> NEW.value) EXECUTE FUNCTION archive_fact();

-- An empty value is a retraction: it takes the same lock as any change, and leaves no current row.
CREATE FUNCTION drop_empty_fact() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM facts WHERE id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER drop_empty_fact AFTER INSERT OR UPDATE OF value ON facts FOR EACH ROW
    WHEN (NEW.value = '') EXECUTE FUNCTION drop_empty_fact();

-- Stores a batch of facts; `remember` in Python says which value wins. Rows are locked in key order, so two batches
-- cannot deadlock.
CREATE FUNCTION remember_facts(batch json, learnt_in text, learnt_at timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO facts AS held (user_id, key, value, memory_type, source, session_id, evidence, created_at, updated_at)
    SELECT user_id, key, value, memory_type, source, learnt_in, evidence, learnt_at, learnt_at
    FROM json_to_recordset(batch)
        AS given (user_id text, key text, value text, memory_type text, source text, evidence text)
    WHERE source = 'stated' OR (
        -- A value that the customer gave and then dropped comes back only in their own words.
        SELECT count(*) = 0 FROM facts past
        WHERE (past.user_id, past.key, past.value) = (given.user_id, given.key, given.value)
            AND past.superseded_at IS NOT NULL AND past.source = 'stated'
    )
    ORDER BY user_id, key
    ON CONFLICT (user_id, key) WHERE superseded_at IS NULL DO UPDATE SET
        value = excluded.value,
        memory_type = excluded.memory_type,
        updated_at = greatest(held.updated_at, excluded.updated_at),
        created_at = CASE WHEN held.value = excluded.value THEN held.created_at ELSE excluded.created_at END,
        (source, session_id, evidence) = (
            SELECT CASE WHEN same THEN held.source ELSE excluded.source END,
                   CASE WHEN same THEN held.session_id ELSE excluded.session_id END,
                   CASE WHEN same THEN held.evidence ELSE excluded.evidence END
            FROM (SELECT held.value = excluded.value AND (held.source = 'stated' OR excluded.source <> 'stated'))
                AS repeated (same)
        )
    WHERE CASE
        WHEN held.value = excluded.value THEN true
        WHEN held.source <> 'stated' THEN excluded.source = 'stated' OR excluded.updated_at >= held.updated_at
        WHEN excluded.source = 'stated' THEN excluded.updated_at >= held.updated_at
        ELSE excluded.source <> 'imported'
            AND excluded.updated_at > held.updated_at
            AND excluded.session_id IS DISTINCT FROM held.session_id
            AND NOT EXISTS (
                SELECT FROM facts past
                WHERE (past.user_id, past.key, past.value) = (held.user_id, held.key, excluded.value)
                    AND past.superseded_at IS NOT NULL
            )
    END;
END $$;
