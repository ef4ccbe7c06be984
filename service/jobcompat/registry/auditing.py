"""Reading the audit log. Each write adds its entry in its own transaction, and none is ever changed."""

from typing import Any

import msgspec
from sqlalchemy import Row, select

from jobcompat.messages import Page
from jobcompat.registry.browsing import Paging
from jobcompat.registry.store import Store
from jobcompat.registry.tables import audit
from jobcompat.tokens import AuditEntry


async def list_entries(store: Store, app: str | None, paging: Paging) -> Page[AuditEntry]:
    """The newest first. With no `app`, those of the whole registry."""
    query = select(audit) if app is None else select(audit).where(audit.c.app == app)
    async with store.read() as tx:
        return await paging.of(tx, query, audit.c.id, _entry, newest_first=True)


def _entry(row: Row[Any]) -> AuditEntry:
    return AuditEntry(
        row.id, row.created_at, row.created_by, row.action, row.app, msgspec.json.decode(row.detail)
    )
