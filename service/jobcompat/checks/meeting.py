"""One version's payloads on one version's workers, with all that a person asks about that pair."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from msgspec import UNSET

from jobcompat.checks.change import Change
from jobcompat.checks.check import check
from jobcompat.checks.report import ExampleOutcome, Finding, Outcome, Part


class Meeting(Part, frozen=True):
    """`outcome` is null where these workers never get these payloads, or have no schema."""

    writer: str
    reader: str
    outcome: Outcome | None = None
    witness: Any = UNSET
    read: Any = UNSET
    examples: tuple[ExampleOutcome, ...] = ()
    findings: tuple[Finding, ...] = ()


def meet(change: Change) -> Meeting:
    """`change` has one writer and one reader."""
    (writer,), (reader,) = change.writers, change.readers
    # Only a pair with a new side is judged.
    (job,) = check([replace(change, writers=(replace(writer, new=True),))]).jobs
    for pair in job.pairs:
        said = pair.outcome, pair.witness, pair.read, pair.examples, job.findings
        return Meeting(writer.label, reader.label, *said)
    # A check that was stopped has no pair either, and says so.
    return Meeting(writer.label, reader.label, "unproven" if job.findings else None, findings=job.findings)


def meet_all(rows: Iterable[Iterable[Change]]) -> list[list[Meeting]]:
    return [list(map(meet, row)) for row in rows]
