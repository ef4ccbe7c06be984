"""What a scan prints."""

from collections.abc import Iterator, Sequence
from typing import Final, Literal, Self, get_args

import click
from msgspec import UNSET, to_builtins

from jobcompat.checks.findings import versions_named
from jobcompat.checks.report import Part
from jobcompat.cli.terminal import escaped, paragraph
from jobcompat.messages import Counts, Decision, JobPlace, Waiting
from jobcompat.scan.attribution import Sender
from jobcompat.scan.run import Findings
from jobcompat.scan.tally import Trouble, TroubleKind
from jobcompat.values import show

_DRAIN: Final = "Have the new workers read these jobs too, or wait until they have drained."
_KINDS: Final[dict[TroubleKind, tuple[str, str]]] = {
    "rejected": ("that the new workers would reject", _DRAIN),
    "misread": ("that the new workers would misread", _DRAIN),
    "unchecked": ("that cannot be tried on the new workers", "Run `jobcompat check` to see what is lacking."),
    "unknown": (
        "that no worker knows",
        "Keep the job until these have drained. If they are another app's, name your queues with --queue.",
    ),
    "unreadable": (
        "that cannot be read",
        "Only JSON is read. Wait until these have drained, or remove them.",
    ),
    "unfit": ("of no known version", "Compare them with the contract: --show-payloads prints them."),
}


class Outcome(Part, frozen=True):
    """`counted` is the verdict of a complete scan with no new contracts. `decisions` come with --retire."""

    verdict: Literal["compatible", "counted", "incompatible", "incomplete"]
    counts: Counts
    failing: int
    troubles: list[Trouble]
    decisions: list[Decision] | None

    @classmethod
    def of(cls, found: Findings, tried: bool, decisions: list[Decision] | None) -> Self:
        rest = found.counts, found.failing, found.troubles, decisions
        if found.failing:
            return cls("incompatible", *rest)
        return cls("incomplete" if found.counts.gaps else "compatible" if tried else "counted", *rest)


def render(outcome: Outcome, senders: Sequence[Sender], environment: str | None, watch: float) -> str:
    sections = [
        _table(outcome.counts, senders),
        *map(_trouble, outcome.troubles),
        _decisions(outcome, environment, watch),
        _verdict(outcome),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _jobs(count: int) -> str:
    return f"{count:,} job{'s' * (count != 1)}"


def _table(counts: Counts, senders: Sequence[Sender]) -> Iterator[str]:
    versions: dict[str, list[Sender]] = {}
    for sender in senders:
        versions.setdefault(sender.job, []).append(sender)
    rows = [("job", "version", "queued", "oldest")] * bool(counts.jobs)
    for name, job in counts.jobs.items():
        labelled = [
            (s.version + " (counts no more)" * (not s.counts), job.versions.get(s.version, Waiting(0)))
            for s in versions.get(name, ())
            if s.version in job.versions or (s.counts and s.contract.enqueues)
        ]
        for index, (label, waiting) in enumerate(
            [*labelled, *[("unknown", job.unknown)] * bool(job.unknown.count)]
        ):
            oldest = waiting.oldest.strftime("%Y-%m-%d %H:%M:%S UTC") if waiting.oldest else "-"
            rows.append(("" if index else escaped(name), escaped(label), f"{waiting.count:,}", oldest))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, version, count, oldest in rows:
        yield f"{name:{widths[0]}}  {version:{widths[1]}}  {count:>{widths[2]}}  {oldest}"


def _trouble(trouble: Trouble) -> Iterator[str]:
    what, help = _KINDS[trouble.kind]
    label = click.style(
        "error:" if trouble.fails else "warning:", fg="red" if trouble.fails else "yellow", bold=True
    )
    yield f"{label} {escaped(trouble.job or 'no readable id')}: {_jobs(trouble.count)} {what}"
    for example in trouble.examples:
        where = "a later step of" if example.place == "step" else example.place
        yield paragraph(f"{where} {example.id or 'with no id'} in {example.queue}: {example.why}")
        if example.payload is not UNSET:
            yield f"    {escaped(show(to_builtins(example.payload), limit=2000))}"
    yield paragraph(help, "help")


def _decisions(outcome: Outcome, environment: str | None, watch: float) -> Iterator[str]:
    if outcome.decisions is None:
        return
    groups: dict[tuple[str, str | None], list[str]] = {}
    for decision in outcome.decisions:
        groups.setdefault((decision.job, decision.kept), []).append(str(decision.version))
    for (job, kept), numbers in groups.items():
        named = versions_named(numbers)
        yield escaped(
            f"{job}: kept {named}: {kept}."
            if kept
            else f"{job}: retired the payloads of {named}, in {environment}."
        )
    if all(kept for _, kept in groups):
        yield "Nothing was retired."
    elif outcome.counts.framework == "celery":
        yield f"Without `acks_late`, a task that ran for all the {watch:g} s of --watch was out of sight."


def _verdict(outcome: Outcome) -> Iterator[str]:
    counts = outcome.counts
    places = {
        place: sum(job.places.get(place, 0) for job in counts.jobs.values()) for place in get_args(JobPlace)
    }
    parts = ", ".join(
        f"{n:,} {'to follow' if place == 'step' else place}" for place, n in places.items() if n
    )
    if counts.queues:
        yield escaped(f"Read {_jobs(counts.total)} in {', '.join(counts.queues)}{': ' * bool(parts)}{parts}.")
    for gap in counts.gaps:
        yield f"{click.style('incomplete:', fg='yellow', bold=True)} {escaped(gap)}."
    if outcome.verdict == "incompatible":
        label = click.style("incompatible:", fg="red", bold=True)
        yield f"{label} {_jobs(outcome.failing)} would fail on the new workers, or cannot be checked."
    elif outcome.verdict == "compatible":
        yield f"{click.style('compatible:', fg='green', bold=True)} the new workers read every queued job."
