"""Reading subjects, their versions and their schemas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias

import msgspec
from sqlalchemy import ColumnElement, Row, Select, exists, func, select, true

from jobcompat.confluent.model import LATEST, Code, Entry, Fault, Stored, no_schema, no_subject
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import subject_schemas as schemas
from jobcompat.registry.db.tables import subject_versions as numbered

Shown: TypeAlias = Literal["live", "deleted", "all"]

ENTRIES: Final = select(numbered, schemas).join(schemas)
_IN_ORDER: Final = numbered.c.subject, numbered.c.number


@dataclass(frozen=True)
class Listing:
    shown: Shown = "live"
    offset: int = 0
    limit: int | None = None

    async def of(self, tx: Transaction, query: Select[Any]) -> list[Row[Any]]:
        return list(await tx.db.execute(query.where(being(self.shown)).offset(self.offset).limit(self.limit)))


def being(shown: Shown) -> ColumnElement[bool]:
    return {"live": ~numbered.c.deleted, "deleted": numbered.c.deleted.is_(True), "all": true()}[shown]


def stored(row: Row[Any]) -> Stored:
    metadata = row.metadata and msgspec.json.decode(row.metadata)
    text, references = row.text, row.refers_to
    return Stored(row.id, row.guid, row.type, text, row.serialized, references=references, metadata=metadata)


def entry(row: Row[Any]) -> Entry:
    return Entry(row.subject, row.number, row.deleted, stored(row))


async def need_subject(tx: Transaction, subject: str, shown: Shown) -> None:
    known = exists().where(numbered.c.subject == subject, being("live" if shown == "live" else "all"))
    if not await tx.db.scalar(select(known)):
        raise no_subject(subject)


async def find_version(tx: Transaction, subject: str, number: int, shown: Shown) -> Row[Any] | None:
    query = ENTRIES.where(numbered.c.subject == subject, being(shown))
    if number != LATEST:
        query = query.where(numbered.c.number == number)
    return (await tx.db.execute(query.order_by(numbered.c.number.desc()).limit(1))).first()


async def need_version(tx: Transaction, subject: str, number: int, shown: Shown) -> Row[Any]:
    if row := await find_version(tx, subject, number, shown):
        return row
    await need_subject(tx, subject, shown)
    raise no_version(subject, number)


def no_version(subject: str, number: int) -> Fault:
    return Fault(Code.NO_VERSION, f"Version {number} not found in the subject `{subject}`.")


def referring_to(subject: str, number: int | None) -> ColumnElement[bool]:
    """With no `number`, to any version."""
    return schemas.c.refers_to.contains([{"subject": subject} | ({"version": number} if number else {})])


async def list_subjects(store: Store, prefix: str, listing: Listing) -> list[str]:
    query = select(numbered.c.subject).where(numbered.c.subject.startswith(prefix, autoescape=True))
    if listing.shown == "deleted":
        live = select(numbered.c.subject).where(being("live")).correlate(None)
        query = query.where(numbered.c.subject.not_in(live))
    async with store.read() as tx:
        return [row.subject for row in await listing.of(tx, query.distinct().order_by(numbered.c.subject))]


async def list_versions(store: Store, subject: str, listing: Listing) -> list[tuple[int, bool]]:
    """Each number, and whether it is deleted."""
    query = select(*numbered.c["number", "deleted"]).where(numbered.c.subject == subject).order_by(*_IN_ORDER)
    async with store.read() as tx:
        await need_subject(tx, subject, listing.shown)
        return [(row.number, row.deleted) for row in await listing.of(tx, query)]


async def get_version(store: Store, subject: str, number: int, shown: Shown) -> Entry:
    async with store.read() as tx:
        return entry(await need_version(tx, subject, number, shown))


async def latest_with(store: Store, subject: str, wanted: Sequence[dict[str, str]], shown: Shown) -> Entry:
    """The newest version whose metadata has all the properties of one of `wanted`."""
    query = ENTRIES.where(numbered.c.subject == subject, being(shown), schemas.c.metadata.is_not(None))
    async with store.read() as tx:
        await need_subject(tx, subject, shown)
        for found in map(entry, await tx.db.execute(query.order_by(numbered.c.number.desc()))):
            if any(one.items() <= found.schema.metadata.get("properties", {}).items() for one in wanted):
                return found
    raise no_schema("with this metadata")


async def list_referrers(store: Store, subject: str, number: int, listing: Listing) -> list[int]:
    """The ids of the schemas that refer to a version."""
    async with store.read() as tx:
        target = await need_version(tx, subject, number, "all")
        query = select(schemas.c.id).join(numbered).where(referring_to(subject, target.number))
        return [row.id for row in await listing.of(tx, query.distinct().order_by(schemas.c.id))]


async def list_entries(store: Store, prefix: str, latest_only: bool, listing: Listing) -> list[Entry]:
    query = ENTRIES.where(numbered.c.subject.startswith(prefix, autoescape=True)).order_by(*_IN_ORDER)
    if latest_only:
        heads = select(numbered.c.subject, func.max(numbered.c.number)).where(being(listing.shown))
        query = query.where(func.row(*_IN_ORDER).in_(heads.group_by(numbered.c.subject).correlate(None)))
    async with store.read() as tx:
        return list(map(entry, await listing.of(tx, query)))


async def get_schemas(store: Store, key: int | str) -> list[Stored]:
    """By id or by guid. Only an import gives one guid several ids, and those are of one schema."""
    async with store.read() as tx:
        return await _need_schemas(tx, key)


async def _need_schemas(tx: Transaction, key: int | str) -> list[Stored]:
    column = schemas.c.id if isinstance(key, int) else schemas.c.guid
    query = select(schemas).where(column == key, schemas.c.erased.is_(None)).order_by(schemas.c.id)
    if found := list(map(stored, await tx.db.execute(query))):
        return found
    raise no_schema(key)


async def list_uses(store: Store, id: int, listing: Listing) -> list[tuple[str, int]]:
    query = select(*_IN_ORDER).where(numbered.c.schema_id == id).order_by(*_IN_ORDER)
    async with store.read() as tx:
        await _need_schemas(tx, id)
        return [(row.subject, row.number) for row in await listing.of(tx, query)]


async def list_users(store: Store, id: int, listing: Listing) -> list[str]:
    query = select(numbered.c.subject).where(numbered.c.schema_id == id).distinct()
    async with store.read() as tx:
        await _need_schemas(tx, id)
        return [row.subject for row in await listing.of(tx, query.order_by(numbered.c.subject))]


async def highest_id(tx: Transaction) -> int:
    return await tx.db.scalar(select(func.max(schemas.c.id))) or 0
