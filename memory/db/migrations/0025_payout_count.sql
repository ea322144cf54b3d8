-- Counting the payouts asks of each order whether its import shows a refund. This answers without reading its record.
CREATE INDEX orders_with_refunds_shown ON orders (order_id) WHERE (record #>> '{bookkeeping,echoed}')::numeric > 0;
