-- The last message that staff have seen of a ticket's conversation.
ALTER TABLE tickets ADD COLUMN read_through bigint NOT NULL DEFAULT 0;
CREATE INDEX tickets_in_queue ON tickets (priority DESC, created_at, id) INCLUDE (status, holder)
    WHERE status <> 'resolved';
CREATE INDEX tickets_resolved ON tickets (updated_at DESC, id) WHERE status = 'resolved';

-- When the case last changed its stage, which tells the note that came with that stage from earlier ones.
ALTER TABLE cases ADD COLUMN moved_at timestamptz;

-- Whether the action was completed with no back end to pay it. Null for those from before this was recorded.
ALTER TABLE actions ADD COLUMN pay_by_hand boolean;
-- Settling a refund's return has always meant that its money was sent.
UPDATE actions SET paid_at = cases.updated_at FROM cases
WHERE action_id = actions.id AND stage = 'settled' AND actions.kind = 'refund' AND paid_at IS NULL;
CREATE INDEX actions_unpaid ON actions (position)
    WHERE status = 'done' AND amount > 0 AND paid_at IS NULL AND pay_by_hand IS NOT FALSE;
CREATE INDEX actions_to_approve ON actions (position) WHERE status = 'needs_approval';
