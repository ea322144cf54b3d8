-- A row for each product, with what search needs of all its variants. It is derived from `products`.
CREATE TABLE listings (
    family text PRIMARY KEY,
    terms tsvector NOT NULL DEFAULT '',
    -- The version of the thesaurus that gave the terms; '' while the listing waits for them.
    worded_as text NOT NULL DEFAULT '',
    low_price numeric(14, 2),
    high_price numeric(14, 2),
    -- The text that is embedded, and the vector space of its embedding; '' while it waits for one.
    gist text NOT NULL DEFAULT '',
    indexed_as text NOT NULL DEFAULT '',
    embedding halfvec
);
CREATE INDEX listings_by_term ON listings USING gin (terms) WITH (fastupdate = off);
CREATE INDEX listings_by_wording ON listings (worded_as);
CREATE INDEX listings_by_indexing ON listings (indexed_as);
-- An index needs one size of vector, and models differ. The signs of the first 384 numbers find the neighbours of any.
CREATE INDEX listings_by_meaning ON listings USING hnsw ((binary_quantize(embedding)::bit(384)) bit_hamming_ops);

INSERT INTO listings (family) SELECT DISTINCT family FROM products;
