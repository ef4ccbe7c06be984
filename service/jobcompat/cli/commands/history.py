"""`jobcompat history`."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path as File

import rich_click as click

from jobcompat.adoption.history.outcome import History, Refusal, Unreadable
from jobcompat.checks.history.settings import duration
from jobcompat.cli import options
from jobcompat.cli.output.json import encoded
from jobcompat.cli.releases import load_release
from jobcompat.cli.terminal import complain, counted, escaped, paragraph, say
from jobcompat.contracts.model import Rollout
from jobcompat.loading.unread_jobs import sentences

_LONGEST_SUBJECT = 72
_MOST_JOBS = 3


def _since(ctx: object, param: object, value: str) -> datetime | timedelta:
    if re.fullmatch(r"[0-9]{1,6}[smhd]", value):
        return duration(value) or timedelta()
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise click.BadParameter("give a date such as 2026-01-31, or a time such as 90d.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@click.command()
@click.argument("path", type=options.ContractsPath())
@click.option("--ref", default="HEAD", metavar="REF", help="The branch to replay. Default: HEAD.")
@click.option(
    "--since",
    default="365d",
    metavar="DATE|TIME",
    callback=_since,
    help="A date, or a time before the branch's last commit, such as 90d. Default: 365d.",
)
@click.option(
    "--processes",
    type=click.IntRange(1, 64),
    metavar="N",
    help="How many share the commits. Default: one for each core, up to 4, where there are many commits.",
)
@options.policy_options
@options.format_option(("text", "json"))
def history(
    path: File,
    ref: str,
    since: datetime | timedelta,
    processes: int | None,
    rollout: Rollout | None,
    retention: str | None,
    format: str,
) -> None:
    """List the commits of the last year that would have been refused.

    Each first-parent commit is checked against its parent, as `check` would have at the time. Commits with
    no [tool.jobcompat] get today's. Exit 0: the replay ran, whatever it found.
    """
    from jobcompat.adoption.history.replay import Replay

    replay = Replay(path, load_release(path), rollout, retention)
    with _progress() as progress:
        found = replay.run(ref, since, processes, progress)
    if format == "json":
        say(encoded(found))
    else:
        _print(found)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Replaying commits", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _print(found: History) -> None:
    for refusal in found.refused:
        say(f"{_commit(refusal)}  {_findings(refusal)}")
    for each in found.unreadable:
        say(f"{_commit(each)}  {click.style('not checked', fg='yellow')}: {escaped(each.cause)}")
    if found.refused or found.unreadable:
        say("")
    summary = (
        f"{counted(found.commits, 'commit')} since {found.since:%Y-%m-%d}: {found.changed} changed a task, "
        f"and {len(found.refused)} would have been refused."
    )
    if found.unreadable:
        summary += f" {len(found.unreadable)} could not be checked."
    say(paragraph(summary, indent=0))
    if found.refused and found.rollout == "mixed":
        spared = f'`rollout = "workers-first"` would have spared {found.spared_by_workers_first} of them.'
        say(
            paragraph(
                f"{spared} It fits where no new job is sent until the old workers have stopped.", indent=0
            )
        )
    for name in found.skipped_submodules:
        complain("warning", f"the submodule {name} is not checked out, so no commit was read with it")
    for sentence in sentences(found.unread):
        complain("warning", sentence)


def _commit(entry: Refusal | Unreadable) -> str:
    subject = entry.subject
    if len(subject) > _LONGEST_SUBJECT:
        subject = subject[: _LONGEST_SUBJECT - 3] + "..."
    return f"{click.style(entry.commit[:7], fg='cyan')} {entry.date:%Y-%m-%d} {escaped(subject)}"


def _findings(refusal: Refusal) -> str:
    by_code: dict[str, list[str]] = {}
    for job in refusal.jobs:
        for code in dict.fromkeys(finding.code for finding in job.findings):
            by_code.setdefault(code, []).append(job.id)
    said = []
    for code, jobs in by_code.items():
        more = f" and {len(jobs) - _MOST_JOBS} more" if len(jobs) > _MOST_JOBS else ""
        said.append(f"{click.style(code, fg='red')} {escaped(', '.join(jobs[:_MOST_JOBS]))}{more}")
    return "; ".join(said)
