CREATE TABLE orders (
    order_id text PRIMARY KEY,
    record jsonb NOT NULL,
    user_id text GENERATED ALWAYS AS (record ->> 'user_id') STORED,
    placed_at timestamptz
);
CREATE INDEX orders_by_customer ON orders (user_id, placed_at DESC NULLS LAST);

CREATE TABLE products (
    sku text PRIMARY KEY,
    family text NOT NULL,
    title text NOT NULL,
    terms text[] NOT NULL,
    record jsonb NOT NULL
);
CREATE INDEX products_by_family ON products (family);
CREATE INDEX products_by_title ON products (title);
CREATE INDEX products_by_term ON products USING gin (terms);

CREATE TABLE actions (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    user_id text NOT NULL,
    session_id text NOT NULL,
    order_id text NOT NULL REFERENCES orders,
    kind text NOT NULL CHECK (kind IN ('refund', 'exchange', 'cancel_order', 'change_address')),
    status text NOT NULL CHECK (status IN (
        'proposed', 'declined', 'lapsed', 'needs_approval', 'rejected', 'sending', 'failed', 'done', 'withdrawn')),
    amount numeric(14, 2) NOT NULL,
    currency text NOT NULL,
    items jsonb NOT NULL,
    address text,
    reason text,
    -- What the customer claimed, and what the policy made of it.
    faulty boolean NOT NULL DEFAULT false,
    spoiled boolean NOT NULL DEFAULT false,
    arrived boolean NOT NULL DEFAULT false,
    approval text,
    needs_return boolean NOT NULL DEFAULT false,
    -- The message that said yes, so that its retry reports this action and does nothing.
    agreed_by text,
    -- False from an outcome that came between turns until the customer next hears of it.
    told boolean NOT NULL DEFAULT true,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    -- The outbox: a `sending` action is offered to the shop until it answers.
    attempts integer NOT NULL DEFAULT 0,
    next_attempt_at timestamptz
);
CREATE INDEX actions_by_customer ON actions (user_id, position);
CREATE INDEX actions_by_order ON actions (order_id);
CREATE INDEX actions_waiting ON actions (status, next_attempt_at) WHERE status IN ('sending', 'needs_approval');
CREATE UNIQUE INDEX one_open_proposal_a_session ON actions (session_id) WHERE status = 'proposed';
CREATE UNIQUE INDEX one_cancellation_an_order ON actions (order_id)
    WHERE kind = 'cancel_order' AND status IN ('needs_approval', 'sending', 'done');

-- Units of an order line that a live refund or exchange holds. No unit can be held twice.
CREATE TABLE claimed_units (
    order_id text NOT NULL REFERENCES orders,
    line text NOT NULL,
    unit integer NOT NULL,
    action_id text NOT NULL REFERENCES actions,
    PRIMARY KEY (order_id, line, unit)
);
CREATE INDEX claimed_units_by_action ON claimed_units (action_id);

CREATE TABLE tickets (
    id text PRIMARY KEY,
    user_id text NOT NULL,
    session_id text NOT NULL,
    status text NOT NULL CHECK (status IN ('waiting', 'claimed', 'resolved')),
    cause text NOT NULL,
    priority integer NOT NULL,
    briefing jsonb NOT NULL,
    holder text,
    -- While a ticket waits, the agent is silent until this time; once it is claimed, until it is resolved.
    holds_until timestamptz,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    notified boolean NOT NULL DEFAULT false
);
CREATE INDEX tickets_by_customer ON tickets (user_id);
CREATE UNIQUE INDEX one_open_ticket_a_session ON tickets (session_id) WHERE status <> 'resolved';

CREATE TABLE cases (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    user_id text NOT NULL,
    session_id text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('return', 'parcel', 'promise', 'request')),
    stage text NOT NULL CHECK (stage IN ('open', 'awaiting_parcel', 'in_transit', 'received', 'settled', 'withdrawn')),
    order_id text REFERENCES orders,
    action_id text UNIQUE REFERENCES actions,
    -- The kind of parcel trouble or of request.
    subject text,
    -- What the customer said, or what staff promised.
    note text,
    details jsonb NOT NULL DEFAULT '{}',
    tracking_number text,
    priority integer NOT NULL DEFAULT 0,
    due_at timestamptz,
    -- The news that the customer last heard, so that each piece is told once.
    told text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
);
CREATE INDEX cases_by_customer ON cases (user_id, position);
CREATE INDEX cases_open ON cases (due_at) WHERE stage NOT IN ('settled', 'withdrawn');
CREATE UNIQUE INDEX one_open_parcel_case_an_order ON cases (order_id) WHERE kind = 'parcel' AND stage = 'open';
