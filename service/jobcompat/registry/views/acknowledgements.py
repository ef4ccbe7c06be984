"""What people have acknowledged, and what scans have found."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, select

from jobcompat.checks.report import Part
from jobcompat.messages import Counts, Page, ScanEntry
from jobcompat.registry.db import tables
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import acknowledgements, jobs, scans
from jobcompat.registry.queries import Paging
from jobcompat.registry.redaction import hidden_links, redact_message
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.lists import within


class AcknowledgedBreak(Part, frozen=True):
    app: str
    job: str
    key: str
    code: str
    message: str
    reason: str
    by: str | None
    at: datetime


async def acknowledged(
    tx: Transaction, viewer: Viewer, which: ColumnElement[bool], paging: Paging
) -> Page[AcknowledgedBreak]:
    """`which` is a condition on the job or its app."""
    hidden = await hidden_links(tx, viewer)
    query = select(acknowledgements, jobs.c.name.label("job"), tables.apps.c.name.label("app"))
    return await paging.of(
        tx,
        query.select_from(acknowledgements.join(jobs).join(tables.apps)).where(which),
        acknowledgements.c.id,
        lambda r: AcknowledgedBreak(
            r.app,
            r.job,
            r.key,
            r.code,
            redact_message(hidden, r.code, r.message),
            r.reason,
            r.created_by,
            r.created_at,
        ),
        newest_first=True,
    )


async def last_scans(tx: Transaction, apps: Collection[str] | None) -> list[tuple[str, ScanEntry]]:
    """Each with its app's name."""
    app = tables.apps.c.name
    query = select(scans, app).join(tables.apps).where(within(app, apps)).order_by(app, scans.c.environment)
    decode = msgspec.json.Decoder(Counts).decode
    rows = await tx.db.execute(query)
    return [(r.name, ScanEntry(r.environment, decode(r.counts), r.created_at, r.created_by)) for r in rows]
