"""`jobcompat status`."""

from collections.abc import Iterator, Sequence

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.output.text import still_counts
from jobcompat.cli.terminal import escaped, paragraph, say
from jobcompat.messages import JobState, Page, Running


@click.command()
@click.argument("job", required=False)
@options.registry_options()
@options.format_option(["text", "json"])
def status(job: str | None, url: str, app: str, token: str | None, format: str) -> None:
    """Show what runs where, or which versions of the job JOB still count."""
    with options.connect(url, app, token) as client:
        if job is not None:
            state = client.job(job)
            say(encoded(state) if format == "json" else "\n".join(_job(state)))
        elif format == "json":
            say(encoded(Page(client.running(), None)))
        else:
            say("\n".join(_pools(client.running(), client.settings().environments)))


def _job(state: JobState) -> Iterator[str]:
    standing = "removed after" if state.removed else "the latest is"
    yield escaped(f"{state.id}: {standing} version {state.latest}.")
    earlier = [count for count in state.counts if state.removed or count.version != str(state.latest)]
    yield from still_counts(earlier)
    if not earlier:
        yield paragraph(f"No {'' if state.removed else 'earlier '}version counts.")


def _pools(running: Sequence[Running], environments: Sequence[str]) -> Iterator[str]:
    rows = [("environment", "pool", "role", "releases")] if running else []
    for each in sorted(running, key=lambda each: (each.environment, each.pool)):
        releases = ", ".join(each.releases) + (" (rolling out)" if len(each.releases) > 1 else "")
        rows.append((escaped(each.environment), escaped(each.pool), each.role, escaped(releases)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    # Most often the pipeline records under another name, and so ends nothing.
    for name in environments:
        if all(each.environment != name for each in running):
            yield escaped(f"Nothing is recorded as running in {name}, which registrations count.")
