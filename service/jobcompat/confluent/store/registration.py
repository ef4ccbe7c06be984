"""Registering a schema: an ordinary version of the subject's job, with an id and a number beside it."""

from typing import Any
from uuid import UUID

import msgspec
from sqlalchemy import Row, exists, func, insert, select, update

from jobcompat.checks.change import Change
from jobcompat.checks.history.registration import Step
from jobcompat.checks.report import Report
from jobcompat.confluent.model import LARGEST, SUBJECTS_APP, Code, Entry, Fault, Offer, bad_schema
from jobcompat.confluent.store.config import SubjectConfig, load_settings
from jobcompat.confluent.store.draft import Draft, draft
from jobcompat.confluent.store.lookups import find_registered, judged
from jobcompat.confluent.store.queries import entry, find_version, highest_id, need_version
from jobcompat.registry.db.answers import Answers
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import apps, jobs, json_text, submissions, versions
from jobcompat.registry.db.tables import subject_schemas as schemas
from jobcompat.registry.db.tables import subject_versions as numbered
from jobcompat.registry.history import load_world
from jobcompat.registry.releases.publication import publish
from jobcompat.registry.releases.registration import keep_submission


async def register(
    store: Store, subject: str, offer: Offer, *, normalize: bool, force: bool, by: str | None
) -> Entry | Report:
    """Gives the version, or the report that refuses it. With `force`, nothing is checked."""

    async def prepare(tx: Transaction) -> tuple[Draft, SubjectConfig, Row[Any] | None]:
        """The row is that of the version which this request only repeats, if there is one."""
        settings = await load_settings(tx, subject)
        importing, is_normalized = settings.mode == "IMPORT", normalize or settings.normalize
        if importing:
            # An import keeps the text as it is, since payloads were written for that.
            drafted = await draft(store, tx, subject, offer, shown="all")
        else:
            drafted = await draft(store, tx, subject, offer, normalize=is_normalized)
        if importing and offer.wanted_version:
            row = await find_version(tx, subject, offer.wanted_version, "all")
            row = row if row and row.digest == drafted.digest else None
        else:
            row = await find_registered(store, tx, drafted, is_normalized)
        is_repeat = row and offer.wanted_id in (None, row.id) and offer.wanted_version in (None, row.number)
        return drafted, settings, row if is_repeat else None

    async def write(tx: Transaction) -> Entry | Report:
        drafted, settings, repeat = await prepare(tx)
        if repeat:
            return entry(repeat)
        settings.check_writable()
        importing = settings.mode == "IMPORT"
        if importing != bool(offer.wanted_id):
            why = "a new schema must bring its `id`" if importing else "only the mode IMPORT takes an `id`"
            raise Fault(Code.WRONG_MODE, f"The mode is {settings.mode}, and {why}.")
        number = await _number(tx, drafted, importing)
        report = await judged(store, tx, drafted, "NONE" if force or importing else settings.level)
        submission = await keep_submission(tx, SUBJECTS_APP, None, [drafted.reading.contract], report)
        if report.verdict != "compatible":
            # So that a permanent delete of any of these finds it.
            holds = sorted({drafted.normal_digest, *drafted.inlined})
            await tx.db.execute(update(submissions).where(submissions.c.id == submission).values(holds=holds))
            return report
        id = await _schema(tx, drafted, normalize or settings.normalize)
        row = {"schema_id": id, "version_id": await _publish(tx, drafted, report), "deleted": False}
        await tx.db.execute(insert(numbered).values(subject=subject, number=number, **row))
        if force or importing:
            detail = {"job": subject, "version": number, "id": id}
            await tx.audit("imported" if importing else "forced", SUBJECTS_APP, detail)
        return entry(await need_version(tx, subject, number, "live"))

    # Every producer registers its schema as it starts. Those repeats wait for no lock.
    answers = Answers()
    *_, repeat = await store.with_checks(store.read, prepare, answers)
    if repeat:
        return entry(repeat)
    async with store.turn_to_check(by, SUBJECTS_APP, subject):
        return await store.with_checks(lambda: store.write_reserved(SUBJECTS_APP, by), write, answers)


async def _number(tx: Transaction, drafted: Draft, importing: bool) -> int:
    subject, wanted = drafted.subject, drafted.offer.wanted_version
    highest = await tx.db.scalar(select(func.max(numbered.c.number)).where(numbered.c.subject == subject))
    following = (highest or 0) + 1
    number = wanted or following
    if not importing and number != following:
        raise bad_schema(f"the next version of `{subject}` is {following}, not {number}")
    if number > LARGEST:
        raise Fault(Code.BAD_VERSION, f"The subject `{subject}` has used its last version number.")
    if wanted and await find_version(tx, subject, number, "all"):
        raise Fault(Code.WRONG_MODE, f"Version {number} of `{subject}` is another schema, or has another id.")
    return number


async def _schema(tx: Transaction, drafted: Draft, normalize: bool) -> int:
    """The id. Equal schemas share one, unless an import says otherwise."""
    offer = drafted.offer
    # An erased id takes the offer's text, which must then have the id's digest.
    is_exact = schemas.c.digest == drafted.digest
    is_equal = drafted.equals(normalize) & (is_exact | schemas.c.erased.is_(None))
    query = select(*schemas.c["id", "digest", "guid", "erased"]).order_by(~is_exact, schemas.c.id)
    query = query.where(schemas.c.id == offer.wanted_id if offer.wanted_id else is_equal)
    guid = offer.guid if offer.wanted_id else None
    if known := (await tx.db.execute(query.limit(1))).first():
        if offer.wanted_id and (known.digest != drafted.digest or guid not in (None, known.guid)):
            raise Fault(Code.ID_TAKEN, f"The id {known.id} is or was another schema's, and is never reused.")
        if known.erased is not None:
            revival = update(schemas).where(schemas.c.id == known.id)
            await tx.db.execute(revival.values(erased=None, **_content(drafted)))
        return int(known.id)
    id = offer.wanted_id or await highest_id(tx) + 1
    guid = guid or str(UUID(drafted.digest[:32]))
    if id > LARGEST:
        raise Fault(Code.ID_TAKEN, f"The last id, {LARGEST}, is taken.")
    if await tx.db.scalar(select(exists().where(schemas.c.guid == guid, ~is_exact))):
        raise Fault(Code.ID_TAKEN, f"The guid {guid} is or was another schema's, and is never reused.")
    row = {"digest": drafted.digest, "normal_digest": drafted.normal_digest, "type": offer.type}
    await tx.db.execute(insert(schemas).values(id=id, guid=guid, **row, **_content(drafted)))
    return id


def _content(drafted: Draft) -> dict[str, Any]:
    """The columns that a permanent delete erases."""
    return {
        "text": drafted.reading.text,
        "serialized": drafted.reading.serialized,
        "refers_to": msgspec.to_builtins(drafted.references),
        "metadata": json_text(drafted.metadata) if drafted.metadata else None,
    }


async def _publish(tx: Transaction, drafted: Draft, report: Report) -> int:
    """Gives the row of the job's new version."""
    subject = drafted.subject
    job = (await load_world(tx, SUBJECTS_APP, [subject])).jobs.get(subject)
    step = Step(job, Change(subject), drafted.reading.contract)
    await publish(tx, SUBJECTS_APP, None, [step], {subject: report.jobs[0]})
    query = select(versions.c.id).select_from(apps.join(jobs).join(versions))
    query = query.where(apps.c.name == SUBJECTS_APP, jobs.c.name == subject, versions.c.number == step.number)
    return int((await tx.db.execute(query)).scalar_one())
