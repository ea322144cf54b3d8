-- True from when stock settles a restock alert until the customer has been sent a notice of it.
ALTER TABLE cases ADD COLUMN notice_due boolean NOT NULL DEFAULT false;
CREATE INDEX cases_with_a_notice_due ON cases (position) WHERE notice_due;
CREATE INDEX open_restock_alerts ON cases (position) WHERE subject = 'restock' AND stage = 'open';
