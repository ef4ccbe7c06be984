"""What a permanent delete takes out of the database, besides the subject's versions themselves."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Row, delete, exists, func, select, update

from jobcompat.checks.report import JobReport, Report
from jobcompat.contracts.model import Contract
from jobcompat.registry.loading import among
from jobcompat.registry.store import SUBJECTS_APP, Transaction
from jobcompat.registry.tables import subject_schemas as schemas
from jobcompat.registry.tables import subject_versions as numbered
from jobcompat.registry.tables import submissions, versions


async def erase(tx: Transaction, subject: str, gone: Sequence[Row[Any]], serial: int) -> None:
    """`gone` are the rows that were deleted from `subject_versions`."""
    # The job keeps a version's row, so that its numbers and its timeline have no holes.
    empty = Contract(subject)
    query = update(versions).where(among(versions.c.id, [row.version_id for row in gone]))
    await tx.db.execute(query.values(contract=_json(empty.document()), digest=empty.digest))
    await _erase_submissions(tx, subject)
    if digests := await _erase_schemas(tx, [row.schema_id for row in gone], serial):
        await _erase_refusals_holding(tx, digests)


async def _erase_submissions(tx: Transaction, subject: str) -> None:
    """A refused schema is mostly an edit of a version, and any report can quote a version."""
    start = _json([{"name": subject}]).removesuffix("}]")
    own = submissions.c.app == SUBJECTS_APP, submissions.c.contracts.startswith(start, autoescape=True)
    left = select(func.concat("[", versions.c.contract, "]")).select_from(numbered.join(versions))
    is_left = submissions.c.contracts.in_(left.where(numbered.c.subject == subject))
    await tx.db.execute(delete(submissions).where(*own, (submissions.c.verdict != "compatible") | ~is_left))
    bare = Report.of([JobReport(subject, "compatible")])
    await tx.db.execute(update(submissions).where(*own).values(report=_json(bare)))


async def _erase_schemas(tx: Transaction, ids: list[int], serial: int) -> list[str]:
    """Those that no version has any more. Their digests stay, so no other schema gets the id."""
    unused = ~exists().where(numbered.c.schema_id == schemas.c.id)
    query = update(schemas).where(among(schemas.c.id, ids), unused)
    query = query.values(erased=serial, text="", serialized=None, refers_to=[], metadata=None)
    return list(await tx.db.scalars(query.returning(schemas.c.normal_digest)))


async def _erase_refusals_holding(tx: Transaction, digests: list[str]) -> None:
    """Under any subject: a refused schema is kept with all that it refers to inlined."""
    held = submissions.c.holds
    refused = submissions.c.app == SUBJECTS_APP, submissions.c.verdict != "compatible"
    await tx.db.execute(delete(submissions).where(*refused, held.is_(None) | held.overlap(digests)))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
