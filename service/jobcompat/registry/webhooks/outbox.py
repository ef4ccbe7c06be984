"""Storing an event for each webhook that wants it, in the transaction of its cause."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any, Final

from sqlalchemy import Row, insert, select

from jobcompat.messages import Token
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import apps, json_text, webhook_events, webhooks
from jobcompat.registry.redaction import hidden_links
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.webhooks.events import Event
from jobcompat.values import digest

# A pipeline that asks again and again gets the same no each time.
_QUIET: Final = timedelta(hours=1)


def viewer_for(app: str) -> Viewer:
    """A webhook is told no more than a token for its app alone would be."""
    return Viewer(Token("webhook", "read", (app,)))


async def announce(tx: Transaction, app: str, events: Callable[[bool], Iterable[Event]]) -> None:
    """`events` is told whether the app shares jobs with another."""
    query = select(webhooks).join(apps).where(apps.c.name == app, ~webhooks.c.is_gone)
    # So that none is removed before its events are stored.
    listening = (await tx.db.execute(query.with_for_update(read=True, key_share=True, of=webhooks))).all()
    for event in events(bool(await hidden_links(tx, viewer_for(app)))) if listening else ():
        await put(tx, [each for each in listening if each.events is None or event.type in each.events], event)


async def put(tx: Transaction, receivers: Sequence[Row[Any]], event: Event) -> None:
    subject = event.subject and digest([event.type, event.subject])
    stored = webhook_events.c
    recent = select(stored.webhook_id).where(stored.subject == subject, stored.created_at > tx.now - _QUIET)
    told = set(await tx.db.scalars(recent)) if subject else set()
    rows = [
        {
            "webhook_id": receiver.id,
            "message_id": f"msg_{secrets.token_hex(16)}",
            "subject": subject,
            "body": _body(tx, event, receiver.dashboard),
            "due_at": tx.now,
            **tx.stamp,
        }
        for receiver in receivers
        if receiver.id not in told
    ]
    if rows:
        await tx.db.execute(insert(webhook_events), rows)


def _body(tx: Transaction, event: Event, dashboard: str | None) -> str:
    data = {"app": event.app, **event.data, "page": event.page}
    return json_text({"type": event.type, "timestamp": tx.now, "text": event.text(dashboard), "data": data})
