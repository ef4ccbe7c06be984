"""One version's payloads on one version's workers, with all that a person asks about that pair."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from msgspec import UNSET

from jobcompat.checks.change import Change
from jobcompat.checks.check import check
from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Finding, Outcome, Pair, Part
from jobcompat.checks.rules.examples import try_example
from jobcompat.contracts.model import Contract


class Meeting(Part, frozen=True):
    """`outcome` is null where these workers never get these payloads, or have no schema.

    `misread` is what the witness means to each side, where those differ.
    """

    writer: str
    reader: str
    outcome: Outcome | None = None
    witness: Any = UNSET
    read: Any = UNSET
    examples: tuple[ExampleOutcome, ...] = ()
    findings: tuple[Finding, ...] = ()
    misread: ExampleOutcome | None = None


def meet(change: Change) -> Meeting:
    """`change` has one writer and one reader."""
    (writer,), (reader,) = change.writers, change.readers
    # Only a pair with a new side is judged.
    (job,) = check([replace(change, writers=(replace(writer, new=True),))]).jobs
    for pair in job.pairs:
        said = pair.outcome, pair.witness, pair.read, pair.examples, job.findings
        return Meeting(writer.label, reader.label, *said, _misread(pair, writer.contract, reader.contract))
    # A check that was stopped has no pair either, and says so.
    return Meeting(writer.label, reader.label, "unproven" if job.findings else None, findings=job.findings)


def _misread(pair: Pair, writer: Contract, reader: Contract) -> ExampleOutcome | None:
    if pair.outcome != "changes-intent" or pair.witness is UNSET or not writer.input:
        return None
    tried, _ = try_example(
        pair.witness, {}, Writer(compile_shape(writer.input)), tuple(map(compile_shape, reader.reads)), ()
    )
    return tried if tried.outcome == "changes-intent" else None


def meet_all(rows: Iterable[Iterable[Change]]) -> list[list[Meeting]]:
    return [list(map(meet, row)) for row in rows]
