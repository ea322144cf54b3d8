-- Counts an order's actions as they are agreed, which need not be as they were proposed. The shop gets them so.
ALTER TABLE actions ADD COLUMN agreed_rank integer;

-- A case is owed to the shop's back end while its revision is ahead of the one reported.
ALTER TABLE cases
    ADD COLUMN revision integer NOT NULL DEFAULT 1,
    ADD COLUMN reported_revision integer NOT NULL DEFAULT 0,
    ADD COLUMN report_attempts integer NOT NULL DEFAULT 0,
    ADD COLUMN next_report_at timestamptz NOT NULL DEFAULT '2000-01-01Z';
CREATE INDEX cases_unreported ON cases (next_report_at, position) WHERE reported_revision < revision;

CREATE FUNCTION next_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.revision := OLD.revision + 1;
    RETURN NEW;
END $$;

CREATE TRIGGER case_changed BEFORE UPDATE ON cases FOR EACH ROW
WHEN ((OLD.stage, OLD.subject, OLD.details, OLD.tracking_number, OLD.priority, OLD.due_at) IS DISTINCT FROM
      (NEW.stage, NEW.subject, NEW.details, NEW.tracking_number, NEW.priority, NEW.due_at))
EXECUTE FUNCTION next_revision();
