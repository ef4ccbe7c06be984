"""`jobcompat check`: offline, or as a dry run against the registry."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path as File

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output import Result, finish
from jobcompat.cli.releases import load_release, previous_release
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Acknowledgement, Rollout
from jobcompat.loading.advice import caveats
from jobcompat.loading.policy import Policy, policy_of


@click.command()
@click.argument("path", type=options.ContractsPath())
@options.against_option()
@options.policy_options
@options.registry_options(required=False)
@options.acknowledge_options
@options.format_option()
def check(
    path: File,
    against: str | None,
    rollout: Rollout | None,
    retention: str | None,
    url: str | None,
    app: str | None,
    token: str | None,
    keys: Sequence[str],
    reasons: Sequence[str],
    format: str,
) -> None:
    """Check a release, and store nothing.

    PATH has all of the app's tasks: a file of contracts, or a folder with such files or with their source.
    They are checked against the previous release (--against), against every live version
    (--url and --app), or on their own.
    """
    against, url = options.against_or_url(against, url)
    if url is not None and not app:
        raise click.UsageError("A check against the registry needs --app.")
    if app is not None and url is None and not against:
        # Most likely a CI variable is missing, and a check against nothing would pass.
        raise click.UsageError("An app is named, and no registry: give --url, or --against to check offline.")

    # Nearly all that is made from here on lives until the exit, so looking for garbage often is a waste.
    gc.set_threshold(100_000)
    given = options.acknowledgements(keys, reasons)
    new = load_release(path)
    if url is not None and app:
        with options.connect(url, app, token) as client:
            result = Result.of_registry(client.check(new, given).report, new)
    else:
        result = _offline(against, path, new, policy_of(path, rollout, retention), given)
    note = " ".join(filter(None, [result.note, *caveats(new)]))
    finish(replace(result, note=note), format, keys)


def _offline(
    against: str | None, path: File, new: Loaded, policy: Policy, given: list[Acknowledgement]
) -> Result:
    from jobcompat.loading.comparison import compare

    with previous_release(against, path, new) as previous:
        report = compare(previous, new, policy, given)
    old, note, _ = previous
    digests = {contract.digest for contract in new.contracts}
    unchanged = {contract.id for contract in old.contracts if contract.digest in digests}
    return Result(report, {job.id for job in report.jobs} - unchanged, new, old, note)
