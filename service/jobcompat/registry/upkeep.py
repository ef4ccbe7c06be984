"""What every server does by itself from time to time. Any number of them can do it at once."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Final

from sqlalchemy import delete, func, select, tuple_

from jobcompat.checks.history.hearings import RECENT
from jobcompat.registry.db import locks
from jobcompat.registry.db.connections import Unavailable
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import submissions, worker_reports
from jobcompat.registry.webhooks.delivery import Courier, forget_old_events
from jobcompat.registry.webhooks.watch import watch

logger = logging.getLogger(__name__)

_PRUNE_SECONDS: Final = 3600
_FOLD_SECONDS: Final = 300
_DELIVERY_SECONDS: Final = 2
_WATCH_SECONDS: Final = 10
_BATCH: Final = 500


@asynccontextmanager
async def upkeep(store: Store, keep_refused: timedelta | None) -> AsyncIterator[None]:
    courier = Courier(store)
    loops = [
        _every(store.lease / 3, lambda: _free_locks(store)),
        _every(_FOLD_SECONDS, lambda: fold_reports(store)),
        _every(_DELIVERY_SECONDS, courier.start_rounds),
        _every(_WATCH_SECONDS, lambda: watch(store)),
        _every(_PRUNE_SECONDS, lambda: forget_old_events(store)),
    ]
    if keep_refused is not None:
        loops.append(_every(_PRUNE_SECONDS, lambda: prune(store, keep_refused)))
    chores = list(map(asyncio.create_task, loops))
    try:
        yield
    finally:
        for chore in chores:
            chore.cancel()
        await asyncio.wait(chores)
        await courier.stop()


async def prune(store: Store, age: timedelta) -> int:
    """Deletes the refused submissions older than `age`, and gives how many."""
    is_old = submissions.c.created_at < func.now() - age
    old = select(submissions.c.id).where(submissions.c.verdict != "compatible", is_old)
    # Rows that another server is deleting are left to it, so neither waits for the other.
    batch = old.limit(_BATCH).with_for_update(skip_locked=True).cte().prefix_with("MATERIALIZED")
    total, count = 0, _BATCH
    while count == _BATCH:
        async with store.write((), None) as tx:
            count = (await tx.db.execute(delete(submissions).where(submissions.c.id == batch.c.id))).rowcount
        total += count
    if total:
        logger.info("Pruned %d refused submissions.", total)
    return total


async def fold_reports(store: Store) -> int:
    """Deletes the reports of silent workers, but for the last of a release in a pool. Gives how many."""
    report, key = worker_reports.c, tuple_(*worker_reports.primary_key)
    place = report["app_id", "environment", "pool", "release"]
    rank = func.row_number().over(partition_by=list(place), order_by=[report.heard_at.desc(), report.worker])
    ranked = select(*worker_reports.primary_key, rank.label("rank")).subquery()
    spare = select(*ranked.c[:-1]).where(ranked.c.rank > 1)
    async with store.write((), None) as tx:
        silent = select(*worker_reports.primary_key).where(key.in_(spare), report.heard_at < tx.now - RECENT)
        folding = delete(worker_reports).where(key.in_(silent.with_for_update(skip_locked=True)))
        return (await tx.db.execute(folding)).rowcount


async def _free_locks(store: Store) -> None:
    async with store.read() as tx:
        if count := await locks.evict_frozen(tx.db, store.lease):
            logger.warning("Ended %d writes of a server that has gone silent.", count)


async def _every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await chore()
        except Unavailable:
            pass  # Requests and /health say so already.
        except Exception:
            logger.exception("Upkeep failed.")
        await asyncio.sleep(seconds)
