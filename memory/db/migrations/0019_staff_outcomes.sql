ALTER TABLE cases
    DROP CONSTRAINT cases_stage_check,
    ADD CONSTRAINT cases_stage_check CHECK (
        stage IN ('open', 'awaiting_parcel', 'in_transit', 'received', 'settled', 'withdrawn', 'rejected')),
    -- What staff last said to the customer about it.
    ADD COLUMN staff_note text,
    ADD COLUMN staff_note_at timestamptz,
    -- Where it stood before staff last moved it, so that the move can be undone.
    ADD COLUMN earlier_stage text,
    ADD COLUMN earlier_due_at timestamptz;

DROP INDEX cases_open;
CREATE INDEX cases_open ON cases (due_at) WHERE stage NOT IN ('settled', 'withdrawn', 'rejected');

ALTER TABLE actions
    ADD COLUMN staff_note text,
    ADD COLUMN staff_note_at timestamptz,
    -- When staff paid its amount by hand.
    ADD COLUMN paid_at timestamptz;
