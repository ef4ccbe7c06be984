"""Reading what is stored, a page at a time."""

from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Row, Select, select

from jobcompat import messages
from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.reasons import still_counts
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Report
from jobcompat.errors import NotFound
from jobcompat.messages import JobState, Page, Retired, Submission
from jobcompat.registry.db.conditions import within
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import IS_A_JOB, apps, jobs, releases, retirements, submissions, versions
from jobcompat.registry.history import load_world, need_app, need_job, settings
from jobcompat.registry.paging import Paging


async def list_apps(store: Store, visible: Collection[str] | None, paging: Paging) -> Page[messages.AppEntry]:
    def entry(row: Row[Any]) -> messages.AppEntry:
        return messages.AppEntry(row.name, settings(row.config), row.created_at)

    async with store.read() as tx:
        return await paging.of(tx, select(apps).where(within(apps.c.name, visible)), apps.c.name, entry)


async def get_config(store: Store, name: str, id: str | None = None) -> Settings:
    async with store.read() as tx:
        app = await need_app(tx.db, name)
        return settings(app.config, {} if id is None else (await need_job(tx.db, name, id)).config)


async def list_jobs(store: Store, name: str, paging: Paging) -> Page[messages.JobEntry]:
    def entry(row: Row[Any]) -> messages.JobEntry:
        return messages.JobEntry(row.name, row.latest, row.removed, settings(app.config, row.config))

    async with store.read() as tx:
        app = await need_app(tx.db, name)
        return await paging.of(tx, select(jobs).where(jobs.c.app_id == app.id, IS_A_JOB), jobs.c.name, entry)


async def get_job(store: Store, app: str, id: str) -> JobState:
    async with store.read() as tx:
        return await job_state(tx, app, id)


async def job_state(tx: Transaction, app: str, id: str) -> JobState:
    row = await need_job(tx.db, app, id)
    job = (await load_world(tx, app, [id])).jobs[id]
    counts = [
        still_counts(str(c.version.number), role, c.reason)
        for role in ROLES
        for c in for_registration(job, role, tx.now)
    ]
    retired = await retired_versions(tx, versions.c.job_id == row.id)
    return JobState(id, row.latest, row.removed, config=job.settings, counts=counts, retired=retired)


async def retired_versions(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Retired]:
    """The retirements that have not been lifted, the oldest first."""
    query = select(retirements, versions.c.number).join(versions).where(~retirements.c.lifted, *conditions)
    rows = await tx.db.execute(query.order_by(retirements.c.id))
    return [
        Retired(r.number, r.role, r.environment, r.reason, by=r.created_by, at=r.created_at) for r in rows
    ]


def _versions_of(job: Row[Any]) -> Select[Any]:
    """Each with the `label` of the release that brought it, if any."""
    brought_by = (releases.c.app_id == job.app_id) & (releases.c.serial == versions.c.since)
    query = select(versions, releases.c.label).outerjoin(releases, brought_by)
    return query.where(versions.c.job_id == job.id)


def _version(row: Row[Any]) -> messages.VersionEntry:
    contract = msgspec.json.decode(row.contract)
    return messages.VersionEntry(row.number, contract, row.label, row.created_at, row.created_by)


async def list_versions(store: Store, app: str, id: str, paging: Paging) -> Page[messages.VersionEntry]:
    async with store.read() as tx:
        job = await need_job(tx.db, app, id)
        return await paging.of(tx, _versions_of(job), versions.c.number, _version)


async def get_version(store: Store, app: str, id: str, number: int | None) -> messages.VersionEntry:
    """With no `number`, the latest."""
    async with store.read() as tx:
        job = await need_job(tx.db, app, id)
        if number is not None and not 1 <= number <= job.latest:
            raise NotFound(f"the task `{id}` has no version {number}: its latest is {job.latest}")
        query = _versions_of(job).where(versions.c.number == (number or job.latest))
        return _version((await tx.db.execute(query)).one())


async def list_releases(store: Store, name: str, paging: Paging) -> Page[messages.ReleaseEntry]:
    async with store.read() as tx:
        return await releases_of(tx, await need_app(tx.db, name), paging)


async def releases_of(tx: Transaction, app: Row[Any], paging: Paging) -> Page[messages.ReleaseEntry]:
    def entry(row: Row[Any]) -> messages.ReleaseEntry:
        return messages.ReleaseEntry(row.label, row.created_at, row.created_by)

    query = select(releases).where(releases.c.app_id == app.id)
    return await paging.of(tx, query, releases.c.serial, entry, newest_first=True)


async def list_submissions(store: Store, app: str, paging: Paging) -> Page[messages.SubmissionEntry]:
    columns = submissions.c["id", "release", "verdict", "created_at", "created_by"]
    query = select(*columns).where(submissions.c.app == app)
    async with store.read() as tx:
        return await paging.of(tx, query, submissions.c.id, _submission_entry, newest_first=True)


def _submission_entry(row: Row[Any]) -> messages.SubmissionEntry:
    return messages.SubmissionEntry(row.id, row.release, row.verdict, row.created_at, row.created_by)


async def get_submission(store: Store, app: str, id: int) -> Submission:
    async with store.read() as tx:
        query = select(submissions).where(submissions.c.app == app, submissions.c.id == id)
        row = (await tx.db.execute(query)).first() if 0 < id < 2**63 else None
    if row is None:
        raise NotFound(f"the app `{app}` has no submission {id}")
    contracts, report = msgspec.json.decode(row.contracts), msgspec.json.decode(row.report, type=Report)
    return Submission(**msgspec.structs.asdict(_submission_entry(row)), contracts=contracts, report=report)
