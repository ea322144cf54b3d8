-- The last message that the customer's page has shown. What staff wrote before this column existed counts as seen.
ALTER TABLE sessions ADD COLUMN seen_through bigint NOT NULL DEFAULT 0;
UPDATE sessions s SET seen_through = latest.id
FROM (SELECT session_id, max(id) AS id FROM messages WHERE role = 'staff' OR name = 'notice' GROUP BY 1) AS latest
WHERE latest.session_id = s.id;
