"""`jobcompat status`."""

from collections.abc import Iterator, Sequence
from typing import Final

import rich_click as click

from jobcompat.checks.history.reasons import moment
from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.output.text import still_counts
from jobcompat.cli.terminal import escaped, paragraph, say, table
from jobcompat.errors import NotFound
from jobcompat.messages import HeardPool, JobState, Page, Running

_MOST_IDS: Final = 5


class Status(Page[Running], frozen=True):
    heard: list[HeardPool]


@click.command()
@click.argument("job", required=False)
@options.registry_options()
@options.format_option(["text", "json"])
def status(job: str | None, url: str, app: str, token: str | None, format: str) -> None:
    """Show what runs where, or which versions of one task are live. JOB is the task's id."""
    with options.connect(url, app, token) as client:
        if job is not None:
            state = client.job(job)
            say(encoded(state) if format == "json" else "\n".join(_job(state)))
            return
        running = client.running()
        try:
            heard = client.heard()
        except NotFound:
            heard = []  # A registry from before workers reported.
        if format == "json":
            say(encoded(Status(running, None, heard)))
        else:
            say("\n".join([*_pools(running, client.settings().environments), *_heard(heard)]))


def _job(state: JobState) -> Iterator[str]:
    standing = "removed after" if state.removed else "the latest is"
    yield escaped(f"{state.id}: {standing} version {state.latest}.")
    earlier = [count for count in state.counts if state.removed or count.version != str(state.latest)]
    yield from still_counts(earlier)
    if not earlier:
        yield paragraph(f"No {'' if state.removed else 'earlier '}version is live.")


def _pools(running: Sequence[Running], environments: Sequence[str]) -> Iterator[str]:
    rows = [("environment", "pool", "role", "releases")] if running else []
    for each in sorted(running, key=lambda each: (each.environment, each.pool)):
        releases = ", ".join(each.releases) + (" (rolling out)" if len(each.releases) > 1 else "")
        rows.append((escaped(each.environment), escaped(each.pool), each.role, escaped(releases)))
    yield from table(rows)
    # Most often the pipeline records under another name, and so ends nothing.
    for name in environments:
        if all(each.environment != name for each in running):
            yield escaped(f"Nothing is recorded as running in {name}, which registrations look at.")


def _heard(pools: Sequence[HeardPool]) -> Iterator[str]:
    rows = [("environment", "pool", "heard", "workers", "last heard", "put back", "parked")]
    for pool in pools:
        parked = "unknown" if pool.parked is None else f"{pool.parked:,}"
        for each in pool.releases:
            counts = f"{each.workers:,}", moment(each.last_heard), f"{each.put_back:,}", parked
            rows.append((escaped(pool.environment), escaped(pool.pool), escaped(each.release), *counts))
            parked = ""  # It is the pool's, and so stands once.
    if rows[1:]:
        yield ""
        yield from table(rows)
    for pool in pools:
        yield from (escaped(f"{pool.environment}, pool {pool.pool}: {note}") for note in _notes(pool))


def _notes(pool: HeardPool) -> Iterator[str]:
    """Where it differs from the records, and what is parked."""
    for each in pool.releases:
        match each.standing:
            case "unrecorded":
                recorded = ", ".join(pool.recorded) or "no workers"
                yield f"{each.release} is heard and taken to run, though the records have {recorded}."
            case "unregistered":
                yield f"{each.release} is heard and not registered. Until it is, producers are unproven."
            case "silent":
                yield f"{each.release} is silent, and stays live until a record replaces or stops it."
    if ids := pool.parked_jobs:
        more = f" and {len(ids) - _MOST_IDS} more" if len(ids) > _MOST_IDS else ""
        yield f"parked jobs keep old versions live, of {', '.join(ids[:_MOST_IDS])}{more}."
    elif pool.parked:
        yield "parked jobs keep old versions live, of all tasks, since no id is known."
