"""The report on a deploy. Only the jobs that it changes are loaded whole, and judged."""

from collections.abc import Hashable
from datetime import datetime
from typing import Any, Final, NamedTuple

from sqlalchemy import Row, bindparam, func, select

from jobcompat.checks.history.can_i_deploy import changes_of
from jobcompat.checks.history.deploy import Deploy
from jobcompat.checks.history.records import Job
from jobcompat.checks.history.settled import Settlement, first_expiry
from jobcompat.checks.report import JobReport, Report
from jobcompat.contracts.model import ANY_FUNCTION
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import IS_LATEST, acknowledgements, apps, jobs, retirements, versions
from jobcompat.registry.history import Focus, add_histories, load_bare_jobs, version_of
from jobcompat.registry.redaction import redact_job
from jobcompat.registry.viewer import Viewer

_BYTES_OF_A_PAIR: Final = 200
_OF_THE_APP: Final = (
    jobs.c.app_id == select(apps.c.id).where(apps.c.name == bindparam("app")).scalar_subquery()
)
_RETIRED: Final = (
    select(
        versions.c.job_id,
        func.max(retirements.c.created_at).label("retired_at"),
        func.count().label("retirements"),
        func.count().filter(retirements.c.lifted).label("lifted"),
    )
    .select_from(retirements.join(versions).join(jobs))
    .where(_OF_THE_APP)
    .group_by(versions.c.job_id)
    .subquery()
)
_WAIVED: Final = (
    select(
        acknowledgements.c.job_id,
        func.max(acknowledgements.c.created_at).label("waived_at"),
        func.count().label("waivers"),
    )
    .join(jobs)
    .where(_OF_THE_APP)
    .group_by(acknowledgements.c.job_id)
    .subquery()
)
# With the times in it, a database that was restored and then written to cannot give the same stamp again.
_STAMP: Final = (*versions.c["id", "until", "created_at"], *_RETIRED.c[1:], *_WAIVED.c[1:])
_LATEST: Final = (
    select(*_STAMP, *versions.c["job_id", "number", "since", "contract", "worker_app"])
    .join(jobs, IS_LATEST)
    .outerjoin(_RETIRED, _RETIRED.c.job_id == jobs.c.id)
    .outerjoin(_WAIVED, _WAIVED.c.job_id == jobs.c.id)
    .where(_OF_THE_APP)
)


class _Kept(NamedTuple):
    """The report on a settled job, if it had one, and the time in which that holds."""

    stamp: Hashable
    report: JobReport | None
    start: datetime
    end: datetime | None

    def holds(self, stamp: Hashable, now: datetime) -> bool:
        return stamp == self.stamp and self.start <= now and (self.end is None or now < self.end)


async def report_on(
    store: Store, tx: Transaction, app: str, deploy: Deploy, *, worker_apps: list[str], viewer: Viewer
) -> Report:
    world, by_row = await load_bare_jobs(tx, app, None, worker_apps)
    rows = {job: row for row, job in by_row.items()}
    indexes = {row: job for row, job in by_row.items() if job.id == ANY_FUNCTION}
    await add_histories(tx, indexes, Focus(deploy.release, deploy.environment))
    settlement = Settlement(world, deploy, tx.now)

    def key(job: Job) -> Hashable:
        return "settled", rows[job], deploy.environment, deploy.pool, deploy.roles

    stamps: dict[Job, Hashable] = {}
    reports: dict[Job, JobReport | None] = {}
    for latest in await tx.db.execute(_LATEST, {"app": app}):
        if (job := by_row.get(latest.job_id)) and (stamp := _stamp(job, latest, settlement)):
            stamps[job] = stamp
            if (kept := tx.memory.get(key(job))) and kept.holds(stamp, tx.now):
                job.versions, reports[job] = [version_of(latest)], kept.report

    await add_histories(tx, {row: job for row, job in by_row.items() if not job.versions})
    others = (job for job in world.jobs.values() if job not in reports)
    changes = changes_of(world, others, deploy, tx.now, viewer.sees)
    checked = iter((await store.check(tx, list(filter(None, changes.values())))).jobs)
    for job, change in changes.items():
        report = next(checked) if change else None
        # A refusal may come from a limit of time, and so not be given again.
        if job in stamps and (not report or report.verdict == "compatible"):
            size = _BYTES_OF_A_PAIR * len(report.pairs) if report else 0
            tx.memory.keep(key(job), _Kept(stamps[job], report, tx.now, first_expiry(change)), size)
        reports[job] = report and (report if job in stamps else redact_job(viewer, report))
    return Report.of(filter(None, map(reports.get, world.jobs.values())))


def _stamp(job: Job, latest: Row[Any], settlement: Settlement) -> Hashable | None:
    if latest.worker_app or latest.until:
        return None
    past = settlement.stamp(job, latest.since)
    return past and (past, latest[: len(_STAMP)])
