"""What is recorded to run now, from only the last records of each pool."""

from collections.abc import Collection
from datetime import datetime
from itertools import groupby

from msgspec import structs
from sqlalchemy import func, select

from jobcompat.checks.report import Part
from jobcompat.messages import DeployRole
from jobcompat.registry.db import tables
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import deployments, releases
from jobcompat.registry.views.lists import within


class Pool(Part, frozen=True):
    """`releases` are in the order of their coming. `since` is when the rollout began, or else finished."""

    app: str
    environment: str
    pool: str
    role: DeployRole
    releases: list[str]
    rolling_out: bool
    since: datetime


async def pools(tx: Transaction, apps: Collection[str] | None) -> list[Pool]:
    place = deployments.c["app_id", "environment", "pool", "role"]
    last = func.coalesce(func.max(deployments.c.serial).filter(deployments.c.state != "started"), 0)
    settled = (
        select(*place, tables.apps.c.name, last.label("serial"))
        .join_from(deployments, tables.apps)
        .where(within(tables.apps.c.name, apps))
        .group_by(*place, tables.apps.c.name)
        .subquery()
    )
    query = (
        select(deployments, settled.c.name, releases.c.label)
        .join_from(deployments, releases)
        .where(*(column == settled.c[column.name] for column in place))
        .where(deployments.c.serial >= settled.c.serial)
        .order_by(settled.c.name, *place, deployments.c.serial)
    )
    found: list[Pool] = []
    rows = await tx.db.execute(query)
    for (app, environment, name, role), group in groupby(
        rows, lambda r: (r.name, r.environment, r.pool, r.role)
    ):
        records = list(group)
        labels = list(dict.fromkeys(record.label for record in records))
        started = [record for record in records if record.state == "started"]
        rolling = len(labels) > 1 or started == records
        since = (started if rolling else records)[0].created_at
        pool = Pool(app, environment, name, "producer", labels, rolling, since)
        if role == "workers":
            # A pool's producers sort just before its workers.
            alike = bool(found) and found[-1] == pool
            pool = structs.replace(found.pop() if alike else pool, role="both" if alike else "worker")
        found.append(pool)
    return found
