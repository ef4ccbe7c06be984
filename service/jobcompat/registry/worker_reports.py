"""Taking what workers say they run. A report takes no app's lock, no serial and no audit entry."""

import re
from datetime import UTC, datetime
from typing import Final

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from jobcompat.checks.history.hearings import PATIENCE
from jobcompat.contracts.model import NAME
from jobcompat.errors import InvalidInput
from jobcompat.messages import WorkerReport
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import ANY_JOB, apps, parked_jobs, webhooks, worker_reports
from jobcompat.registry.history import no_app
from jobcompat.registry.webhooks import episodes

# With a job's id, they must fit an entry of Postgres's index.
_MOST_NAME_BYTES: Final = 1500
_LONGEST_ID: Final = 255
_EARLIEST: Final = datetime(2000, 1, 1, tzinfo=UTC)

_SAID: Final = [column for column in worker_reports.c if column is not worker_reports.c.app_id]
_OF_THE_APP: Final = select(apps.c.id, *(bindparam(c.name, type_=c.type) for c in _SAID))
_report = insert(worker_reports).from_select(
    [worker_reports.c.app_id, *_SAID], _OF_THE_APP.where(apps.c.name == bindparam("app"))
)
_LISTENING: Final = select(webhooks).join(apps).where(apps.c.name == bindparam("app"), ~webhooks.c.is_gone)
_REPORT: Final = _report.on_conflict_do_update(
    constraint=worker_reports.primary_key,
    set_={name: _report.excluded[name] for name in ("put_back", "parked", "heard_at")},
).returning(worker_reports.c.app_id, _LISTENING.exists().label("has_webhook"))

_parked = insert(parked_jobs)
_NAMED: Final = _parked.on_conflict_do_update(
    constraint=parked_jobs.primary_key,
    set_={
        "since": func.least(parked_jobs.c.since, _parked.excluded.since),
        "last_heard": _parked.excluded.last_heard,
    },
)
# It writes only once, so the workers of a pool do not queue for this row.
_UNNAMED: Final = _parked.on_conflict_do_nothing()
_EMPTIED: Final = delete(parked_jobs).where(
    *(column == bindparam(column.name) for column in parked_jobs.c["app_id", "environment", "pool"])
)


async def record(store: Store, app: str, report: WorkerReport) -> None:
    store.check_native([app])
    names = report.environment + report.pool + report.release + report.worker
    if len(names.encode()) > _MOST_NAME_BYTES:
        raise InvalidInput(f"the names in a report can have {_MOST_NAME_BYTES:,} bytes together")
    place = {"environment": report.environment, "pool": report.pool}
    who = {"app": app, "release": report.release, "worker": report.worker}
    async with store.write((), None) as tx:
        counts = {"put_back": report.put_back, "parked": report.parked, "heard_at": tx.now}
        stored = (await tx.db.execute(_REPORT, {**place, **who, **counts})).first()
        if stored is None:
            raise no_app(app)
        pool = {"app_id": stored.app_id, **place}
        has_parked = await _note_parked(tx, pool, report)
        if stored.has_webhook:
            await episodes.tell(tx, app, pool, report, has_parked)


async def _note_parked(tx: Transaction, pool: dict[str, object], report: WorkerReport) -> bool | None:
    """Gives whether the pool now has parked jobs, if the report says."""
    heard = {**pool, "first_heard": tx.now, "last_heard": tx.now}
    if report.parked == 0:
        await tx.db.execute(_EMPTIED, pool)
    elif report.parked:
        await tx.db.execute(_UNNAMED, {**heard, "job": ANY_JOB, "since": tx.now - PATIENCE})
    # An id comes from a message and a time from a worker's clock. Neither may cost the report.
    named = [
        {**heard, "job": id, "since": min(max(since, _EARLIEST), tx.now)}
        for id, since in sorted(report.parked_jobs.items())
        if len(id) <= _LONGEST_ID and re.search(NAME, id)
    ]
    if named:
        await tx.db.execute(_NAMED, named)
        return True
    return None if report.parked is None else report.parked > 0
