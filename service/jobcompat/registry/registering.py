"""Registering: one job, or a release of all of an app's jobs. It is stored whole or not at all."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Row, exists, insert, select

from jobcompat.checks.change import Change
from jobcompat.checks.check import check
from jobcompat.checks.history.registration import Registration, Step
from jobcompat.checks.report import JobReport, Report
from jobcompat.checks.validation import validate
from jobcompat.contracts.model import Acknowledgement, Contract
from jobcompat.contracts.parsing import check_unique
from jobcompat.errors import Conflict, InvalidInput, inside
from jobcompat.messages import Registered, Release
from jobcompat.registry.loading import among, load_world
from jobcompat.registry.publishing import publish, release_digest
from jobcompat.registry.store import Store, Transaction
from jobcompat.registry.tables import (
    apps,
    jobs,
    releases,
    retirements,
    submissions,
    versions,
)
from jobcompat.values import Path


async def register_release(
    store: Store, app: str, release: Release, *, dry_run: bool = False, by: str | None = None
) -> Registered:
    if not release.release and not dry_run:
        raise InvalidInput("a release needs a label, such as its commit", ("release",))
    with inside("jobs"):
        check_unique(release.jobs)
    places: list[Path] = [("jobs", index) for index in range(len(release.jobs))]
    return await _register(store, app, release, places, whole=True, dry_run=dry_run, by=by)


async def register_job(
    store: Store,
    app: str,
    contract: Contract,
    acknowledge: Sequence[Acknowledgement] = (),
    *,
    dry_run: bool = False,
    by: str | None = None,
) -> Registered:
    release = Release((contract,), acknowledge=tuple(acknowledge))
    return await _register(store, app, release, [()], whole=False, dry_run=dry_run, by=by)


async def _register(
    store: Store, app: str, release: Release, places: list[Path], whole: bool, dry_run: bool, by: str | None
) -> Registered:
    place_of = {contract.id: place for contract, place in zip(release.jobs, places, strict=True)}
    for contract in release.jobs:
        if contract.worker_app == app:
            raise InvalidInput(
                "this names the app itself: leave it out", (*place_of[contract.id], "workerApp")
            )
    worker_apps = {contract.worker_app for contract in release.jobs if contract.worker_app}
    async with store.read(by) if dry_run else store.write({app, *worker_apps}, by) as tx:
        repeated = await _repeated(tx, app, release)
        heads = await _heads(tx, app, repeated, None if whole else list(place_of))
        same = {c.id: heads[c.digest] for c in release.jobs if c.digest in heads}
        changed = [contract for contract in release.jobs if contract.id not in same]
        absent = [head.name for head in heads.values() if head.name not in place_of and not repeated]
        # A stored version is checked anew where it was retired, or where an old label goes back to it.
        returning = [head for head in same.values() if head.retired or head.superseded]

        steps: list[Step] = []
        if touched := [*(contract.id for contract in changed), *absent, *(head.name for head in returning)]:
            world = await load_world(tx.db, app, touched, worker_apps)
            registration = Registration(world, release.acknowledge, by, tx.now)
            steps = registration.steps(changed, absent)
            for head in returning:
                job = world.jobs[head.name]
                steps.append(registration.revival(job, job.versions[head.number - 1]))
        submitted = [(place_of[contract.id], contract) for contract in changed]
        checked = (
            await store.run(_judge, submitted, [step.change for step in steps]) if steps else Report.of(())
        )
        reports = {id: JobReport(id, "compatible") for id in place_of} | {job.id: job for job in checked.jobs}
        report = Report(checked.verdict, tuple(reports.values()))

        accepted = report.verdict == "compatible"
        numbers = {id: head.number for id, head in same.items()}
        numbers |= {step.contract.id: step.number for step in steps if step.contract}
        stored = {id: numbers[id] for id in place_of} if accepted else {}
        is_new = bool(changed or absent or (release.release and not repeated))
        if dry_run or (accepted and not is_new and not any(head.retired for head in returning)):
            return Registered(report, stored, stored=False)
        if accepted:
            await publish(tx, app, None if repeated else release, steps, reports)
        submission = await _keep(tx, app, release.release, changed, checked)
        return Registered(report, stored, accepted and is_new, submission)


def _judge(submitted: list[tuple[Path, Contract]], changes: list[Change]) -> Report:
    for place, contract in submitted:
        with inside(*place):
            validate(contract)
    return check(changes)


async def _repeated(tx: Transaction, app: str, release: Release) -> int | None:
    """The serial of the release, where its label is stored already."""
    if not release.release:
        return None
    query = select(releases).join(apps).where(apps.c.name == app, releases.c.label == release.release)
    stored = (await tx.db.execute(query)).first()
    if stored and stored.digest != release_digest(release):
        raise Conflict(
            f"the release `{release.release}` is stored with other contracts: give these a label of their own"
        )
    return stored.serial if stored else None


async def _heads(tx: Transaction, app: str, serial: int | None, ids: list[str] | None) -> dict[str, Row[Any]]:
    """By digest, the versions that the app has at `serial`, or now. Their contracts are not loaded."""
    retired = exists().where(retirements.c.version_id == versions.c.id, ~retirements.c.lifted)
    query = select(
        jobs.c.name,
        versions.c.number,
        versions.c.digest,
        retired.label("retired"),
        versions.c.until.is_not(None).label("superseded"),
    )
    query = query.select_from(apps.join(jobs).join(versions)).where(apps.c.name == app)
    if serial:
        query = query.where(
            versions.c.since <= serial, versions.c.until.is_(None) | (versions.c.until > serial)
        )
    else:
        query = query.where(versions.c.number == jobs.c.latest, ~jobs.c.removed)
    if ids is not None:
        query = query.where(among(jobs.c.name, ids))
    return {row.digest: row for row in await tx.db.execute(query)}


async def _keep(tx: Transaction, app: str, label: str | None, changed: list[Contract], report: Report) -> int:
    texts = {"contracts": [contract.document() for contract in changed], "report": report}
    values = {column: msgspec.json.encode(value).decode() for column, value in texts.items()}
    query = insert(submissions).values(app=app, release=label, verdict=report.verdict, **values, **tx.stamp)
    id: int = (await tx.db.execute(query.returning(submissions.c.id))).scalar_one()
    return id
