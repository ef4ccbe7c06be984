"""Alembic's entry point. The server runs it at start, on a connection that holds the migration lock."""

from alembic import context

from jobcompat.registry.db.database import VERSION_TABLE
from jobcompat.registry.db.tables import metadata

context.configure(
    context.config.attributes["connection"], target_metadata=metadata, version_table=VERSION_TABLE
)
with context.begin_transaction():
    context.run_migrations()
