"""`jobcompat token`."""

from collections.abc import Sequence
from datetime import UTC, datetime

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.terminal import escaped, say
from jobcompat.messages import ROLES, NewToken, Page, Token


@click.group()
def token() -> None:
    """Create, list and revoke tokens. This takes an admin's token for all apps."""


@token.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(ROLES),
    required=True,
    help="A reporter only reports. From read on, each adds to the last.",
)
@click.option(
    "--app", "apps", metavar="APP", multiple=True, help="An app that it is for. Repeatable. Default: all."
)
@click.option(
    "--sends-to", metavar="APP", multiple=True, help="Another app that it may name as workerApp. Repeatable."
)
@click.option("--expires-in", metavar="90d", default="forever", help="How long it works.")
@options.server_options
def create(
    name: str,
    role: str,
    apps: Sequence[str],
    sends_to: Sequence[str],
    expires_in: str,
    url: str,
    token: str | None,
) -> None:
    """Make a token, and print its secret: this once, and alone on standard output."""
    request = options.request(
        NewToken, name=name, role=role, apps=list(apps) or None, sendsTo=list(sends_to), expiresIn=expires_in
    )
    with options.administer(url, token) as registry:
        issued = registry.create_token(request)
    say(f"{_described(issued)}. Keep the secret now: it is not shown again.", err=True)
    say(issued.secret)


@token.command("list")
@options.server_options
@options.format_option(["text", "json"])
def list_all(url: str, token: str | None, format: str) -> None:
    """List the tokens."""
    with options.administer(url, token) as registry:
        tokens = list(registry.tokens())
    text = "\n".join(map(_described, tokens)) or "There are no tokens."
    say(encoded(Page(tokens, None)) if format == "json" else text)


@token.command()
@click.argument("name")
@options.server_options
def revoke(name: str, url: str, token: str | None) -> None:
    """Revoke a token, on every server within two seconds."""
    with options.administer(url, token) as registry:
        say(_described(registry.revoke_token(name)))


def _described(token: Token) -> str:
    parts = [f"{token.name}: {token.role} for {', '.join(token.apps or ['all apps'])}"]
    if token.sends_to:
        parts.append(f"sends to {', '.join(token.sends_to)}")
    if token.revoked_at:
        parts.append(f"revoked {token.revoked_at:%Y-%m-%d %H:%M} UTC")
    elif ends := token.expires_at:
        parts.append(f"{'expires' if ends > datetime.now(UTC) else 'expired'} {ends:%Y-%m-%d %H:%M} UTC")
    return escaped("; ".join(parts))
