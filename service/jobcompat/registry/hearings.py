"""Load what workers have reported, for the checks."""

from collections import defaultdict
from collections.abc import Collection
from itertools import groupby
from typing import Final

from sqlalchemy import func, select

from jobcompat.checks.history.hearings import RECENT, Hearing, Parked, holding
from jobcompat.registry.db.conditions import among_given
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import apps, parked_jobs, releases, worker_reports

_OF_APPS: Final = among_given(apps.c.name, "apps")
_WHO: Final = apps.c.name, *worker_reports.c["app_id", "environment", "pool", "release"]
_last = select(*_WHO, func.max(worker_reports.c.heard_at).label("at")).join_from(worker_reports, apps)
_LAST: Final = _last.where(_OF_APPS).group_by(*_WHO).subquery()
# A label is looked up only now, so a release that is registered late is known at once.
_HEARINGS: Final = (
    select(_LAST, releases.c.serial)
    .outerjoin(releases, (releases.c.app_id == _LAST.c.app_id) & (releases.c.label == _LAST.c.release))
    .order_by(_LAST.c.environment, _LAST.c.pool, _LAST.c.release)
)
_PARKED: Final = (
    select(parked_jobs, apps.c.name).join(apps).where(_OF_APPS).order_by(*parked_jobs.primary_key)
)


async def load_hearings(
    tx: Transaction, names: Collection[str]
) -> tuple[dict[str, list[Hearing]], list[Parked]]:
    """The hearings by app, and what any of the apps has parked."""
    hearings: dict[str, list[Hearing]] = defaultdict(list)
    for row in await tx.db.execute(_HEARINGS, {"apps": list(names)}):
        is_recent = tx.now < row.at + RECENT
        hearings[row.name].append(
            Hearing(row.environment, row.pool, row.release, row.serial, row.at, is_recent)
        )
    return hearings, await _parked(tx, hearings) if hearings else []


async def _parked(tx: Transaction, hearings: dict[str, list[Hearing]]) -> list[Parked]:
    found = []
    rows = await tx.db.execute(_PARKED, {"apps": list(hearings)})
    for (app, environment, pool), group in groupby(rows, lambda row: (row.name, row.environment, row.pool)):
        # Jobs with no known id may have been parked until the pool's last report.
        reports = (h.at for h in hearings[app] if (h.environment, h.pool) == (environment, pool))
        latest = max(reports, default=tx.now)
        of_the_pool = [
            Parked(
                app,
                environment,
                pool,
                r.job or None,
                r.since,
                r.first_heard,
                r.last_heard if r.job else latest,
            )
            for r in group
        ]
        found += holding(of_the_pool)
    return found
