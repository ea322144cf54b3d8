CREATE TABLE attachments (
    id text PRIMARY KEY,
    user_id text NOT NULL,
    jpeg bytea NOT NULL,
    created_at timestamptz NOT NULL,
    -- When the sweep last found the photo still in use, so that it need not look at every photo every minute.
    needed_at timestamptz NOT NULL
);
CREATE INDEX attachments_by_customer ON attachments (user_id);
CREATE INDEX attachments_by_need ON attachments (needed_at);

ALTER TABLE messages ADD COLUMN attachments text[] NOT NULL DEFAULT '{}';
ALTER TABLE actions ADD COLUMN attachments text[] NOT NULL DEFAULT '{}';
ALTER TABLE cases ADD COLUMN attachments text[] NOT NULL DEFAULT '{}';
