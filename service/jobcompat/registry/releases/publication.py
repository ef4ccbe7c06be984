"""Store an accepted registration, in a fixed number of statements."""

from collections.abc import Mapping, Sequence

from sqlalchemy import bindparam, insert, update
from sqlalchemy.dialects.postgresql import insert as upsert

from jobcompat.checks.change import Waivers
from jobcompat.checks.history.records import OPEN
from jobcompat.checks.history.registration import Step
from jobcompat.checks.report import Finding, JobReport
from jobcompat.messages import Release
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import acknowledgements, jobs, json_text, releases, retirements, versions
from jobcompat.registry.webhooks import events
from jobcompat.registry.webhooks.outbox import announce
from jobcompat.values import digest


def release_digest(release: Release) -> str:
    return digest(sorted(contract.digest for contract in release.jobs))


async def publish(
    tx: Transaction,
    name: str,
    release: Release | None,
    steps: Sequence[Step],
    reports: Mapping[str, JobReport],
) -> None:
    """`release` is given where its label is new."""
    app = await tx.advance(name)
    if release and release.release:
        row = {"app_id": app.id, "serial": app.serial, "label": release.release, **tx.stamp}
        await tx.db.execute(insert(releases).values(**row, digest=release_digest(release)))
    await tx.audit("registered", name, _summary(release, steps))
    if not steps:
        return
    if revived := [step.revived.age for step in steps if step.revived]:
        lifting = update(retirements).where(among(retirements.c.version_id, revived)).values(lifted=True)
        await tx.db.execute(lifting)
    if ended := [s.job.latest.age for s in steps if s.job and not s.revived and not s.job.is_removed]:
        await tx.db.execute(update(versions).where(among(versions.c.id, ended)).values(until=app.serial))
    ids = await _jobs(tx, app.id, steps)
    rows = [
        {
            "job_id": id,
            "number": step.number,
            "since": app.serial,
            "contract": json_text(step.contract.document()),
            "digest": step.contract.digest,
            "worker_app": step.contract.worker_app,
            "transitional": step.contract.states_reads or step.contract.routing == "pinned",
            **tx.stamp,
        }
        for id, step in zip(ids, steps, strict=True)
        if step.contract
    ]
    if rows:
        await tx.db.execute(insert(versions), rows)
    await _acknowledge(tx, name, ids, steps, reports)


def _summary(release: Release | None, steps: Sequence[Step]) -> dict[str, object]:
    return {
        "release": release.release if release else None,
        "versions": {step.contract.id: step.number for step in steps if step.contract},
        "revived": {step.change.id: step.revived.number for step in steps if step.revived},
        "removed": [step.change.id for step in steps if not step.contract and not step.revived],
    }


async def _jobs(tx: Transaction, app: int, steps: Sequence[Step]) -> list[int]:
    """Rename, add and remove the jobs. Gives the row of each step's."""
    names = [(step.job.id, step.contract.id) for step in steps if step.job and step.contract]
    renames = [{"old": old, "new": new} for old, new in names if old != new]
    if renames:
        rename = update(jobs).where(jobs.c.app_id == app, jobs.c.name == bindparam("old"))
        await tx.db.execute(rename.values(name=bindparam("new")), renames)
    rows = [
        {
            "app_id": app,
            "name": step.contract.id if step.contract else step.job and step.job.id,
            "latest": step.number,
            "removed": bool(step.job and step.job.is_removed) if step.revived else not step.contract,
        }
        for step in steps
    ]
    first = upsert(jobs)
    again = {"latest": first.excluded.latest, "removed": first.excluded.removed}
    query = first.on_conflict_do_update(index_elements=[jobs.c.app_id, jobs.c.name], set_=again)
    ids = {row.name: row.id for row in await tx.db.execute(query.returning(jobs.c.name, jobs.c.id), rows)}
    return [ids[row["name"]] for row in rows]


async def _acknowledge(
    tx: Transaction, app: str, ids: list[int], steps: Sequence[Step], reports: Mapping[str, JobReport]
) -> None:
    """Keep the acknowledgements that this registration gave and used, for the versions before it."""
    rows: list[dict[str, object]] = []
    entries = []
    for id, step in zip(ids, steps, strict=True):
        change = step.change
        ages = [party.age for party in change.writers + change.readers + change.history]
        ages += [notice.age for notice in change.notices]
        upto = max((age for age in ages if age != OPEN), default=0)
        others = sorted({party.other_app for party in change.writers + change.readers if party.other_app})
        for finding in reports[change.id].findings:
            keys = _newly_accepted(finding, change.waivers)
            if finding.acknowledged and keys:
                said = {
                    "reason": finding.acknowledged.reason,
                    "key": finding.key,
                    "code": finding.code,
                    "against": list(finding.acknowledged.against),
                    "message": finding.message.replace("\0", ""),
                }
                entries.append({"job": change.id, **said})
                row = {"job_id": id, "upto": upto, "other_apps": others, **said, **tx.stamp}
                rows += (row | {"key": key, "reason": reason} for key, reason in keys.items())
    if rows:
        await tx.db.execute(insert(acknowledgements), rows)
        await tx.audit("acknowledged", app, *entries)
        await announce(tx, app, lambda linked: (events.acknowledged(app, tx.by, e, linked) for e in entries))


def _newly_accepted(finding: Finding, waivers: Waivers) -> dict[str, str]:
    """The reason for each key. A gate may see only some parts of a finding, so each is kept by itself."""
    keys = finding.key, *(finding.parts or ())
    given = {
        key: waivers[key][0].acknowledged.reason for key in keys if key in waivers and waivers[key][0].is_new
    }
    return dict.fromkeys(keys, given[finding.key]) if finding.key in given else given
