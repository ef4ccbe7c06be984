"""What people have acknowledged."""

from datetime import datetime
from typing import Any, Final

from sqlalchemy import ColumnElement, Row, exists, select

from jobcompat.checks.report import Part
from jobcompat.messages import Page
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import acknowledgements, apps, jobs
from jobcompat.registry.paging import Paging
from jobcompat.registry.redaction import hidden_links, redact_message
from jobcompat.registry.viewer import Viewer

_earlier = acknowledgements.alias()
_SAID: Final = ("job_id", "created_at", "code", "message")
# The parts of a finding have rows of their own, after its row and with its words.
IS_A_FINDING: Final = ~exists().where(
    _earlier.c.id < acknowledgements.c.id, *(_earlier.c[name] == acknowledgements.c[name] for name in _SAID)
)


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

    def entry(r: Row[Any]) -> AcknowledgedBreak:
        message = redact_message(hidden, r.code, r.message)
        by, at = r.created_by, r.created_at
        return AcknowledgedBreak(r.app, r.job, r.key, r.code, message=message, reason=r.reason, by=by, at=at)

    query = select(acknowledgements, jobs.c.name.label("job"), apps.c.name.label("app"))
    query = query.select_from(acknowledgements.join(jobs).join(apps)).where(which, IS_A_FINDING)
    return await paging.of(tx, query, acknowledgements.c.id, entry, newest_first=True)
