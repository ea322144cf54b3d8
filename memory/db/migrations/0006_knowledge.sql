CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source text NOT NULL,
    position integer NOT NULL,
    title text NOT NULL,
    text text NOT NULL,
    -- The vector space of the embedding; '' while the passage waits for one.
    indexed_as text NOT NULL DEFAULT '',
    embedding halfvec,
    UNIQUE (source, position) DEFERRABLE
);
CREATE INDEX passages_by_indexing ON passages (indexed_as);

-- One row, which tells a process whether its copy of the passages is current. Writers update it first, and so take
-- turns. The values are random rather than counted, so that a restored backup cannot repeat one with other content.
CREATE TABLE knowledge_revision (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    texts uuid NOT NULL DEFAULT gen_random_uuid(),
    vectors uuid NOT NULL DEFAULT gen_random_uuid()
);
INSERT INTO knowledge_revision DEFAULT VALUES;
