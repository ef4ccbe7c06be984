"""Jobs by name, in one app or in all."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Final, TypeAlias
from unicodedata import normalize

import msgspec
from sqlalchemy import Row, select, tuple_

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Contract, Model
from jobcompat.messages import Page
from jobcompat.registry.db import tables
from jobcompat.registry.db.conditions import among, within
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import IS_A_JOB, IS_LATEST, jobs, versions
from jobcompat.registry.paging import Cursor, cursor_number

_LIMIT: Final = 25

Words: TypeAlias = Annotated[
    str, msgspec.Meta(max_length=255, pattern=r"^[^\x00]*$", description="Words that are all in the name.")
]


class Search(Model, frozen=True):
    q: Words = ""
    after: Cursor = None


class JobSummary(Part, frozen=True):
    """A job in its latest version. `shapes` is how many its workers read."""

    app: str
    id: str
    latest: int
    removed: bool
    format: str | None
    queue: str | None
    worker_app: str | None
    shapes: int
    changed_at: datetime


async def search(store: Store, apps: Collection[str] | None, query: Search) -> Page[JobSummary]:
    async with store.read() as tx:
        return await find_jobs(tx, apps, query.q, query.after)


async def find_jobs(
    tx: Transaction, apps: Collection[str] | None, words: str, after: str | None
) -> Page[JobSummary]:
    app = tables.apps.c.name
    query = select(jobs, app.label("app"), versions.c.contract, versions.c.created_at)
    query = query.select_from(jobs.join(tables.apps).join(versions, IS_LATEST))
    query = query.where(within(app, apps), IS_A_JOB).order_by(jobs.c.name, jobs.c.id)
    if wanted := _folded(words).split():
        # Postgres folds case by the database's locale, which may know only ASCII.
        names = select(jobs.c.id, app + " " + jobs.c.name).join(tables.apps).where(within(app, apps))
        folded = ((id, _folded(name)) for id, name in await tx.db.execute(names))
        query = query.where(among(jobs.c.id, [id for id, name in folded if all(w in name for w in wanted)]))
    if after:
        last = jobs.alias()
        position = select(last.c.name, last.c.id).where(last.c.id == cursor_number(after)).scalar_subquery()
        query = query.where(tuple_(jobs.c.name, jobs.c.id) > position)
    rows = (await tx.db.execute(query.limit(_LIMIT + 1))).all()
    more = str(rows[_LIMIT - 1].id) if len(rows) > _LIMIT else None
    return Page(list(map(_summary, rows[:_LIMIT])), more)


def _folded(text: str) -> str:
    # Turkish İ folds to an i with a second dot.
    return normalize("NFKC", text).casefold().replace("i\N{COMBINING DOT ABOVE}", "i")


def _summary(row: Row[Any]) -> JobSummary:
    contract = msgspec.json.decode(row.contract, type=Contract)
    shape = contract.input or next(iter(contract.reads), None)
    return JobSummary(
        app=row.app,
        id=row.name,
        latest=row.latest,
        removed=row.removed,
        format=shape.format if shape else None,
        queue=contract.queue,
        worker_app=contract.worker_app,
        shapes=len(contract.reads),
        changed_at=row.created_at,
    )
