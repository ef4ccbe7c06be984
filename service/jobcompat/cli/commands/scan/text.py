"""What a scan prints."""

from collections.abc import Iterator, Sequence
from typing import Final, get_args

import click
from msgspec import UNSET, to_builtins

from jobcompat.checks.findings import versions_named
from jobcompat.cli.terminal import escaped, paragraph, table
from jobcompat.messages import Counts, JobPlace, Waiting
from jobcompat.scan.attribution import Sender
from jobcompat.scan.functions import FUNCTION
from jobcompat.scan.run import ScanReport
from jobcompat.scan.tally import Trouble, TroubleKind
from jobcompat.values import show

_DRAIN: Final = "Have the new workers read these jobs too, or wait until they have drained."
_KINDS: Final[dict[TroubleKind, tuple[str, str]]] = {
    "rejected": ("that the new workers would reject", _DRAIN),
    "misread": ("that the new workers would misread", _DRAIN),
    "unchecked": ("that cannot be tried on the new workers", "Run `jobcompat check` to see what is lacking."),
    "unknown": (
        "that no worker knows",
        "Keep the task until these have drained. If they are another app's, name your queues with --queue.",
    ),
    "unreadable": ("that cannot be read", "Wait until these have drained, or remove them."),
    "unfit": ("of no known version", "Compare them with the contract: --show-payloads prints them."),
}


def render(report: ScanReport, senders: Sequence[Sender], environment: str | None) -> str:
    sections = [
        _table(report.counts, senders),
        _depths(report.counts),
        *map(_trouble, report.troubles),
        _decisions(report, environment),
        _verdict(report),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _jobs(count: int) -> str:
    return "1 job" if count == 1 else f"{count:,} jobs"


def _label(word: str, colour: str) -> str:
    return click.style(f"{word}:", fg=colour, bold=True)


def _table(counts: Counts, senders: Sequence[Sender]) -> Iterator[str]:
    if not counts.jobs:
        return
    versions: dict[str, list[Sender]] = {}
    for sender in senders:
        versions.setdefault(sender.job, []).append(sender)
    rows = [("task", "version", "queued", "oldest")]
    for name, job in counts.jobs.items():
        labelled = []
        for sender in versions.get(name, ()):
            if sender.version in job.versions or (sender.counts and sender.contract.enqueues):
                label = sender.version if sender.counts else f"{sender.version} (no longer live)"
                labelled.append((label, job.versions.get(sender.version, Waiting(0))))
        if FUNCTION in job.versions:
            labelled.append((FUNCTION, job.versions[FUNCTION]))
        if job.unknown.count:
            labelled.append(("unknown", job.unknown))
        for index, (label, waiting) in enumerate(labelled):
            oldest = waiting.oldest.strftime("%Y-%m-%d %H:%M:%S UTC") if waiting.oldest else "-"
            rows.append(("" if index else escaped(name), escaped(label), f"{waiting.count:,}", oldest))
    yield from table(rows, numbers=[2])


def _depths(counts: Counts) -> Iterator[str]:
    if not counts.unopened:
        return
    rows = [("queue", "ready", "unacknowledged")]
    rows += [(escaped(q), f"{d.ready:,}", f"{d.unacknowledged:,}") for q, d in counts.unopened.items()]
    yield from table(rows, numbers=[1, 2])


def _trouble(trouble: Trouble) -> Iterator[str]:
    what, help = _KINDS[trouble.kind]
    label = _label("error", "red") if trouble.fails else _label("warning", "yellow")
    yield f"{label} {escaped(trouble.job or 'no readable id')}: {_jobs(trouble.count)} {what}"
    for example in trouble.examples:
        where = "a later step of" if example.place == "step" else example.place
        yield paragraph(f"{where} {example.id or 'with no id'} in {example.queue}: {example.why}")
        if example.payload is not UNSET:
            yield f"    {escaped(show(to_builtins(example.payload), limit=2000))}"
    yield paragraph(help, "help")


def _decisions(report: ScanReport, environment: str | None) -> Iterator[str]:
    if report.decisions is None:
        return
    groups: dict[tuple[str, str | None], list[str]] = {}
    for decision in report.decisions:
        groups.setdefault((decision.job, decision.kept), []).append(str(decision.version))
    for (job, kept), numbers in groups.items():
        if kept:
            yield escaped(f"{job}: kept {versions_named(numbers)}: {kept}.")
        else:
            yield escaped(f"{job}: retired the payloads of {versions_named(numbers)}, in {environment}.")
    if all(kept for _, kept in groups):
        yield "Nothing was retired."


def _verdict(report: ScanReport) -> Iterator[str]:
    counts, parts = report.counts, []
    for place in get_args(JobPlace):
        if number := sum(job.places.get(place, 0) for job in counts.jobs.values()):
            parts.append(f"{number:,} {'to follow' if place == 'step' else place}")
    if counts.depths:
        queues = "1 queue" if len(counts.depths) == 1 else f"{len(counts.depths):,} queues"
        yield f"Counted {_jobs(counts.total)} in {queues}. No message was read."
    elif counts.queues:
        read = f"Read {_jobs(counts.total)} in {', '.join(counts.queues)}"
        yield escaped(f"{read}: {', '.join(parts)}." if parts else f"{read}.")
    for gap in counts.gaps:
        yield f"{_label('incomplete', 'yellow')} {escaped(gap)}."
    if report.verdict == "incompatible":
        label = _label("incompatible", "red")
        yield f"{label} {_jobs(report.failing)} would fail on the new workers, or cannot be checked."
    elif report.verdict == "compatible":
        yield f"{_label('compatible', 'green')} the new workers read every queued job."
