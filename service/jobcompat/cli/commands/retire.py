"""`jobcompat retire`."""

from collections.abc import Sequence

import rich_click as click

from jobcompat.checks.findings import versions_named
from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.output.text import still_counts
from jobcompat.cli.terminal import escaped, say
from jobcompat.messages import Retire


@click.command()
@click.argument("job")
@options.registry_options()
@click.option(
    "--workers", metavar="1,2", multiple=True, help="The versions whose workers will not run again."
)
@click.option("--payloads", metavar="1,2", multiple=True, help="The versions whose jobs have all drained.")
@options.option("--environment", metavar="NAME", help="Where they are gone. Default: everywhere.")
@click.option("--reason", metavar="TEXT", required=True, help="How you know. The registry keeps it.")
@options.format_option(["text", "json"])
def retire(
    job: str,
    url: str,
    app: str,
    token: str | None,
    workers: Sequence[str],
    payloads: Sequence[str],
    environment: str | None,
    reason: str,
    format: str,
) -> None:
    """Say that old versions of a task are gone.

    Their workers, or their queued jobs, then no longer block a change. JOB is the task's id.
    """
    versions = {"workers": _numbers("workers", workers), "payloads": _numbers("payloads", payloads)}
    if not workers and not payloads:
        raise click.UsageError("List the versions to retire, with --workers, --payloads or both.")
    request = options.request(Retire, reason=reason, environment=environment, **versions)
    with options.connect(url, app, token) as client:
        state = client.retire(job, request)
    if format == "json":
        say(encoded(state))
        return
    gone = [f"the {role} of {versions_named(list(map(str, ns)))}" for role, ns in versions.items() if ns]
    say(escaped(f"{job}: retired {' and '.join(gone)}, in {environment or 'every environment'}."))
    for line in still_counts([count for count in state.counts if count.version != str(state.latest)]):
        say(line)


def _numbers(role: str, values: Sequence[str]) -> list[int]:
    try:
        return sorted(set(map(int, options.listed(values))))
    except ValueError:
        raise click.UsageError(f"--{role} takes version numbers, such as 1 or 1,2.") from None
