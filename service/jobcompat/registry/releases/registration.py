"""Registering: one job, or a release of all of an app's jobs. It is stored whole or not at all."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import insert

from jobcompat.checks.report import JobReport, Report
from jobcompat.contracts.model import ANY_FUNCTION, Acknowledgement, Contract
from jobcompat.errors import InvalidInput
from jobcompat.messages import Registered, Release
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import json_text, submissions
from jobcompat.registry.releases.draft import draft, worker_apps
from jobcompat.registry.releases.publication import publish
from jobcompat.registry.webhooks import events
from jobcompat.registry.webhooks.outbox import announce


async def register_release(
    store: Store, app: str, release: Release, *, dry_run: bool = False, by: str | None = None
) -> Registered:
    if not release.release and not dry_run:
        raise InvalidInput("a release needs a label, such as its commit", ("release",))
    return await _register(store, app, release, whole=True, dry_run=dry_run, by=by)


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
    return await _register(store, app, release, whole=False, dry_run=dry_run, by=by)


async def _register(
    store: Store, app: str, release: Release, whole: bool, dry_run: bool, by: str | None
) -> Registered:
    store.check_native({app, *worker_apps(release)})
    # The same in each attempt, since the acknowledgements that are checked carry it.
    asked_at: datetime | None = None

    async def attempt(tx: Transaction) -> Registered:
        nonlocal asked_at
        asked_at = asked_at or tx.now
        drafted = await draft(replace(tx, now=asked_at), app, release, whole)
        checked = await store.check(tx, [step.change for step in drafted.steps], drafted.submitted)
        reports = {id: JobReport(id, "compatible") for id in drafted.numbers}
        reports |= {job.id: job for job in checked.jobs}
        checked = Report(checked.verdict, tuple(job for job in checked.jobs if job.id != ANY_FUNCTION))
        report = Report(checked.verdict, tuple(job for job in reports.values() if job.id != ANY_FUNCTION))
        accepted = report.verdict == "compatible"
        numbers = {id: n for id, n in drafted.numbers.items() if accepted and id != ANY_FUNCTION}
        if dry_run or (accepted and not drafted.is_new and not drafted.revives):
            return Registered(report, numbers, stored=False)
        if accepted:
            await publish(tx, app, None if drafted.is_repeat else release, drafted.steps, reports)
        changed = [contract for _, contract in drafted.submitted]
        submission = await keep_submission(tx, app, release.release, changed, checked)
        return Registered(report, numbers, stored=accepted and drafted.is_new, submission=submission)

    if dry_run:
        return await store.recalling(app, attempt, by)
    async with store.turn_to_check(by, app):
        return await store.with_checks(lambda: store.write({app, *worker_apps(release)}, by), attempt)


async def keep_submission(
    tx: Transaction, app: str, label: str | None, changed: list[Contract], report: Report
) -> int:
    texts = {"contracts": json_text([each.document() for each in changed]), "report": json_text(report)}
    query = insert(submissions).values(app=app, release=label, verdict=report.verdict, **texts, **tx.stamp)
    id: int = (await tx.db.execute(query.returning(submissions.c.id))).scalar_one()
    if report.verdict != "compatible":
        await announce(tx, app, lambda is_linked: [events.refused(app, label, id, report, is_linked)])
    return id
