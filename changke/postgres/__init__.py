"""The embedded Postgres server, and backups."""
