-- Who did what, by ids alone. It holds no customer text, so erasure leaves it as it is.
CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    role text NOT NULL,
    actor text NOT NULL,
    event text NOT NULL,
    user_id text,
    ids jsonb NOT NULL
);
CREATE INDEX audit_by_customer ON audit (user_id, id);

-- The service's role may only read and add. This holds a service that runs as the table's owner to the same.
CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit trail is append-only' USING ERRCODE = 'insufficient_privilege';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit EXECUTE FUNCTION refuse_audit_change();

-- The webhook that tells staff of a ticket is tried until it answers.
ALTER TABLE tickets ADD COLUMN notify_attempts integer NOT NULL DEFAULT 0, ADD COLUMN notify_after timestamptz;
CREATE INDEX tickets_to_notify ON tickets (created_at) WHERE NOT notified AND status = 'waiting';

CREATE INDEX messages_unanswered ON messages (at) WHERE unanswered;
