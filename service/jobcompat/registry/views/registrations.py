"""Registrations, accepted and refused: as a list, one in full, and the plan for a refused one."""

from collections.abc import Collection
from datetime import datetime
from functools import partial
from typing import Any, Final

import msgspec
from msgspec import structs
from sqlalchemy import Row, case, exists, select, true

from jobcompat.checks.catalogue import is_plannable
from jobcompat.checks.history.reasons import Hold, holds_of
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.predecessors import match
from jobcompat.checks.report import WORST_FIRST, Finding, JobReport, Pair, Part, Phase, Report, Verdict
from jobcompat.contracts.model import Acknowledgement, Contract
from jobcompat.errors import NotFound
from jobcompat.messages import Page, Release
from jobcompat.registry.db import tables
from jobcompat.registry.db.conditions import among, within
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import IS_LATEST, jobs, submissions, versions
from jobcompat.registry.history import find_app
from jobcompat.registry.paging import Paging, sliced
from jobcompat.registry.plans import plan_release
from jobcompat.registry.redaction import redact_job, redact_plan
from jobcompat.registry.viewer import Viewer

_JOBS: Final = 10
_MOST_PAIRS: Final = 24
_MOST_FINDINGS: Final = 50
_RENAMES: Final = {"PINNED_JOB_ID_CHANGED", "DEFAULT_DERIVED_JOB_ID_RENAME"}


class Cause(Part, frozen=True):
    job: str
    code: str
    message: str


class RegistrationSummary(Part, frozen=True):
    """`cause` is the first thing that blocked. `followed`: the app has had an accepted one since."""

    id: int
    app: str
    release: str | None
    verdict: Verdict
    cause: Cause | None
    followed: bool
    created_at: datetime
    created_by: str | None


class Explained(Part, frozen=True):
    """A finding, with its `stillCounts` told as a few `holds`."""

    finding: Finding
    holds: list[Hold]


class JudgedJob(Part, frozen=True):
    """The worst of a job's findings and pairs. `known`: the registry has a job of this id."""

    id: str
    verdict: Verdict
    known: bool
    phases: tuple[Phase, ...]
    findings: list[Explained]
    finding_count: int
    pairs: list[Pair]
    pair_count: int


class RegistrationView(Part, frozen=True):
    """The jobs that blocked come first. `appExists` is false after a refused first registration."""

    summary: RegistrationSummary
    app_exists: bool
    plannable: bool
    job_count: int
    jobs: Page[JudgedJob]


class _Skimmed(msgspec.Struct):
    """A report can be many megabytes, of which a page needs a few jobs."""

    jobs: list[msgspec.Raw]


class _Head(msgspec.Struct):
    verdict: Verdict


_skim = msgspec.json.Decoder(_Skimmed).decode
_head = msgspec.json.Decoder(_Head).decode
_job = msgspec.json.Decoder(JobReport).decode
_later = submissions.alias()
_IS_LATER: Final = (_later.c.app == submissions.c.app, _later.c.id > submissions.c.id)
_ACCEPTED_LATER: Final = exists().where(*_IS_LATER, _later.c.verdict == "compatible")
_FOLLOWED: Final = _ACCEPTED_LATER.label("followed")


async def recent(
    tx: Transaction,
    viewer: Viewer,
    apps: Collection[str] | None,
    paging: Paging,
    *,
    only_refused: bool = False,
) -> Page[RegistrationSummary]:
    refused = submissions.c.verdict != "compatible"
    columns = submissions.c["id", "app", "release", "verdict", "created_at", "created_by"]
    query = select(*columns, case((refused, submissions.c.report)).label("report"), _FOLLOWED)
    query = query.where(within(submissions.c.app, apps), refused if only_refused else true())
    return await paging.of(tx, query, submissions.c.id, partial(_summary, viewer), newest_first=True)


def _summary(viewer: Viewer, row: Row[Any]) -> RegistrationSummary:
    texts = _skim(row.report).jobs if row.verdict != "compatible" else []
    blocked = (redact_job(viewer, _job(text)) for text in texts if _head(text).verdict != "compatible")
    cause = next((Cause(j.id, f.code, f.message) for j in blocked for f in j.findings if f.blocks), None)
    at, by = row.created_at, row.created_by
    return RegistrationSummary(row.id, row.app, row.release, row.verdict, cause, row.followed, at, by)


async def registration(store: Store, viewer: Viewer, id: int, after: str | None = None) -> RegistrationView:
    async with store.read() as tx:
        row = await _need(tx, viewer, id)
        texts = sorted(_skim(row.report).jobs, key=lambda text: _head(text).verdict == "compatible")
        page = sliced(texts, after, _JOBS)
        shown = [redact_job(viewer, _job(text)) for text in page.items]
        app = await find_app(tx.db, row.app)
        named = among(jobs.c.name, [job.id for job in shown])
        known = set(await tx.db.scalars(select(jobs.c.name).where(jobs.c.app_id == (app and app.id), named)))
    may_plan = row.verdict != "compatible" and row.app not in store.reserved
    summary = _summary(viewer, row)
    plannable = may_plan and any(is_plannable(Report.of([_job(text)])) for text in texts)
    judged = Page([_judged(job, job.id in known) for job in shown], page.next)
    return RegistrationView(
        summary, app_exists=app is not None, plannable=plannable, job_count=len(texts), jobs=judged
    )


def _judged(job: JobReport, known: bool) -> JudgedJob:
    findings = sorted(job.findings, key=lambda f: (not f.blocks, f.severity != "error", f.severity == "info"))
    shown = findings[:_MOST_FINDINGS]
    explained = [Explained(structs.replace(f, still_counts=()), holds_of(f.still_counts)) for f in shown]
    pairs = sorted(job.pairs, key=lambda pair: WORST_FIRST.index(pair.outcome))[:_MOST_PAIRS]
    return JudgedJob(
        job.id,
        job.verdict,
        known=known,
        phases=job.phases,
        findings=explained,
        finding_count=len(findings),
        pairs=pairs,
        pair_count=len(job.pairs),
    )


async def plan(store: Store, viewer: Viewer, id: int) -> Plan:
    """From what counts now to what the registration wanted."""
    async with store.read() as tx:
        row = await _need(tx, viewer, id)
        query = select(versions.c.contract).select_from(jobs.join(tables.apps).join(versions, IS_LATEST))
        texts = await tx.db.scalars(query.where(tables.apps.c.name == row.app, ~jobs.c.removed))
        today = [msgspec.json.decode(text, type=Contract) for text in texts]
    report = msgspec.json.decode(row.report, type=Report)
    changed = msgspec.json.decode(row.contracts, type=list[Contract])
    findings = [(job.id, finding) for job in report.jobs for finding in job.findings]

    # Only the changed contracts are kept. The report tells which of the other jobs were to go.
    touched = {c.id for c in changed} | {id for id, finding in findings if finding.code == "JOB_REMOVED"}
    others = [contract for contract in today if contract.id not in touched]
    renamed = {id for id, finding in findings if finding.code in _RENAMES}
    gone = {old.id for old in match(others, [c for c in changed if c.id in renamed]).values()}
    waived = [(finding.key, finding.acknowledged) for _, finding in findings if finding.acknowledged]
    given = tuple(Acknowledgement(key, said.reason) for key, said in waived if said.app in (None, row.app))
    wanted = (*changed, *(contract for contract in others if contract.id not in gone))
    return redact_plan(viewer, await plan_release(store, row.app, Release(wanted, acknowledge=given)))


async def app_of(store: Store, viewer: Viewer, id: int) -> str:
    async with store.read() as tx:
        return str((await _need(tx, viewer, id)).app)


async def _need(tx: Transaction, viewer: Viewer, id: int) -> Row[Any]:
    seen = within(submissions.c.app, viewer.apps)
    query = select(submissions, _FOLLOWED).where(submissions.c.id == id, seen)
    if not 0 < id < 2**63 or (row := (await tx.db.execute(query)).first()) is None:
        raise NotFound(f"there is no registration {id}")
    return row
