"""Connecting as psql would. asyncpg reads only some of a URL, and takes the rest for settings."""
