CREATE EXTENSION IF NOT EXISTS vector;

-- LangGraph's own tables, as PostgresSaver.setup() leaves them at its version 9. A server may share them, and may
-- have made them first. Its indexes on thread_id alone are left out: each primary key starts with that column.
CREATE TABLE IF NOT EXISTS checkpoint_migrations (v integer PRIMARY KEY);
INSERT INTO checkpoint_migrations SELECT generate_series(0, 9) ON CONFLICT DO NOTHING;

CREATE TABLE IF NOT EXISTS checkpoints (
    thread_id text NOT NULL,
    checkpoint_ns text NOT NULL DEFAULT '',
    checkpoint_id text NOT NULL,
    parent_checkpoint_id text,
    type text,
    checkpoint jsonb NOT NULL,
    metadata jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
);

CREATE TABLE IF NOT EXISTS checkpoint_blobs (
    thread_id text NOT NULL,
    checkpoint_ns text NOT NULL DEFAULT '',
    channel text NOT NULL,
    version text NOT NULL,
    type text NOT NULL,
    blob bytea,
    PRIMARY KEY (thread_id, checkpoint_ns, channel, version)
);
-- A window of messages is rewritten every turn. Kept in its row, it costs no second table and index.
ALTER TABLE checkpoint_blobs ALTER COLUMN blob SET STORAGE MAIN;

CREATE TABLE IF NOT EXISTS checkpoint_writes (
    thread_id text NOT NULL,
    checkpoint_ns text NOT NULL DEFAULT '',
    checkpoint_id text NOT NULL,
    task_id text NOT NULL,
    idx integer NOT NULL,
    channel text NOT NULL,
    type text,
    blob bytea NOT NULL,
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
);
ALTER TABLE checkpoint_writes ADD COLUMN IF NOT EXISTS task_path text NOT NULL DEFAULT '';

-- A process's lock connection holds `guard` for as long as it lives. If the guard can be had, that connection is
-- gone, and its thread locks with it. The probe is shared, so that two probes never mistake each other for the holder.
CREATE FUNCTION assert_lock_held(guard bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF pg_try_advisory_xact_lock_shared(guard) THEN
        RAISE EXCEPTION 'the lock on this session was lost' USING ERRCODE = 'CK001';
    END IF;
    RETURN true;
END $$;

-- Whether a turn may still write: see Fence. A writer that is no turn has no guard. hold_customer comes with sessions.
CREATE FUNCTION pass_fence(guard bigint, customer text, epoch integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF guard IS NULL THEN
        RETURN true;
    END IF;
    PERFORM assert_lock_held(guard);
    RETURN hold_customer(customer, epoch);
END $$;

-- Stores a checkpoint with its blobs, and drops all but the thread's newest `keep` with what only those others used.
-- `parts` says where each blob lies in `bytes`. Plans are cached, and one made while the tables were small would go
-- on scanning them.
CREATE FUNCTION save_checkpoint(
    thread text, ns text, id text, parent text, body jsonb, meta jsonb, parts json, bytes bytea, keep integer
) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    oldest text;
BEGIN
    INSERT INTO checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob)
    SELECT thread, ns, channel, body -> 'channel_versions' ->> channel, type, substr(bytes, start + 1, size)
    FROM json_to_recordset(parts) AS part (channel text, type text, start integer, size integer)
    ON CONFLICT DO NOTHING;

    INSERT INTO checkpoints (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, checkpoint, metadata)
    VALUES (thread, ns, id, parent, body, meta)
    ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id) DO UPDATE SET checkpoint = body, metadata = meta;

    SELECT checkpoint_id INTO oldest FROM checkpoints WHERE thread_id = thread AND checkpoint_ns = ns
    ORDER BY checkpoint_id DESC OFFSET keep - 1 LIMIT 1;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    WITH kept AS MATERIALIZED (
        SELECT checkpoint -> 'channel_versions' AS versions FROM checkpoints
        WHERE thread_id = thread AND checkpoint_ns = ns AND checkpoint_id >= oldest
    ), old_checkpoints AS (
        DELETE FROM checkpoints WHERE thread_id = thread AND checkpoint_ns = ns AND checkpoint_id < oldest
    ), old_writes AS (
        DELETE FROM checkpoint_writes WHERE thread_id = thread AND checkpoint_ns = ns AND checkpoint_id < oldest
    )
    DELETE FROM checkpoint_blobs WHERE thread_id = thread AND checkpoint_ns = ns
    AND NOT EXISTS (SELECT FROM kept WHERE versions ->> channel = version);
END $$;
