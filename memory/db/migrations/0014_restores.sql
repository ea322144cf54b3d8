-- Each time that a backup was loaded, and the orders on which actions may have been lost with it.
CREATE TABLE restores (
    restored_at timestamptz NOT NULL DEFAULT now(),
    -- Null when they are not known: then it is every order placed before the restore.
    order_ids text[]
);
