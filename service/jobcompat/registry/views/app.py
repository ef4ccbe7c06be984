"""One app: its jobs, releases and settings, and what runs where."""

from datetime import datetime
from typing import Final

from sqlalchemy import func, select

from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model
from jobcompat.messages import HeardPool, Page, ReleaseEntry, ScanEntry
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import IS_A_JOB, jobs
from jobcompat.registry.history import need_app, settings
from jobcompat.registry.paging import Cursor, Paging, sliced
from jobcompat.registry.queries import releases_of
from jobcompat.registry.scans import last_scans
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.heard import heard_pools
from jobcompat.registry.views.pools import Pool, pools
from jobcompat.registry.views.registrations import RegistrationSummary, recent
from jobcompat.registry.views.search import JobSummary, Words, find_jobs

_FEW: Final = 8
_POOLS: Final = 20


class AppPages(Model, frozen=True):
    q: Words = ""
    jobs: Cursor = None
    pools: Cursor = None
    heard: Cursor = None
    releases: Cursor = None
    registrations: Cursor = None


class ScanSummary(Part, frozen=True):
    """With `gaps`, the scan is incomplete. The `unopened` messages were only counted."""

    environment: str
    broker: str
    framework: str
    total: int
    unknown: int
    unopened: int
    gaps: tuple[str, ...]
    created_at: datetime


class AppView(Part, frozen=True):
    name: str
    config: Settings
    job_count: int
    pools: Page[Pool]
    heard: Page[HeardPool]
    jobs: Page[JobSummary]
    releases: Page[ReleaseEntry]
    registrations: Page[RegistrationSummary]
    scans: list[ScanSummary]


async def app_view(store: Store, viewer: Viewer, name: str, pages: AppPages) -> AppView:
    async with store.read() as tx:
        app = await need_app(tx.db, name)
        job_count = await tx.db.scalar(
            select(func.count()).where(jobs.c.app_id == app.id, ~jobs.c.removed, IS_A_JOB)
        )
        return AppView(
            name,
            config=settings(app.config),
            job_count=job_count or 0,
            pools=sliced(await pools(tx, [name]), pages.pools, _POOLS),
            heard=sliced(await heard_pools(tx, app), pages.heard, _POOLS),
            jobs=await find_jobs(tx, [name], pages.q, pages.jobs),
            releases=await releases_of(tx, app, Paging(pages.releases, _FEW)),
            registrations=await recent(tx, viewer, [name], Paging(pages.registrations, _FEW)),
            scans=[_summary(scan) for _, scan in await last_scans(tx, [name])],
        )


def _summary(scan: ScanEntry) -> ScanSummary:
    found = scan.counts
    unknown = found.nameless + sum(tally.unknown.count for tally in found.jobs.values())
    return ScanSummary(
        scan.environment,
        scan.broker,
        found.framework,
        total=found.total,
        unknown=unknown,
        unopened=found.unopened_total,
        gaps=found.gaps,
        created_at=scan.created_at,
    )
