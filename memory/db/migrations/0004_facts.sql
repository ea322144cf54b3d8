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
