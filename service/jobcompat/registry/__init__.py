"""Postgres: the tables, the transactions and the embedded server."""
