-- What search derives from a message lives on its row, so that deleting the message leaves nothing behind.
ALTER TABLE messages
    -- '' while the message waits, 'keywords' while it waits for a vector, and then the name of the vector space.
    ADD COLUMN indexed_as text NOT NULL DEFAULT '',
    -- Keeps other workers off a message while one embeds it.
    ADD COLUMN claimed_until timestamptz,
    -- Its search terms, hashed with the customer's id, so that a term's index entry lists one customer's messages.
    ADD COLUMN terms integer[],
    ADD COLUMN asks boolean,
    ADD COLUMN tells_time boolean,
    ADD COLUMN embedding halfvec;

CREATE INDEX messages_by_indexing ON messages (indexed_as);
CREATE INDEX messages_by_term ON messages USING gin (terms) WITH (gin_pending_list_limit = 512) WHERE terms IS NOT NULL;
