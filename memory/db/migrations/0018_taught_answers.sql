ALTER TABLE passages
    -- An answer that staff taught is a passage of no document: its title is the question, and it has no position.
    ALTER COLUMN position DROP NOT NULL,
    ADD COLUMN taught_by text,
    ADD COLUMN taught_at timestamptz,
    ADD CONSTRAINT taught_or_placed CHECK ((position IS NULL) = (taught_at IS NOT NULL)),
    -- The id of the latest message when the passage was written. Questions up to that one never had the chance of it.
    ADD COLUMN written_after bigint NOT NULL DEFAULT 0;
CREATE INDEX passages_taught ON passages (taught_at) WHERE taught_at IS NOT NULL;
