"""`jobcompat plan`: offline, or from what the registry knows."""

from collections.abc import Sequence
from pathlib import Path as File
from typing import TYPE_CHECKING

import rich_click as click
from click import get_current_context

from jobcompat.checks.history.settings import Settings
from jobcompat.checks.planning.plan import Plan
from jobcompat.cli import options
from jobcompat.cli.commands.plan import folder, text
from jobcompat.cli.output.json import encoded
from jobcompat.cli.releases import load_release, previous_release, uncollected
from jobcompat.cli.terminal import complain, escaped, say
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Acknowledgement, Rollout
from jobcompat.errors import NotFound
from jobcompat.loading.policy import policy_of
from jobcompat.loading.release import Extracted
from jobcompat.loading.unread_jobs import plan_with

if TYPE_CHECKING:
    from jobcompat.client import Client
    from jobcompat.loading.source_plan import Patches


@click.command()
@click.argument("path", type=options.ContractsPath())
@options.against_option()
@options.policy_options
@options.registry_options(required=False)
@click.option(
    "--output",
    type=options.ContractsPath(),
    metavar="DIR",
    help="Write each release below this: its contracts, and for source a patch.",
)
@options.acknowledge_options
@options.format_option(["text", "json"])
def plan(
    path: File,
    against: str | None,
    rollout: Rollout | None,
    retention: str | None,
    url: str | None,
    app: str | None,
    token: str | None,
    output: File | None,
    keys: Sequence[str],
    reasons: Sequence[str],
    format: str,
) -> None:
    """Find the fewest safe releases that lead to the tasks or contracts you want.

    PATH has all of the app's tasks as they should end up. The plan starts from today's release (--against),
    or from every live version (--url and --app). Exit 0: there is a plan. 1: there is none.
    """
    against, url = options.against_or_url(against, url)
    if not against and (url is None or not app):
        raise click.UsageError("A plan needs a start: give --against, or --url and --app.")
    given = options.acknowledgements(keys, reasons)
    if output:
        folder.check_apart(output, path)
    wanted = load_release(path)
    acknowledge = [*wanted.acknowledgements, *given]
    if against:
        from jobcompat.loading import comparison

        policy = policy_of(path, rollout, retention)
        with previous_release(against, path, wanted) as previous, uncollected():
            found, acknowledge, warnings, patches = comparison.plan(previous, wanted, policy, given)
        for warning in warnings:
            complain("warning", warning)
        if previous.note:
            say(escaped(previous.note), err=True)
        keeper: text.Keeper = text.Offline(policy.retention, has_git=previous.branch is not None)
    else:
        assert url is not None and app
        with options.connect(url, app, token) as client, wanted.blaming("jobs"):
            found, patches = _from_the_registry(client, wanted, acknowledge)
            waited = {wait.job for release in found.releases for wait in release.wait_for}
            keeper = text.Registry(app, {job: _settings(client, job) for job in waited})
    if output and found.found:
        folder.write(found, output, acknowledge, bool(against), patches.contents if patches else ())
    say(encoded(found) if format == "json" else text.render(found, output, keeper, wanted, patches))
    get_current_context().exit(0 if found.found else 1)


def _from_the_registry(
    client: "Client", wanted: Loaded, acknowledge: Sequence[Acknowledgement]
) -> "tuple[Plan, Patches | None]":
    found, patches = client.plan(wanted.contracts, acknowledge), None
    if isinstance(wanted, Extracted):
        from jobcompat.cli.commands.plan.registry_start import start_of
        from jobcompat.loading.source_plan import plan_source

        start, from_contracts = (
            start_of(client, wanted.contracts, acknowledge, _settings(client, None).rollout),
            found,
        )
        found, patches = plan_source(start, wanted, lambda: from_contracts)
    return plan_with(found, wanted.unread), patches


def _settings(client: "Client", job: str | None) -> Settings:
    """A new job will have its app's, and a new app the defaults."""
    try:
        return client.settings(job)
    except NotFound:
        return _settings(client, None) if job else Settings()
