"""Reading the audit log. Each write adds its entry in its own transaction, and none is ever changed."""

from functools import partial
from typing import Any

import msgspec
from sqlalchemy import Row, select

from jobcompat.messages import AuditEntry, Page
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import audit
from jobcompat.registry.paging import Paging
from jobcompat.registry.redaction import hidden_links, redact_message
from jobcompat.registry.viewer import Viewer


async def list_entries(store: Store, viewer: Viewer, app: str | None, paging: Paging) -> Page[AuditEntry]:
    """The newest first. With no `app`, those of the whole registry."""
    query = select(audit) if app is None else select(audit).where(audit.c.app == app)
    async with store.read() as tx:
        hidden = await hidden_links(tx, viewer)
        return await paging.of(tx, query, audit.c.id, partial(_entry, hidden), newest_first=True)


def _entry(hidden: set[str], row: Row[Any]) -> AuditEntry:
    detail = msgspec.json.decode(row.detail)
    if row.action == "acknowledged":
        detail["message"] = redact_message(hidden, detail["code"], detail["message"])
    return AuditEntry(row.id, row.created_at, row.created_by, action=row.action, app=row.app, detail=detail)
