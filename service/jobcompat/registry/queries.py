"""Reading what is stored, a page at a time."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Column, Row, Select, Text, select

from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.reasons import still_counts
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Report
from jobcompat.errors import InvalidInput, NotFound
from jobcompat.messages import (
    AppEntry,
    JobEntry,
    JobState,
    Page,
    ReleaseEntry,
    Retired,
    Submission,
    SubmissionEntry,
    VersionEntry,
)
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import apps, jobs, releases, retirements, submissions, versions
from jobcompat.registry.history import among, load_world, need_app, need_job, settings

T = TypeVar("T")


@dataclass(frozen=True)
class Paging:
    after: str | None = None
    limit: int = 100

    async def of(
        self,
        tx: Transaction,
        query: Select[Any],
        key: Column[Any],
        entry: Callable[[Row[Any]], T],
        newest_first: bool = False,
    ) -> Page[T]:
        if self.after is not None:
            is_number = self.after.isascii() and self.after.isdecimal() and len(self.after) < 10
            if not isinstance(key.type, Text) and not is_number:
                raise InvalidInput("this is not the `next` of an earlier page", ("after",))
            after = self.after if isinstance(key.type, Text) else int(self.after)
            query = query.where(key < after if newest_first else key > after)
        rows = (
            await tx.db.execute(query.order_by(key.desc() if newest_first else key).limit(self.limit + 1))
        ).all()
        more = str(rows[self.limit - 1]._mapping[key]) if len(rows) > self.limit else None
        return Page(list(map(entry, rows[: self.limit])), more)


async def list_apps(store: Store, visible: Collection[str] | None, paging: Paging) -> Page[AppEntry]:
    query = select(apps) if visible is None else select(apps).where(among(apps.c.name, visible))
    async with store.read() as tx:
        return await paging.of(
            tx, query, apps.c.name, lambda r: AppEntry(r.name, settings(r.config), r.created_at)
        )


async def get_config(store: Store, name: str, id: str | None = None) -> Settings:
    async with store.read() as tx:
        app = await need_app(tx.db, name)
        return settings(app.config, {} if id is None else (await need_job(tx.db, app, id)).config)


async def list_jobs(store: Store, name: str, paging: Paging) -> Page[JobEntry]:
    async with store.read() as tx:
        app = await need_app(tx.db, name)
        query = select(jobs).where(jobs.c.app_id == app.id)
        return await paging.of(
            tx,
            query,
            jobs.c.name,
            lambda r: JobEntry(r.name, r.latest, r.removed, settings(app.config, r.config)),
        )


async def get_job(store: Store, app: str, id: str) -> JobState:
    async with store.read() as tx:
        return await job_state(tx, app, id)


async def job_state(tx: Transaction, app: str, id: str) -> JobState:
    row = await need_job(tx.db, await need_app(tx.db, app), id)
    job = (await load_world(tx.db, app, [id])).jobs[id]
    counts = [
        still_counts(str(c.version.number), role, c.reason)
        for role in ROLES
        for c in for_registration(job, role, tx.now)
    ]
    query = (
        select(retirements, versions.c.number)
        .join(versions)
        .where(versions.c.job_id == row.id, ~retirements.c.lifted)
    )
    rows = await tx.db.execute(query.order_by(retirements.c.id))
    retired = [Retired(r.number, r.role, r.environment, r.reason, r.created_by, r.created_at) for r in rows]
    return JobState(id, row.latest, row.removed, job.settings, counts, retired)


def _versions(job: Row[Any]) -> Select[Any]:
    brought_by = (releases.c.app_id == job.app_id) & (releases.c.serial == versions.c.since)
    return (
        select(versions, releases.c.label).outerjoin(releases, brought_by).where(versions.c.job_id == job.id)
    )


def _version(row: Row[Any]) -> VersionEntry:
    return VersionEntry(
        row.number, msgspec.json.decode(row.contract), row.label, row.created_at, row.created_by
    )


async def list_versions(store: Store, app: str, id: str, paging: Paging) -> Page[VersionEntry]:
    async with store.read() as tx:
        job = await need_job(tx.db, await need_app(tx.db, app), id)
        return await paging.of(tx, _versions(job), versions.c.number, _version)


async def get_version(store: Store, app: str, id: str, number: int | None) -> VersionEntry:
    """With no `number`, the latest."""
    async with store.read() as tx:
        job = await need_job(tx.db, await need_app(tx.db, app), id)
        if number is not None and not 1 <= number <= job.latest:
            raise NotFound(f"the job `{id}` has no version {number}: its latest is {job.latest}")
        return _version(
            (await tx.db.execute(_versions(job).where(versions.c.number == (number or job.latest)))).one()
        )


async def list_releases(store: Store, name: str, paging: Paging) -> Page[ReleaseEntry]:
    async with store.read() as tx:
        query = select(releases).where(releases.c.app_id == (await need_app(tx.db, name)).id)
        return await paging.of(
            tx,
            query,
            releases.c.serial,
            lambda r: ReleaseEntry(r.label, r.created_at, r.created_by),
            newest_first=True,
        )


async def list_submissions(store: Store, app: str, paging: Paging) -> Page[SubmissionEntry]:
    columns = submissions.c["id", "release", "verdict", "created_at", "created_by"]
    async with store.read() as tx:
        query = select(*columns).where(submissions.c.app == app)
        return await paging.of(
            tx,
            query,
            submissions.c.id,
            lambda r: SubmissionEntry(r.id, r.release, r.verdict, r.created_at, r.created_by),
            newest_first=True,
        )


async def get_submission(store: Store, app: str, id: int) -> Submission:
    async with store.read() as tx:
        query = select(submissions).where(submissions.c.app == app, submissions.c.id == id)
        row = (await tx.db.execute(query)).first() if 0 < id < 2**63 else None
    if row is None:
        raise NotFound(f"the app `{app}` has no submission {id}")
    contents = msgspec.json.decode(row.contracts), msgspec.json.decode(row.report, type=Report)
    return Submission(row.id, row.release, row.verdict, row.created_at, row.created_by, *contents)
