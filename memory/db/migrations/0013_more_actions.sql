-- Any kind beyond the built-in ones is a shop's own task, which has fields and an outcome in place of an order.
ALTER TABLE actions
    DROP CONSTRAINT actions_kind_check,
    ALTER COLUMN order_id DROP NOT NULL,
    ADD CONSTRAINT built_in_kinds_have_an_order CHECK (
        (order_id IS NOT NULL) = (kind IN ('refund', 'exchange', 'cancel_order', 'change_address', 'change_items'))),
    ADD COLUMN details jsonb NOT NULL DEFAULT '{}',
    ADD COLUMN outcome text,
    ADD COLUMN recipient text,
    ADD COLUMN phone text,
    ADD COLUMN never_came boolean NOT NULL DEFAULT false,
    ADD COLUMN after_refusal boolean NOT NULL DEFAULT false,
    ADD COLUMN lacks_photo boolean NOT NULL DEFAULT false;

-- Whether a refund that the shop reports is ours is now decided when it is reported. For earlier reports that cannot be
-- known, so one that could be ours is taken for ours, and staff approve the order's next refund.
UPDATE orders SET record = record || jsonb_build_object(
    'bookkeeping', jsonb_build_object('echoed', record ->> 'refunded', 'refunded_in_doubt', true))
FROM (
    SELECT order_id, array_agg(amount) || sum(amount) AS sums FROM actions
    WHERE status IN ('sending', 'done') AND amount > 0 GROUP BY order_id
    HAVING NOT bool_or(approval IS NOT DISTINCT FROM 'unclear_history')
) AS ours
WHERE orders.order_id = ours.order_id AND (record ->> 'refunded')::numeric = ANY(ours.sums);
