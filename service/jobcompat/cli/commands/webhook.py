"""`jobcompat webhook`."""

from collections.abc import Sequence

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.terminal import escaped, say
from jobcompat.messages import EVENT_TYPES, NewWebhook, Page, Webhook


@click.group()
def webhook() -> None:
    """Have an app's team told of refusals, parked jobs and holds that end. This takes an admin's token."""


@webhook.command()
@click.argument("receiver")
@click.option(
    "--event", "events", type=click.Choice(EVENT_TYPES), multiple=True, help="Repeatable. Default: all."
)
@click.option("--dashboard", metavar="URL", help="Where the links in a text lead. Default: --url.")
@options.registry_options()
def add(
    receiver: str, events: Sequence[str], dashboard: str | None, url: str, app: str, token: str | None
) -> None:
    """Send events to the URL RECEIVER. Prints their secret: this once, and alone on standard output."""
    links = dashboard or options.without_password(url)
    request = options.request(NewWebhook, url=receiver, events=list(events) or None, dashboard=links)
    with options.administer(url, token) as registry:
        added = registry.add_webhook(app, request)
    say(f"{_described(added)}. Keep the secret now: it is not shown again.", err=True)
    say(added.secret)


@webhook.command("list")
@options.registry_options()
@options.format_option(["text", "json"])
def list_all(url: str, app: str, token: str | None, format: str) -> None:
    """List the webhooks, with how their last attempt went."""
    with options.administer(url, token) as registry:
        found = list(registry.webhooks(app))
    text = "\n".join(map(_described, found)) or "There are no webhooks."
    say(encoded(Page(found, None)) if format == "json" else text)


@webhook.command()
@click.argument("id", type=int)
@options.registry_options()
def test(id: int, url: str, app: str, token: str | None) -> None:
    """Send a test event."""
    with options.administer(url, token) as registry:
        origin = registry.test_webhook(app, id).origin
    say(escaped(f"A test event is on its way to {origin}. `jobcompat webhook list` shows how it went."))


@webhook.command()
@click.argument("id", type=int)
@options.registry_options()
def remove(id: int, url: str, app: str, token: str | None) -> None:
    """Remove a webhook, with the events that still wait for it."""
    with options.administer(url, token) as registry:
        say(escaped(f"Removed webhook {id}, to {registry.remove_webhook(app, id).origin}."))


def _described(webhook: Webhook) -> str:
    parts = [f"{webhook.id}: {webhook.origin}, for {', '.join(webhook.events or ['all events'])}"]
    if webhook.last_attempt:
        parts.append(f"{webhook.last_attempt:%Y-%m-%d %H:%M} UTC: {webhook.last_outcome}")
    if webhook.waiting:
        parts.append(f"{webhook.waiting} waiting")
    if webhook.given_up:
        parts.append(f"{webhook.given_up} given up")
    if webhook.is_gone:
        parts.append("off until the next test")
    return escaped("; ".join(parts))
