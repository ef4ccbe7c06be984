"""Asking about a schema, with nothing stored: is it registered, and would it pass?"""

import re
from functools import partial
from typing import Any, Final

import msgspec
from sqlalchemy import ColumnElement, Row, select

from jobcompat.checks.change import Party
from jobcompat.checks.report import Report
from jobcompat.confluent.compatibility.levels import judge, judge_text
from jobcompat.confluent.model import LATEST, SUBJECTS_APP, Entry, Level, Offer, no_schema
from jobcompat.confluent.parser import first_equal_avro
from jobcompat.confluent.store import queries
from jobcompat.confluent.store.config import load_settings
from jobcompat.confluent.store.draft import Draft, as_a_bad_schema, documents_of, draft
from jobcompat.confluent.store.queries import Shown, being
from jobcompat.contracts.model import Contract
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import subject_schemas as schemas
from jobcompat.registry.db.tables import subject_versions as numbered
from jobcompat.registry.db.tables import versions
from jobcompat.values import Json

_VERSION: Final = "confluent:version"
_INTEGER: Final = re.compile(r"[+-]?[0-9]{1,10}")


async def look_up(store: Store, subject: str, offer: Offer, normalize: bool, shown: Shown) -> Entry:
    async def find(tx: Transaction) -> Entry:
        await queries.need_subject(tx, subject, shown)
        is_normalized = normalize or (await load_settings(tx, subject)).normalize
        drafted = await draft(store, tx, subject, offer, shown=shown, normalize=is_normalized)
        if (row := await find_registered(store, tx, drafted, is_normalized, shown)) is None:
            raise no_schema(f"of this content, under `{subject}`,")
        return queries.entry(row)

    return await store.with_checks(store.read, find)


async def try_out(store: Store, subject: str, offer: Offer, number: int | None) -> Report:
    """Against that one version or, with no `number`, against those that the level names."""

    async def load(tx: Transaction) -> tuple[Level, list[Party]]:
        if number and number != LATEST and not await queries.find_version(tx, subject, number, "live"):
            raise queries.no_version(subject, number)
        level = (await load_settings(tx, subject)).level
        return level, await _earlier(tx, subject, level, number)

    async def check(tx: Transaction) -> Report:
        level, earlier = await tx.recall(("earlier", subject, number), partial(load, tx), _size_of)
        offered = subject, offer.type, offer.schema, await documents_of(tx, offer)
        with as_a_bad_schema():
            return await store.conclude_quickly(tx, judge_text, *offered, earlier, level)

    return await store.recalling(SUBJECTS_APP, check)


def _size_of(loaded: tuple[Level, list[Party]]) -> int:
    return 10 * len(msgspec.json.encode([party.contract for party in loaded[1]]))


async def judged(store: Store, tx: Transaction, drafted: Draft, level: Level) -> Report:
    earlier = await _earlier(tx, drafted.subject, level, None)
    return await store.conclude_quickly(tx, judge, drafted.reading.contract, earlier, level)


async def _earlier(tx: Transaction, subject: str, level: Level, number: int | None) -> list[Party]:
    query = select(numbered.c.number, versions.c.contract).select_from(numbered.join(versions))
    query = query.where(numbered.c.subject == subject, being("live"))
    query = query.order_by(numbered.c.number.desc())
    if number and number != LATEST:
        query = query.where(numbered.c.number == number)
    elif number or not level.endswith("_TRANSITIVE"):
        query = query.limit(1)
    rows = [] if level == "NONE" else list(await tx.db.execute(query))
    contracts = [(row.number, msgspec.json.decode(row.contract, type=Contract)) for row in reversed(rows)]
    return [Party(str(version), contract, version) for version, contract in contracts]


async def find_registered(
    store: Store, tx: Transaction, drafted: Draft, normalize: bool, shown: Shown = "live"
) -> Row[Any] | None:
    """The version that an offered schema is, in any of the forms that clients send.

    Of several, a live one goes before a deleted one, and one that is spelt the same before the newest.
    """
    among_versions = (numbered.c.subject == drafted.subject) & being(shown)
    if row := await _first(tx, drafted, among_versions & drafted.equals(normalize)):
        return row
    query = select(numbered.c.number, schemas.c.metadata).join(schemas).where(among_versions)
    stored = {number: msgspec.json.decode(text or "{}") for number, text in await tx.db.execute(query)}
    agreeing = {n: theirs for n, theirs in stored.items() if _agree(drafted.metadata, theirs, n)}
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
    return (await tx.db.execute(queries.ENTRIES.where(where).order_by(*order).limit(1))).first()


async def _inlined(
    store: Store, tx: Transaction, drafted: Draft, where: ColumnElement[bool]
) -> Row[Any] | None:
    """Java's generated classes hold their schema with all that it refers to, as a version's contract does."""
    query = select(numbered.c.number, versions.c.contract).select_from(numbered.join(schemas).join(versions))
    query = query.where(where, schemas.c.type == "AVRO", schemas.c.refers_to != [])
    query = query.order_by(numbered.c.deleted, numbered.c.number.desc())
    contracts = {row.number: row.contract for row in await tx.db.execute(query)}
    if not contracts:
        return None
    number = await store.conclude(tx, first_equal_avro, drafted.reading.contract, contracts)
    return await queries.find_version(tx, drafted.subject, number, "all") if number else None


def _agree(offered: dict[str, Json], stored: dict[str, Json], number: int) -> bool:
    """Either can leave out `confluent:version`. An offer with another one asks for a new version."""
    (wanted, rest), (stated, stored_rest) = _split(offered), _split(stored)
    return rest == stored_rest and wanted in (None, number if stated is None else stated)


def _split(metadata: dict[str, Json]) -> tuple[int | None, dict[str, Json]]:
    """The version that it states, and all else."""
    properties = dict(metadata.get("properties", {}))
    version = int(properties.pop(_VERSION)) if _INTEGER.fullmatch(properties.get(_VERSION, "")) else None
    return version, metadata | {"properties": properties}
