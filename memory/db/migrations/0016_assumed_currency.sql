-- Every import looks for products whose currency is still a guess, and there are seldom any.
CREATE INDEX products_with_assumed_currency ON products (sku) WHERE record ? 'currency_assumed';
