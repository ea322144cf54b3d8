-- The sweep runs every minute, and must not read every session. An index on updated_at or turns would be rewritten by
-- every turn; these columns change once an hour at most.
ALTER TABLE sessions
    ADD COLUMN active_hour timestamptz GENERATED ALWAYS AS (date_bin('1 hour', updated_at, '2000-01-01Z')) STORED,
    ADD COLUMN has_transcript boolean GENERATED ALWAYS AS (turns > 0) STORED;
CREATE INDEX sessions_with_checkpoints ON sessions (active_hour) WHERE has_checkpoints;
CREATE INDEX sessions_with_transcripts ON sessions (active_hour) WHERE has_transcript;
CREATE INDEX facts_by_supersession ON facts (superseded_at) WHERE superseded_at IS NOT NULL;
