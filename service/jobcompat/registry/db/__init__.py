"""Postgres: connections, tables, transactions and the embedded server."""
