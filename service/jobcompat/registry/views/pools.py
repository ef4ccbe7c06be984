"""What is recorded to run now, from only the last records of each pool."""

from collections.abc import Collection
from datetime import datetime
from itertools import groupby, takewhile
from typing import Any

from msgspec import structs
from sqlalchemy import Row, func, select

from jobcompat.checks.history.environment import running_after
from jobcompat.checks.report import Part
from jobcompat.messages import DeployRole
from jobcompat.registry.db.conditions import within
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import apps, deployments, releases
from jobcompat.registry.history import record_of


class Pool(Part, frozen=True):
    """The last of `releases` is the one last started. `since` is when that was, or else when it finished.

    A rollout that `rollsBack` is to an older release than one that it replaces.
    """

    app: str
    environment: str
    pool: str
    role: DeployRole
    releases: list[str]
    rolling_out: bool
    since: datetime
    rolls_back: bool


async def pools(tx: Transaction, names: Collection[str] | None) -> list[Pool]:
    """Workers and producers that are alike stand as one, of the role `both`."""
    found: list[Pool] = []
    for pool in await pools_by_role(tx, names):
        # A pool's producers come just before its workers.
        if pool.role == "worker" and found and found[-1] == structs.replace(pool, role="producer"):
            found[-1] = structs.replace(pool, role="both")
        else:
            found.append(pool)
    return found


async def pools_by_role(
    tx: Transaction, names: Collection[str] | None, *, by_age: bool = False
) -> list[Pool]:
    """`by_age` lists a pool's releases as they were registered."""
    place = deployments.c["app_id", "environment", "pool", "role"]
    last = func.coalesce(func.max(deployments.c.serial).filter(deployments.c.state != "started"), 0)
    latest = select(*place, apps.c.name, last.label("serial")).join_from(deployments, apps)
    settled = latest.where(within(apps.c.name, names)).group_by(*place, apps.c.name).subquery()
    same_place = [column == settled.c[column.name] for column in place]
    query = select(deployments, settled.c.name, releases.c.label).join_from(deployments, releases)
    query = query.where(*same_place, deployments.c.serial >= settled.c.serial)
    query = query.order_by(settled.c.name, *place, deployments.c.serial)
    groups = groupby(await tx.db.execute(query), lambda row: (row.name, row.environment, row.pool, row.role))
    return [_pool(list(rows), by_age) for _, rows in groups]


def _pool(rows: list[Row[Any]], by_age: bool) -> Pool:
    """`rows` are one pool's records that name a release, from its last `finished` or `stopped` on."""
    serials: tuple[int, ...] = ()
    for row in rows:
        # A release that is started again, as in a rollback, is the one on its way in.
        serials = running_after(tuple(each for each in serials if each != row.release), record_of(row))
    labels = {row.release: row.label for row in rows}
    is_rolling = len(serials) > 1 or rows[0].state == "started"
    *_, first = takewhile(lambda row: row.release == serials[-1], reversed(rows))
    role: DeployRole = "worker" if first.role == "workers" else "producer"
    releases = [labels[serial] for serial in (sorted(serials) if by_age else serials)]
    place, is_back = (first.name, first.environment, first.pool, role), serials[-1] < max(serials)
    return Pool(*place, releases, rolling_out=is_rolling, since=first.created_at, rolls_back=is_back)
