"""`jobcompat register`."""

import shlex
from collections.abc import Sequence
from pathlib import Path as File

import rich_click as click

from jobcompat.cli import options
from jobcompat.cli.output import Result, finish
from jobcompat.cli.releases import load_release
from jobcompat.cli.terminal import complain
from jobcompat.messages import page_of

_FOREVER = (
    "`retention` is forever, so old jobs never drain, and no task or parameter can be deleted by waiting."
)


@click.command()
@click.argument("path", type=options.ContractsPath())
@options.registry_options()
@options.option("--release", metavar="LABEL", required=True, help="The release's label, such as its commit.")
@options.acknowledge_options
@options.format_option()
def register(
    path: File,
    url: str,
    app: str,
    token: str | None,
    release: str,
    keys: Sequence[str],
    reasons: Sequence[str],
    format: str,
) -> None:
    """Check a release, and store it if it is compatible.

    PATH is a file of contracts, or a folder with such files or with the source of tasks. It has all of
    the app's tasks: one that is left out is removed.
    """
    given = options.acknowledgements(keys, reasons)
    new = load_release(path)
    with options.connect(url, app, token) as client:
        answer = client.register(new, release, given)
        lasts_forever = bool(answer) and client.settings().lifetime is None
    if answer.report.verdict != "compatible":
        outcome = "is refused, and none of it is registered"
    else:
        outcome = "is registered" if answer.stored else "was registered already"
    note = f"Release {release} of {app} {outcome}."
    if not answer and answer.submission:
        note += f" See {options.without_password(url)}{page_of(answer.submission)}"
    if lasts_forever:
        command = shlex.join(["jobcompat", "config", "--app", app, "--retention", "14d"])
        complain(
            "warning", f"{_FOREVER} Set how long a job can wait, as in `{command}`, and record deployments."
        )
    finish(Result.of_registry(answer.report, new, note, answer.versions), format, keys)
