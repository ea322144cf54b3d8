-- What the shop itself has said of an order, apart from what the agent did to it: its furthest status, and a
-- fingerprint of each address. They tell a stale export from news.
ALTER TABLE orders ADD COLUMN shop_status text, ADD COLUMN shop_addresses text[] NOT NULL DEFAULT '{}';
