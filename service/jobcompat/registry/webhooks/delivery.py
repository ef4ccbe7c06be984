"""Sending the stored events. Any server may take one, and another takes it again if that server dies."""

import asyncio
import logging
import random
from datetime import datetime, timedelta
from typing import Any, Final

from sqlalchemy import Row, delete, select, update

from jobcompat.registry.db.connections import Unavailable
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import webhook_events, webhooks
from jobcompat.registry.webhooks.post import SECONDS, Outcome, post, signed_headers

logger = logging.getLogger(__name__)

_PAUSES: Final = (
    *(timedelta(seconds=seconds) for seconds in (5, 300, 1800)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
_LEASE: Final = timedelta(seconds=4 * SECONDS)
_KEPT: Final = timedelta(days=30)
_GONE: Final = 410
_EVENT: Final = webhook_events.c


class Courier:
    """Each webhook has a task of its own, so a slow receiver holds up only its own events."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rounds: dict[int, asyncio.Task[None]] = {}

    async def start_rounds(self) -> None:
        async with self._store.read() as tx:
            due = await tx.db.scalars(select(_EVENT.webhook_id).where(_EVENT.due_at <= tx.now).distinct())
        for id in set(due) - self._rounds.keys():
            self._rounds[id] = asyncio.create_task(self._round(id))

    async def stop(self) -> None:
        rounds = list(self._rounds.values())
        for each in rounds:
            each.cancel()
        await asyncio.gather(*rounds, return_exceptions=True)

    async def _round(self, webhook: int) -> None:
        try:
            await deliver(self._store, webhook)
        except Unavailable:
            pass  # Its lease runs out, and it is sent again.
        except Exception:
            logger.exception("Sending to webhook %d failed.", webhook)
        finally:
            del self._rounds[webhook]


async def deliver(store: Store, webhook: int) -> None:
    """All that is due. No connection to Postgres is held while the receiver takes its time."""
    while event := await _take(store, webhook):
        body = event.body.encode()
        headers = signed_headers(event.secret, event.message_id, store.now(), body)
        outcome = await post(event.url, headers, body, store.webhook_networks)
        if not outcome.is_delivered:
            logger.warning("Webhook %d did not get %s: %s.", webhook, event.message_id, outcome.words)
        await _note(store, event, outcome)


async def _take(store: Store, webhook: int) -> Row[Any] | None:
    async with store.write((), None) as tx:
        due = select(_EVENT.id).where(_EVENT.webhook_id == webhook, _EVENT.due_at <= tx.now)
        first = due.order_by(_EVENT.id).limit(1).with_for_update(skip_locked=True).scalar_subquery()
        taking = update(webhook_events).where(_EVENT.id == first, webhooks.c.id == _EVENT.webhook_id)
        taking = taking.values(due_at=tx.now + _LEASE, attempts=_EVENT.attempts + 1)
        return (await tx.db.execute(taking.returning(webhook_events, *webhooks.c["url", "secret"]))).first()


async def _note(store: Store, event: Row[Any], outcome: Outcome) -> None:
    is_gone = outcome.status == _GONE
    async with store.write((), None) as tx:
        last = {"last_attempt": tx.now, "last_outcome": outcome.words, "is_gone": is_gone}
        await tx.db.execute(update(webhooks).where(webhooks.c.id == event.webhook_id).values(last))
        this = update(webhook_events).where(_EVENT.id == event.id)
        if outcome.is_delivered:
            await tx.db.execute(this.values(due_at=None, is_delivered=True))
        elif is_gone:
            waiting = _EVENT.webhook_id == event.webhook_id, _EVENT.due_at.is_not(None)
            await tx.db.execute(update(webhook_events).where(*waiting).values(due_at=None))
        else:
            await tx.db.execute(this.where(~_EVENT.is_delivered).values(due_at=_next(tx.now, event.attempts)))


def _next(now: datetime, attempts: int) -> datetime | None:
    """Events that failed together come back apart."""
    return now + _PAUSES[attempts - 1] * random.uniform(1, 1.2) if attempts <= len(_PAUSES) else None


async def forget_old_events(store: Store) -> None:
    async with store.write((), None) as tx:
        old = select(_EVENT.id).where(_EVENT.due_at.is_(None), _EVENT.created_at < tx.now - _KEPT)
        await tx.db.execute(
            delete(webhook_events).where(_EVENT.id.in_(old.with_for_update(skip_locked=True)))
        )
