"""The whole registry at a glance: what runs, and what needs attention."""

from datetime import datetime, timedelta
from typing import Any, Final

from sqlalchemy import Row, func, select

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model
from jobcompat.messages import Page, ScanEntry
from jobcompat.registry.db.conditions import within
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import IS_A_JOB, acknowledgements, apps, jobs, submissions
from jobcompat.registry.paging import Cursor, Paging, sliced
from jobcompat.registry.scans import last_scans
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.acknowledgements import IS_A_FINDING, AcknowledgedBreak, acknowledged
from jobcompat.registry.views.migrations import Migration, migrations
from jobcompat.registry.views.pools import Pool, pools
from jobcompat.registry.views.registrations import RegistrationSummary, recent

_FEW: Final = 5
_APPS: Final = 20
_LATELY: Final = timedelta(days=7)


class OverviewPages(Model, frozen=True):
    apps: Cursor = None
    rollouts: Cursor = None
    refusals: Cursor = None
    migrations: Cursor = None
    acknowledged: Cursor = None
    unknown_jobs: Cursor = None


class Totals(Part, frozen=True):
    """`refusals` and `acknowledged` are those of the last seven days. `unknown` counts queued jobs."""

    apps: int
    jobs: int
    rollouts: int
    refusals: int
    acknowledged: int
    unknown: int


class AppSummary(Part, frozen=True):
    name: str
    jobs: int
    pools: list[Pool]


class UnknownJobs(Part, frozen=True):
    """Queued jobs that fit no version. `job` is null for those that have no id."""

    app: str
    environment: str
    broker: str
    job: str | None
    count: int
    scanned_at: datetime


class Overview(Part, frozen=True):
    totals: Totals
    apps: Page[AppSummary]
    rollouts: Page[Pool]
    refusals: Page[RegistrationSummary]
    migrations: Page[Migration]
    acknowledged: Page[AcknowledgedBreak]
    unknown_jobs: Page[UnknownJobs]


async def overview(store: Store, viewer: Viewer, pages: OverviewPages) -> Overview:
    seen = within(apps.c.name, viewer.apps)
    job_count = (
        select(func.count()).where(jobs.c.app_id == apps.c.id, ~jobs.c.removed, IS_A_JOB).scalar_subquery()
    )
    listed = select(apps.c.name, job_count.label("jobs")).where(seen)

    def summary(row: Row[Any]) -> AppSummary:
        return AppSummary(row.name, row.jobs, [pool for pool in running if pool.app == row.name])

    async with store.read() as tx:
        running = await pools(tx, viewer.apps)
        rollouts = sorted((pool for pool in running if pool.rolling_out), key=lambda pool: pool.since)
        unknown = _unknown(await last_scans(tx, viewer.apps))
        return Overview(
            totals=await _totals(tx, viewer, len(rollouts), sum(entry.count for entry in unknown)),
            apps=await Paging(pages.apps, _APPS).of(tx, listed, apps.c.name, summary),
            rollouts=sliced(rollouts, pages.rollouts, _FEW),
            refusals=await recent(tx, viewer, viewer.apps, Paging(pages.refusals, _FEW), only_refused=True),
            migrations=await migrations(tx, viewer, running, pages.migrations),
            acknowledged=await acknowledged(tx, viewer, seen, Paging(pages.acknowledged, _FEW)),
            unknown_jobs=sliced(unknown, pages.unknown_jobs, _FEW),
        )


async def _totals(tx: Transaction, viewer: Viewer, rollouts: int, unknown: int) -> Totals:
    count, seen, since = select(func.count()), within(apps.c.name, viewer.apps), tx.now - _LATELY
    refused = submissions.c.verdict != "compatible", submissions.c.created_at > since
    given = count.select_from(acknowledgements.join(jobs).join(apps))
    counts = {
        "apps": count.select_from(apps).where(seen),
        "jobs": count.select_from(jobs.join(apps)).where(seen, ~jobs.c.removed, IS_A_JOB),
        "refusals": count.where(within(submissions.c.app, viewer.apps), *refused),
        "acknowledged": given.where(seen, IS_A_FINDING, acknowledgements.c.created_at > since),
    }
    result = await tx.db.execute(select(*(query.label(name) for name, query in counts.items())))
    return Totals(**result.one()._asdict(), rollouts=rollouts, unknown=unknown)


def _unknown(scans: list[tuple[str, ScanEntry]]) -> list[UnknownJobs]:
    found = []
    for app, scan in scans:
        counts = [(id, tally.unknown.count) for id, tally in scan.counts.jobs.items()]
        for id, count in [*counts, (None, scan.counts.nameless)]:
            if count:
                found.append(UnknownJobs(app, scan.environment, scan.broker, id, count, scan.created_at))
    return sorted(found, key=lambda entry: -entry.count)
