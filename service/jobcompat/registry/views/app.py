"""One app: its jobs, releases and settings, and what runs where."""

from datetime import datetime
from typing import Final

from sqlalchemy import func, select

from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model
from jobcompat.messages import Page, ReleaseEntry, ScanEntry
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import jobs, releases
from jobcompat.registry.history import need_app, settings
from jobcompat.registry.queries import Paging
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.acknowledgements import last_scans
from jobcompat.registry.views.lists import Cursor, Words, sliced
from jobcompat.registry.views.pools import Pool, pools
from jobcompat.registry.views.registrations import RegistrationSummary, recent
from jobcompat.registry.views.search import JobSummary, find_jobs

_FEW: Final = 8
_POOLS: Final = 20


class AppPages(Model, frozen=True):
    q: Words = ""
    jobs: Cursor = None
    pools: Cursor = None
    releases: Cursor = None
    registrations: Cursor = None


class ScanSummary(Part, frozen=True):
    """With `gaps`, the scan is incomplete."""

    environment: str
    framework: str
    total: int
    unknown: int
    gaps: tuple[str, ...]
    created_at: datetime


class AppView(Part, frozen=True):
    name: str
    config: Settings
    job_count: int
    pools: Page[Pool]
    jobs: Page[JobSummary]
    releases: Page[ReleaseEntry]
    registrations: Page[RegistrationSummary]
    scans: list[ScanSummary]


async def app_view(store: Store, viewer: Viewer, name: str, pages: AppPages) -> AppView:
    async with store.read() as tx:
        app = await need_app(tx.db, name)
        return AppView(
            name,
            settings(app.config),
            await tx.db.scalar(select(func.count()).where(jobs.c.app_id == app.id, ~jobs.c.removed)) or 0,
            sliced(await pools(tx, [name]), pages.pools, _POOLS),
            await find_jobs(tx, [name], pages.q, pages.jobs),
            await Paging(pages.releases, _FEW).of(
                tx,
                select(releases).where(releases.c.app_id == app.id),
                releases.c.serial,
                lambda row: ReleaseEntry(row.label, row.created_at, row.created_by),
                newest_first=True,
            ),
            await recent(tx, viewer, [name], Paging(pages.registrations, _FEW)),
            [_summary(scan) for _, scan in await last_scans(tx, [name])],
        )


def _summary(scan: ScanEntry) -> ScanSummary:
    found = scan.counts
    unknown = found.nameless + sum(tally.unknown.count for tally in found.jobs.values())
    return ScanSummary(scan.environment, found.framework, found.total, unknown, found.gaps, scan.created_at)
