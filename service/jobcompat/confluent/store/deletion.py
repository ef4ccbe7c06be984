"""Deleting versions. A soft delete hides one from the checks; a hard one erases it and frees its number."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, delete, exists, func, insert, select, update

from jobcompat.checks.change import Change
from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.registration import Step
from jobcompat.checks.report import JobReport, Report
from jobcompat.confluent.model import LATEST, SUBJECTS_APP, Code, Fault, no_subject
from jobcompat.confluent.store.config import load_settings
from jobcompat.confluent.store.queries import being, find_version, need_version, referring_to
from jobcompat.contracts.model import Contract
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import json_text, retirements, subject_settings, submissions, versions
from jobcompat.registry.db.tables import subject_schemas as schemas
from jobcompat.registry.db.tables import subject_versions as numbered
from jobcompat.registry.history import load_world
from jobcompat.registry.releases.publication import publish

_SOFT_FIRST = "is not deleted yet: delete it without `permanent=true` first."


async def delete_subject(store: Store, subject: str, permanent: bool, by: str | None) -> list[int]:
    async with store.write_reserved(SUBJECTS_APP, by) as tx:
        query = select(numbered).where(numbered.c.subject == subject).order_by(numbered.c.number)
        rows = (await tx.db.execute(query)).all()
        live = [row for row in rows if not row.deleted]
        if not rows:
            raise no_subject(subject)
        if permanent and live:
            raise Fault(Code.SUBJECT_NOT_DELETED, f"The subject `{subject}` {_SOFT_FIRST}")
        if not permanent and not live:
            raise Fault(Code.SUBJECT_DELETED, f"The subject `{subject}` is deleted already.")
        numbers = await _delete(tx, subject, live or rows, permanent)
        if permanent:
            await tx.db.execute(delete(subject_settings).where(subject_settings.c.subject == subject))
        return numbers


async def delete_version(store: Store, subject: str, number: int, permanent: bool, by: str | None) -> int:
    async with store.write_reserved(SUBJECTS_APP, by) as tx:
        row = await need_version(tx, subject, number, "live" if number == LATEST and not permanent else "all")
        if permanent and not row.deleted:
            raise Fault(Code.VERSION_NOT_DELETED, f"Version {row.number} of `{subject}` {_SOFT_FIRST}")
        if row.deleted and not permanent:
            raise Fault(Code.VERSION_DELETED, f"Version {row.number} of `{subject}` is deleted already.")
        return (await _delete(tx, subject, [row], permanent))[0]


async def _delete(tx: Transaction, subject: str, rows: Sequence[Row[Any]], permanent: bool) -> list[int]:
    (await load_settings(tx, subject)).check_writable()
    numbers = [row.number for row in rows]
    chosen = (numbered.c.subject == subject) & among(numbered.c.number, numbers)
    # The id of a soft-deleted schema still resolves, and so must all that it refers to.
    others = select(*numbered.c["subject", "number"], schemas.c.refers_to).join(schemas)
    others = others.where(referring_to(subject, None), ~chosen, being("all" if permanent else "live"))
    how = " permanently" if permanent else ""
    for other in await tx.db.execute(others):
        for reference in other.refers_to:
            if reference["subject"] == subject and reference["version"] in numbers:
                referrer = f"Version {other.number} of `{other.subject}`"
                cause = f"{referrer} refers to version {reference['version']} of `{subject}`"
                raise Fault(Code.REFERENCED, f"{cause}: delete that one{how} first.")
    serial = (await tx.advance(SUBJECTS_APP)).serial
    await tx.audit("deleted", SUBJECTS_APP, {"job": subject, "versions": numbers, "permanent": permanent})
    if permanent:
        await tx.db.execute(delete(numbered).where(chosen))
        await erase(tx, subject, rows, serial)
    else:
        await tx.db.execute(update(numbered).where(chosen).values(deleted=True))
        await _retire(tx, subject, [row.version_id for row in rows], serial)
    return numbers


async def _retire(tx: Transaction, subject: str, ids: list[int], serial: int) -> None:
    """For the dashboard: deleted versions show as retired, and a subject with none left as removed."""
    said = {"reason": "Deleted from its subject.", "serial": serial, **tx.stamp}
    rows = [{"version_id": id, "role": role, **said} for id in ids for role in ROLES]
    await tx.db.execute(insert(retirements), rows)
    if not await find_version(tx, subject, LATEST, "live"):
        job = (await load_world(tx, SUBJECTS_APP, [subject])).jobs[subject]
        removal = Step(job, Change(subject))
        await publish(tx, SUBJECTS_APP, None, [removal], {subject: JobReport(subject, "compatible")})


async def erase(tx: Transaction, subject: str, gone: Sequence[Row[Any]], serial: int) -> None:
    """`gone` are the rows that were deleted from `subject_versions`."""
    # The job keeps a version's row, so that its numbers and its timeline have no holes.
    empty = Contract(subject)
    query = update(versions).where(among(versions.c.id, [row.version_id for row in gone]))
    await tx.db.execute(query.values(contract=json_text(empty.document()), digest=empty.digest))
    await _erase_submissions(tx, subject)
    if digests := await _erase_schemas(tx, [row.schema_id for row in gone], serial):
        await _erase_refusals_holding(tx, digests)


async def _erase_submissions(tx: Transaction, subject: str) -> None:
    """Drops all but those of the versions left, and blanks their reports: any may quote an erased one."""
    start = json_text([{"name": subject}]).removesuffix("}]")
    own = submissions.c.app == SUBJECTS_APP, submissions.c.contracts.startswith(start, autoescape=True)
    left = select(func.concat("[", versions.c.contract, "]")).select_from(numbered.join(versions))
    is_left = submissions.c.contracts.in_(left.where(numbered.c.subject == subject))
    await tx.db.execute(delete(submissions).where(*own, (submissions.c.verdict != "compatible") | ~is_left))
    bare = Report.of([JobReport(subject, "compatible")])
    await tx.db.execute(update(submissions).where(*own).values(report=json_text(bare)))


async def _erase_schemas(tx: Transaction, ids: list[int], serial: int) -> list[str]:
    """Erases those that no version has any more, and gives their normal digests.

    The digests stay in the row, so that no other schema gets the id.
    """
    unused = ~exists().where(numbered.c.schema_id == schemas.c.id)
    query = update(schemas).where(among(schemas.c.id, ids), unused)
    query = query.values(erased=serial, text="", serialized=None, refers_to=[], metadata=None)
    return list(await tx.db.scalars(query.returning(schemas.c.normal_digest)))


async def _erase_refusals_holding(tx: Transaction, digests: list[str]) -> None:
    """Under any subject: a refused schema is kept with all that it refers to inlined."""
    held = submissions.c.holds
    refused = submissions.c.app == SUBJECTS_APP, submissions.c.verdict != "compatible"
    await tx.db.execute(delete(submissions).where(*refused, held.is_(None) | held.overlap(digests)))
