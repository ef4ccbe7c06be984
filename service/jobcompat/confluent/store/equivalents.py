"""Which version of a subject an offered schema is, in any of the forms that clients send."""

import re
from typing import Any, Final

import msgspec
from sqlalchemy import ColumnElement, Row, select

from jobcompat.confluent.parser import first_equal_avro
from jobcompat.confluent.store.draft import Draft
from jobcompat.confluent.store.queries import ENTRIES, Shown, being, find_version
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import subject_schemas as schemas
from jobcompat.registry.db.tables import subject_versions as numbered
from jobcompat.registry.db.tables import versions
from jobcompat.values import Json

_VERSION: Final = "confluent:version"
_INTEGER: Final = re.compile(r"[+-]?[0-9]{1,10}")


async def find_registered(
    store: Store, tx: Transaction, drafted: Draft, normalize: bool, shown: Shown = "live"
) -> Row[Any] | None:
    """A live version before a deleted one, and one that is spelt the same before the newest."""
    among_versions = (numbered.c.subject == drafted.subject) & being(shown)
    if row := await _first(tx, drafted, among_versions & drafted.equals(normalize)):
        return row
    query = select(numbered.c.number, schemas.c.metadata).join(schemas).where(among_versions)
    stored = {number: msgspec.json.decode(text or "{}") for number, text in await tx.db.execute(query)}
    agreeing = {
        number: theirs for number, theirs in stored.items() if _agree(drafted.metadata, theirs, number)
    }
    if not agreeing:
        return None
    among_versions &= among(numbered.c.number, agreeing)
    if row := await _first(tx, drafted, among_versions & drafted.equals(normalize, agreeing.values())):
        return row
    if drafted.offer.type == "AVRO" and not drafted.references:
        return await _inlined(store, tx, drafted, among_versions)
    return None


async def _first(tx: Transaction, drafted: Draft, where: ColumnElement[bool]) -> Row[Any] | None:
    order = numbered.c.deleted, schemas.c.digest != drafted.digest, numbered.c.number.desc()
    return (await tx.db.execute(ENTRIES.where(where).order_by(*order).limit(1))).first()


async def _inlined(
    store: Store, tx: Transaction, drafted: Draft, where: ColumnElement[bool]
) -> Row[Any] | None:
    """Java's generated classes hold their schema with all that it refers to, as a version's contract does."""
    query = (
        select(numbered.c.number, versions.c.contract)
        .select_from(numbered.join(schemas).join(versions))
        .where(where, schemas.c.type == "AVRO", schemas.c.refers_to != [])
        .order_by(numbered.c.deleted, numbered.c.number.desc())
    )
    contracts = {row.number: row.contract for row in await tx.db.execute(query)}
    if contracts and (
        number := await store.conclude(tx, first_equal_avro, drafted.reading.contract, contracts)
    ):
        return await find_version(tx, drafted.subject, number, "all")
    return None


def _agree(offered: dict[str, Json], stored: dict[str, Json], number: int) -> bool:
    """Either can leave out `confluent:version`. An offer with another one asks for a new version."""
    (wanted, rest), (stated, stored_rest) = _split(offered), _split(stored)
    return rest == stored_rest and wanted in (None, number if stated is None else stated)


def _split(metadata: dict[str, Json]) -> tuple[int | None, dict[str, Json]]:
    """The version that it states, and all else."""
    properties = dict(metadata.get("properties", {}))
    version = int(properties.pop(_VERSION)) if _INTEGER.fullmatch(properties.get(_VERSION, "")) else None
    return version, metadata | {"properties": properties}
