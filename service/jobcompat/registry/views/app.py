"""One app: its jobs, releases and settings, and what runs where."""

from datetime import datetime
from typing import Final

from msgspec import structs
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


class AppPool(Pool, frozen=True):
    """`othersHeard` are the releases, besides its last, whose workers report from it now."""

    others_heard: list[str]


class AppView(Part, frozen=True):
    """`unrecorded` are those of the settings' environments in which nothing is recorded to run."""

    name: str
    config: Settings
    job_count: int
    pools: Page[AppPool]
    unrecorded: list[str]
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
        config, running, heard = settings(app.config), await pools(tx, [name]), await heard_pools(tx, app)
        return AppView(
            name,
            config=config,
            job_count=job_count or 0,
            pools=sliced([_beside(pool, heard) for pool in running], pages.pools, _POOLS),
            unrecorded=[e for e in config.environments if all(pool.environment != e for pool in running)],
            heard=sliced(heard, pages.heard, _POOLS),
            jobs=await find_jobs(tx, [name], pages.q, pages.jobs),
            releases=await releases_of(tx, app, Paging(pages.releases, _FEW)),
            registrations=await recent(tx, viewer, [name], Paging(pages.registrations, _FEW)),
            scans=[_summary(scan) for _, scan in await last_scans(tx, [name])],
        )


def _beside(pool: Pool, heard: list[HeardPool]) -> AppPool:
    here = (each for each in heard if (each.environment, each.pool) == (pool.environment, pool.pool))
    # One that a record has ended is not listed, however lately it was heard.
    labels = [release.release for each in here for release in each.releases if release.workers]
    others = [label for label in labels if pool.role != "producer" and label != pool.releases[-1]]
    return AppPool(**structs.asdict(pool), others_heard=others)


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
