-- Background work on sessions is found through partial indexes, so that looking for it costs nothing when there is none.
-- Indexing a flag, and not `turns`, keeps most of a session's updates off the indexes.
ALTER TABLE sessions
    ADD COLUMN unextracted boolean GENERATED ALWAYS AS (extracted_through < turns) STORED,
    -- Until then, one worker has the session; if that worker dies, another takes over.
    ADD COLUMN leased_until timestamptz;
CREATE INDEX sessions_to_extract ON sessions (id) WHERE unextracted;
CREATE INDEX sessions_to_rewrite ON sessions (id) WHERE rewritten_through < summarised_through;
