"""One scan, from the connection to the verdict."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Literal, TypeAlias

from jobcompat.checks.report import Part
from jobcompat.messages import Counts, Decision
from jobcompat.scan.job import Queued
from jobcompat.scan.layout import Layout, Setup
from jobcompat.scan.seen_messages import Seen
from jobcompat.scan.tally import Tally, Trouble

ScanVerdict: TypeAlias = Literal["compatible", "counted", "incompatible", "incomplete"]
Progress: TypeAlias = Callable[[Iterable[Queued], int | None], Iterable[Queued]]


class ScanReport(Part, frozen=True):
    """Only `counts` may leave this machine."""

    verdict: ScanVerdict
    broker: str
    counts: Counts
    failing: int
    troubles: list[Trouble]
    decisions: Sequence[Decision] | None = None


def scan(url: str, kind: type[Layout], setup: Setup, tally: Tally, progress: Progress) -> ScanReport:
    with closing(Seen()) as seen, kind.connect(url, setup, seen) as layout, closing(layout.jobs()) as jobs:
        for job in progress(_each_step_once(jobs, seen), layout.size()):
            tally.add(job)
    gaps = sorted(layout.gaps)
    if not layout.queues:
        gaps.append(f"there is no {setup.title} queue here: check {layout.where}")
    else:
        gaps += [f"the queue `{name}` was not found" for name in setup.queues if name not in layout.queues]
    if tally.nameless:
        gaps.append("some messages cannot be read, and might be jobs of any task")
    unopened = sum(depth.total for depth in layout.depths.values())
    if unopened and tally.has_new_release:
        gaps.append("the queued messages can only be counted, and not tried on the new workers")
    counts = Counts(
        framework=setup.framework,
        queues=tuple(sorted({*layout.queues.intersection(setup.queues or layout.queues), *layout.depths})),
        gaps=tuple(gaps),
        total=tally.total + unopened,
        nameless=tally.nameless,
        jobs=tally.jobs(),
        depths=dict(sorted(layout.depths.items())),
    )
    return ScanReport(_verdict(tally, gaps), setup.broker, counts, tally.failing, tally.troubles())


def _each_step_once(jobs: Iterable[Queued], seen: Seen) -> Iterator[Queued]:
    for job in jobs:
        if job.step_id is None or seen.add(b"step", [repr((job.step_id, job.name, job.forms)).encode()]):
            yield job


def _verdict(tally: Tally, gaps: list[str]) -> ScanVerdict:
    if tally.failing:
        return "incompatible"
    if gaps:
        return "incomplete"
    return "compatible" if tally.has_new_release else "counted"
