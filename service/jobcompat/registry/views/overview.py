"""The whole registry at a glance: what runs, and what needs attention."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Final

from sqlalchemy import func, select

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model
from jobcompat.messages import Page, ScanEntry
from jobcompat.registry.db import tables
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import acknowledgements, jobs, submissions
from jobcompat.registry.queries import Paging
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.acknowledgements import AcknowledgedBreak, acknowledged, last_scans
from jobcompat.registry.views.lists import Cursor, sliced, within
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
    apps, name = viewer.apps, tables.apps.c.name
    live = select(func.count()).where(jobs.c.app_id == tables.apps.c.id, ~jobs.c.removed).scalar_subquery()
    async with store.read() as tx:
        running = await pools(tx, apps)
        rollouts = sorted((pool for pool in running if pool.rolling_out), key=lambda pool: pool.since)
        unknown = _unknown(await last_scans(tx, apps))
        app_count, job_count, refusals, given = await _counts(tx, apps)
        return Overview(
            Totals(
                app_count, job_count, len(rollouts), refusals, given, sum(entry.count for entry in unknown)
            ),
            await Paging(pages.apps, _APPS).of(
                tx,
                select(name, live.label("jobs")).where(within(name, apps)),
                name,
                lambda row: AppSummary(row.name, row.jobs, [p for p in running if p.app == row.name]),
            ),
            sliced(rollouts, pages.rollouts, _FEW),
            await recent(tx, viewer, apps, Paging(pages.refusals, _FEW), only_refused=True),
            await migrations(tx, viewer, pages.migrations),
            await acknowledged(tx, viewer, within(name, apps), Paging(pages.acknowledged, _FEW)),
            sliced(unknown, pages.unknown_jobs, _FEW),
        )


async def _counts(tx: Transaction, apps: Collection[str] | None) -> tuple[int, ...]:
    count, seen = select(func.count()), within(tables.apps.c.name, apps)
    refused = submissions.c.verdict != "compatible", submissions.c.created_at > tx.now - _LATELY
    counts = (
        count.select_from(tables.apps).where(seen),
        count.select_from(jobs.join(tables.apps)).where(seen, ~jobs.c.removed),
        count.where(within(submissions.c.app, apps), *refused),
        count.select_from(acknowledgements.join(jobs).join(tables.apps)).where(
            seen, acknowledgements.c.created_at > tx.now - _LATELY
        ),
    )
    return tuple((await tx.db.execute(select(*(query.scalar_subquery() for query in counts)))).one())


def _unknown(scans: list[tuple[str, ScanEntry]]) -> list[UnknownJobs]:
    found = []
    for app, scan in scans:
        counts = [(id, tally.unknown.count) for id, tally in scan.counts.jobs.items()]
        for id, count in [*counts, (None, scan.counts.nameless)]:
            if count:
                found.append(UnknownJobs(app, scan.environment, id, count, scan.created_at))
    return sorted(found, key=lambda entry: -entry.count)
