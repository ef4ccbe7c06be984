"""Asking about a schema, with nothing stored: is it registered, and would it pass?"""

import msgspec
from sqlalchemy import select

from jobcompat.checks.change import Party
from jobcompat.checks.report import Report
from jobcompat.confluent.compatibility.levels import judge
from jobcompat.confluent.model import LATEST, Entry, Level, Offer, no_schema
from jobcompat.confluent.store.config import load_settings
from jobcompat.confluent.store.draft import Draft, draft
from jobcompat.confluent.store.equivalents import find_registered
from jobcompat.confluent.store.queries import Shown, being, entry, find_version, need_subject, no_version
from jobcompat.contracts.model import Contract
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import subject_versions as numbered
from jobcompat.registry.db.tables import versions


async def look_up(store: Store, subject: str, offer: Offer, normalize: bool, shown: Shown) -> Entry:
    async def find(tx: Transaction) -> Entry:
        await need_subject(tx, subject, shown)
        is_normalized = normalize or (await load_settings(tx, subject)).normalize
        drafted = await draft(store, tx, subject, offer, shown, is_normalized)
        if (row := await find_registered(store, tx, drafted, is_normalized, shown)) is None:
            raise no_schema(f"of this content, under `{subject}`,")
        return entry(row)

    return await store.with_checks(store.read, find)


async def try_out(store: Store, subject: str, offer: Offer, number: int | None) -> Report:
    """Against that one version or, with no `number`, against those that the level names."""

    async def check(tx: Transaction) -> Report:
        if number and number != LATEST and not await find_version(tx, subject, number, "live"):
            raise no_version(subject, number)
        level = (await load_settings(tx, subject)).level
        return await judged(store, tx, await draft(store, tx, subject, offer), level, number)

    return await store.with_checks(store.read, check)


async def judged(
    store: Store, tx: Transaction, drafted: Draft, level: Level, number: int | None = None
) -> Report:
    query = (
        select(numbered.c.number, versions.c.contract)
        .select_from(numbered.join(versions))
        .where(numbered.c.subject == drafted.subject, being("live"))
        .order_by(numbered.c.number.desc())
    )
    if number and number != LATEST:
        query = query.where(numbered.c.number == number)
    elif number or not level.endswith("_TRANSITIVE"):
        query = query.limit(1)
    earlier = [
        Party(str(row.number), msgspec.json.decode(row.contract, type=Contract), row.number)
        for row in ([] if level == "NONE" else await tx.db.execute(query))
    ]
    return await store.conclude(tx, judge, drafted.reading.contract, earlier[::-1], level)
