"""Fitting a backup's SQL to the database that it is loaded into."""

import re
from collections.abc import Iterable, Iterator

from memory.db.database import connect

_NAME = rb'(?:\w+|"[^"]+")'
_EXTENSION = re.compile(rb"(?<=^CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA )" + _NAME)
# The schema before each of pgvector's types, operator classes and functions that the migrations use.
_VECTOR_SCHEMA = re.compile(_NAME + rb"(?=\.(?:(?:halfvec|vector)(?:_\w+_ops)?|bit_hamming_ops|binary_quantize)\b)")


def fitted(lines: Iterable[bytes], url: str) -> Iterator[bytes]:
    """The script's lines, using the database's schemas where they exist and pgvector wherever it is installed."""
    with connect(url) as conn:
        schemas = conn.execute("SELECT quote_ident(nspname) AS name FROM pg_namespace").fetchall()
        (vector,) = conn.execute(
            """SELECT coalesce((SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'),
                               quote_ident(current_schema()), 'public') AS schema"""
        )
    # Servers before 17 lack this setting.
    needless = {b"SET transaction_timeout = 0;", *(f"CREATE SCHEMA {row['name']};".encode() for row in schemas)}
    in_rows = False
    for line in lines:
        if in_rows:
            in_rows = line != b"\\.\n"
            yield line
        elif line.rstrip() not in needless:
            in_rows = line.startswith(b"COPY ")
            schema = _EXTENSION if line.startswith(b"CREATE EXTENSION") else _VECTOR_SCHEMA
            yield schema.sub(lambda _: vector["schema"].encode(), line)
