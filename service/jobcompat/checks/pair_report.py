"""One version's payloads on one version's workers, with all that a person asks about that pair."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from msgspec import UNSET, structs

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
    if not job.pairs:
        # A check that was stopped has no pair either, and says so.
        outcome: Outcome | None = "unproven" if job.findings else None
        return Meeting(writer.label, reader.label, outcome, findings=job.findings)
    misread = _misread(job.pairs[0], writer.contract, reader.contract)
    return Meeting(**structs.asdict(job.pairs[0]), findings=job.findings, misread=misread)


def _misread(pair: Pair, writer: Contract, reader: Contract) -> ExampleOutcome | None:
    if pair.outcome != "changes-intent" or pair.witness is UNSET or not writer.input:
        return None
    sender, shapes = Writer(compile_shape(writer.input)), tuple(map(compile_shape, reader.reads))
    tried, _ = try_example(pair.witness, stated={}, writer=sender, reader=shapes, known=())
    return tried if tried.outcome == "changes-intent" else None


def meet_all(rows: Iterable[Iterable[Change]]) -> list[list[Meeting]]:
    return [list(map(meet, row)) for row in rows]
