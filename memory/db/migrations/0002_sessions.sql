-- Counts a customer's erasures. Work that began before one sees the count change, and writes nothing.
CREATE TABLE erasures (
    user_id text PRIMARY KEY,
    epoch integer NOT NULL
);

-- True if the customer was not erased since `seen` was read; no erasure can then start until the transaction ends.
CREATE FUNCTION hold_customer(customer text, seen integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1, hashtext(customer));
    RETURN coalesce((SELECT epoch FROM erasures WHERE user_id = customer), 0) = seen;
END $$;

CREATE TABLE sessions (
    id text PRIMARY KEY,
    user_id text NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    turns integer NOT NULL DEFAULT 0,
    imported boolean NOT NULL DEFAULT false,
    language text,
    dialogue jsonb NOT NULL DEFAULT '{}',
    pins jsonb NOT NULL DEFAULT '[]',
    summary text NOT NULL DEFAULT '',
    -- The last turn that the summary holds, that a model's summary holds, and that facts were extracted from.
    summarised_through integer NOT NULL DEFAULT 0,
    rewritten_through integer NOT NULL DEFAULT 0,
    extracted_through integer NOT NULL DEFAULT 0,
    has_checkpoints boolean NOT NULL DEFAULT false,
    trace jsonb NOT NULL DEFAULT '{}',
    tokens bigint NOT NULL DEFAULT 0,
    rating smallint CHECK (rating BETWEEN 1 AND 5)
) WITH (fillfactor = 70);
CREATE INDEX sessions_by_customer ON sessions (user_id);

CREATE TABLE messages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id text NOT NULL,
    session_id text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    -- The id that callers see: the message's id in the graph state, or the one that an import gave.
    public_id text NOT NULL,
    turn integer NOT NULL,
    role text NOT NULL CHECK (role IN ('user', 'assistant', 'staff')),
    name text,
    text text NOT NULL,
    -- On a customer's message: what it asked about, and whether nothing answered it.
    topic text,
    unanswered boolean NOT NULL DEFAULT false,
    at timestamptz NOT NULL,
    stored_at timestamptz NOT NULL
);
CREATE INDEX messages_by_session ON messages (session_id, turn);
CREATE INDEX messages_by_customer ON messages (user_id, id);

-- The first reply to each message_id, so that a retry does nothing again.
CREATE TABLE replies (
    user_id text NOT NULL,
    message_id text NOT NULL,
    session_id text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    reply jsonb NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (user_id, message_id)
);
CREATE INDEX replies_by_session ON replies (session_id);
