"""Where an app's team is told what happens."""

from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.contracts.model import Name
from jobcompat.messages import AddedWebhook, NewWebhook, Page, Webhook
from jobcompat.registry.db.store import Store
from jobcompat.registry.webhooks import subscriptions

routes = Routes("Webhooks")

_NONE: Final = "No such app or webhook."


@routes.add("POST", "/v1/apps/{app}/webhooks", {201: "Added.", 404: "No such app.", 409: "It has too many."})
async def add_webhook(store: Store, by: str | None, app: Name, body: NewWebhook) -> AddedWebhook:
    """Add a webhook. The secret that signs its events is in this answer, and in no other."""
    return await subscriptions.add(store, app, body, by=by)


@routes.add("GET", "/v1/apps/{app}/webhooks", {200: "All, on one page.", 404: "No such app."}, role="admin")
async def list_webhooks(store: Store, app: Name) -> Page[Webhook]:
    """List the webhooks, with how their last attempt went."""
    return await subscriptions.list_webhooks(store, app)


@routes.add("POST", "/v1/apps/{app}/webhooks/{webhook}/test", {202: "It will be sent.", 404: _NONE})
async def test_webhook(store: Store, by: str | None, app: Name, webhook: int) -> Webhook:
    """Send a `webhook.test` event. A webhook that was turned off by a 410 is on again."""
    return await subscriptions.try_out(store, app, webhook, by=by)


@routes.add("DELETE", "/v1/apps/{app}/webhooks/{webhook}", {200: "Removed.", 404: _NONE})
async def remove_webhook(store: Store, by: str | None, app: Name, webhook: int) -> Webhook:
    """Remove a webhook, with the events that still wait for it."""
    return await subscriptions.remove(store, app, webhook, by=by)
