"""`jobcompat serve`: the registry, on the user's Postgres or on an embedded one."""

from contextlib import nullcontext
from datetime import timedelta
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import msgspec
import rich_click as click
from click import Context

from jobcompat.checks.history.settings import Retention, duration
from jobcompat.cli.options import listed, option
from jobcompat.cli.postgres import chosen, postgres_options


class _PortOption(click.RichOption):
    def resolve_envvar_value(self, ctx: Context) -> str | None:
        # A Kubernetes Service named jobcompat sets JOBCOMPAT_PORT=tcp://ADDRESS:PORT in every pod. That is
        # the Service's port, which need not be ours. The Dockerfile's health check has the same rule.
        value = super().resolve_envvar_value(ctx)
        return None if value and "://" in value else value


def _age(ctx: object, param: object, text: str) -> timedelta | None:
    try:
        return duration(msgspec.convert(text, Retention))
    except msgspec.ValidationError:
        raise click.BadParameter("write it as 12h, 90d or forever.") from None


def _proxies(ctx: object, param: object, text: str | None) -> list[str]:
    return [text] if text == "*" else list(map(str, _networks(ctx, param, text)))


def _networks(ctx: object, param: object, text: str | None) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(item) for item in listed([text] if text else [])]
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


@click.command(context_settings={"show_default": True})
@option(
    "--host",
    default="127.0.0.1",
    help="The address to listen on. Any but loopback needs JOBCOMPAT_ADMIN_TOKEN.",
)
@option(
    "--port",
    cls=_PortOption,
    type=click.IntRange(0, 65535),
    default=8080,
    metavar="N",
    help="0 picks a free one.",
)
@postgres_options
@option("--workers", type=click.IntRange(1, 64), default=1, metavar="N", help="How many processes serve.")
@option(
    "--trusted-proxies",
    metavar="LIST",
    callback=_proxies,
    help="Believe X-Forwarded-For and X-Forwarded-Proto from these addresses or networks, or from * for all.",
)
@option(
    "--check-seconds",
    type=click.IntRange(1, 3600),
    default=20,
    metavar="N",
    help="Stop the check of a task after this long. It is then unproven.",
)
@option(
    "--lock-seconds",
    type=click.IntRange(3, 3600),
    default=30,
    metavar="N",
    help="Take an app away from a server that has frozen in a write for this long.",
)
@option(
    "--keep-refused",
    default="90d",
    metavar="AGE",
    callback=_age,
    help="How long refused submissions are kept, or forever.",
)
@option(
    "--webhook-networks",
    metavar="LIST",
    callback=_networks,
    help="Private addresses or networks that webhooks may call, such as 10.0.8.0/24.",
)
@option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"]),
    default="info",
    help="From info down, each request is a line.",
)
@option("--examples", is_flag=True, help="Load the worked examples.")
def serve(host: str, port: int, data: Path | None, database: str | None, **settings: Any) -> None:
    """Run the registry."""
    # The server takes a second to import, which `--help` should not.
    from jobcompat.api.access import Access
    from jobcompat.registry.db.embedded import embedded_postgres
    from jobcompat.server.logs import logging_as_json
    from jobcompat.server.processes import exit_on_signals
    from jobcompat.server.runner import ServerOptions, listen, run

    exit_on_signals()
    place = chosen(data, database)
    with (
        logging_as_json(settings["log_level"]),
        listen(host, port, Access.from_environment()) as listener,
        embedded_postgres(place) if isinstance(place, Path) else nullcontext(place) as url,
    ):
        run(ServerOptions(url, **settings), listener)
