"""An app's webhooks: adding, listing, trying and removing them."""

import base64
import secrets
from typing import Any, Final

from msgspec.structs import asdict
from sqlalchemy import Row, Select, delete, func, insert, select

from jobcompat.errors import Conflict, NotFound
from jobcompat.messages import AddedWebhook, NewWebhook, Page, Webhook
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import webhook_events, webhooks
from jobcompat.registry.history import need_app
from jobcompat.registry.webhooks import events
from jobcompat.registry.webhooks.addresses import check_url, origin, parsed
from jobcompat.registry.webhooks.outbox import put

_MOST: Final = 10


async def add(store: Store, app: str, request: NewWebhook, *, by: str | None = None) -> AddedWebhook:
    check_url(request.url, store.webhook_networks)
    dashboard = request.dashboard and str(parsed(request.dashboard, "dashboard")).rstrip("/")
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    async with store.write([app], by) as tx:
        app_id = (await need_app(tx.db, app)).id
        if len((await tx.db.execute(_of_app(app_id))).all()) >= _MOST:
            raise Conflict(f"an app can have {_MOST} webhooks: remove one first")
        row = {"url": request.url, "events": request.events, "dashboard": dashboard, "secret": secret}
        adding = insert(webhooks).values(app_id=app_id, **row, **tx.stamp).returning(webhooks.c.id)
        added = _webhook(await _need(tx, app, (await tx.db.execute(adding)).scalar_one()))
        await tx.audit("added-webhook", app, {"id": added.id, "origin": added.origin})
    return AddedWebhook(**asdict(added), secret=secret)


async def list_webhooks(store: Store, app: str) -> Page[Webhook]:
    async with store.read() as tx:
        rows = await tx.db.execute(_of_app((await need_app(tx.db, app)).id))
        return Page(list(map(_webhook, rows)), next=None)


async def try_out(store: Store, app: str, id: int, *, by: str | None = None) -> Webhook:
    """It also brings back one whose receiver has said that it is gone."""
    async with store.write([app], by) as tx:
        row = await _need(tx, app, id)
        await tx.db.execute(webhooks.update().where(webhooks.c.id == id).values(is_gone=False))
        await put(tx, [row], events.test(app))
        return _webhook(await _need(tx, app, id))


async def remove(store: Store, app: str, id: int, *, by: str | None = None) -> Webhook:
    async with store.write([app], by) as tx:
        removed = _webhook(await _need(tx, app, id))
        await tx.db.execute(delete(webhooks).where(webhooks.c.id == id))
        await tx.audit("removed-webhook", app, {"id": id, "origin": removed.origin})
    return removed


async def _need(tx: Transaction, app: str, id: int) -> Row[Any]:
    rows = await tx.db.execute(_of_app((await need_app(tx.db, app)).id))
    if (row := next((row for row in rows if row.id == id), None)) is None:
        raise NotFound(f"the app `{app}` has no webhook {id}")
    return row


def _of_app(app_id: int) -> Select[Any]:
    event = webhook_events.c
    count = select(func.count()).where(event.webhook_id == webhooks.c.id)
    waiting = count.where(event.due_at.is_not(None)).scalar_subquery().label("waiting")
    given_up = count.where(event.due_at.is_(None), ~event.is_delivered).scalar_subquery().label("given_up")
    return select(webhooks, waiting, given_up).where(webhooks.c.app_id == app_id).order_by(webhooks.c.id)


def _webhook(row: Row[Any]) -> Webhook:
    return Webhook(
        row.id,
        origin(row.url),
        events=row.events and tuple(row.events),
        waiting=row.waiting,
        given_up=row.given_up,
        last_attempt=row.last_attempt,
        last_outcome=row.last_outcome,
        is_gone=row.is_gone,
    )
