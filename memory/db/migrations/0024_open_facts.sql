-- A fact may be about somebody whom the customer shops for; `about` is null for the customer.
ALTER TABLE facts ADD COLUMN about text CHECK (about <> '');
DROP INDEX facts_current;
CREATE UNIQUE INDEX facts_current ON facts (user_id, key, coalesce(about, '')) WHERE superseded_at IS NULL;

CREATE OR REPLACE FUNCTION archive_fact() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO facts (user_id, key, about, value, memory_type, source, session_id, evidence,
                       created_at, updated_at, superseded_at)
    VALUES (OLD.user_id, OLD.key, OLD.about, OLD.value, OLD.memory_type, OLD.source, OLD.session_id, OLD.evidence,
            OLD.created_at, OLD.updated_at, NEW.updated_at);
    DELETE FROM facts WHERE id IN (
        SELECT id FROM facts
        WHERE user_id = OLD.user_id AND key = OLD.key AND about IS NOT DISTINCT FROM OLD.about
            AND superseded_at IS NOT NULL
        ORDER BY id DESC OFFSET 20
    );
    RETURN NULL;
END $$;

-- Adds members to a list, removes them, or replaces the list. It keeps its newest 40 members.
CREATE FUNCTION change_list(given record, learnt_in text, learnt_at timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    held facts;
    before text[];
    after text[];
BEGIN
    -- A list that does not exist yet has no row to lock.
    PERFORM pg_advisory_xact_lock(24, hashtext(given.user_id));
    SELECT * INTO held FROM facts
    WHERE user_id = given.user_id AND key = given.key AND about IS NOT DISTINCT FROM given.about
        AND superseded_at IS NULL FOR UPDATE;
    before := coalesce(regexp_split_to_array(held.value, given.separator), '{}');
    after := ARRAY(
        SELECT member FROM unnest(before) AS member
        WHERE CASE given.change
            WHEN 'add' THEN true
            WHEN 'remove' THEN lower(member) NOT IN (SELECT lower(unnest(given.members)))
        END
    );
    after := after || ARRAY(
        SELECT member FROM unnest(given.members) AS member
        WHERE given.change <> 'remove' AND lower(member) NOT IN (SELECT lower(unnest(after)))
            -- A member that was dropped comes back only in the customer's own words.
            AND (given.source = 'stated' OR NOT EXISTS (
                SELECT FROM facts past
                WHERE past.user_id = given.user_id AND past.key = given.key
                    AND past.about IS NOT DISTINCT FROM given.about AND past.superseded_at IS NOT NULL
                    AND lower(member) = ANY (regexp_split_to_array(lower(past.value), given.separator))
            ))
    );
    IF after = before THEN
        UPDATE facts SET updated_at = greatest(updated_at, learnt_at) WHERE id = held.id AND given.change <> 'remove';
        RETURN;
    END IF;
    INSERT INTO facts (user_id, key, about, value, memory_type, source, session_id, evidence, created_at, updated_at)
    VALUES (given.user_id, given.key, given.about,
            array_to_string(after[cardinality(after) - 39:], CASE WHEN after::text ~ '[一-鿿]' THEN '、' ELSE ', ' END),
            given.memory_type, given.source, learnt_in, given.evidence, learnt_at, learnt_at)
    ON CONFLICT (user_id, key, coalesce(about, '')) WHERE superseded_at IS NULL DO UPDATE SET
        (value, source, session_id, evidence, created_at, updated_at) = (
            excluded.value, excluded.source, learnt_in, excluded.evidence, learnt_at,
            greatest(held.updated_at, learnt_at)
        );
END $$;

-- Stores a batch of facts; `remember` in Python says which value wins. Lists come first, under one lock for each
-- customer, and the other rows are locked in key order, so two batches cannot deadlock.
CREATE OR REPLACE FUNCTION remember_facts(batch json, learnt_in text, learnt_at timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    list record;
BEGIN
    FOR list IN
        SELECT * FROM ROWS FROM (json_to_recordset(batch) AS (
            user_id text, key text, about text, memory_type text, source text, evidence text,
            change text, members text[], separator text
        )) WITH ORDINALITY WHERE members IS NOT NULL ORDER BY user_id, ordinality
    LOOP
        PERFORM change_list(list, learnt_in, learnt_at);
    END LOOP;

    INSERT INTO facts AS held
        (user_id, key, about, value, memory_type, source, session_id, evidence, created_at, updated_at)
    SELECT user_id, key, about, value, memory_type, source, learnt_in, evidence, learnt_at, learnt_at
    FROM json_to_recordset(batch) AS given (
        user_id text, key text, about text, value text, memory_type text, source text, evidence text, members json
    )
    WHERE members IS NULL AND (source = 'stated' OR (
        -- A value that the customer gave and then dropped comes back only in their own words.
        SELECT count(*) = 0 FROM facts past
        WHERE (past.user_id, past.key, past.value) = (given.user_id, given.key, given.value)
            AND past.about IS NOT DISTINCT FROM given.about
            AND past.superseded_at IS NOT NULL AND past.source = 'stated'
    ))
    ORDER BY user_id, key, about
    ON CONFLICT (user_id, key, coalesce(about, '')) WHERE superseded_at IS NULL DO UPDATE SET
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
                    AND past.about IS NOT DISTINCT FROM held.about AND past.superseded_at IS NOT NULL
            )
    END;
END $$;
