"""`jobcompat audit`."""

from itertools import islice

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.terminal import escaped, say
from jobcompat.messages import AuditEntry, Page
from jobcompat.values import show


@click.command()
@options.server_options
@options.option("--app", metavar="APP", help="Default: the whole registry, which takes an admin's token.")
@click.option("--limit", type=click.IntRange(min=1), default=50, show_default=True, help="The most entries.")
@options.format_option(["text", "json"])
def audit(url: str, token: str | None, app: str | None, limit: int, format: str) -> None:
    """Show who registered, acknowledged, retired, deployed or configured what, the newest first."""
    with options.administer(url, token) as registry:
        entries = list(islice(registry.audit(app), limit))
    text = "\n".join(map(_line, entries)) or "The log is empty."
    say(encoded(Page(entries, None)) if format == "json" else text)


def _line(entry: AuditEntry) -> str:
    detail = {key: value for key, value in entry.detail.items() if value not in (None, [], {})}
    what = f"{entry.action} in {entry.app}" if entry.app else entry.action
    return escaped(f"{entry.at:%Y-%m-%d %H:%M:%S} UTC  {entry.by or '-'}  {what}  {show(detail, 300)}")
