"""One payload on one reader."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from msgspec import structs

from jobcompat.checks.change import Change, Party
from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.delivery import objection
from jobcompat.checks.pair_report import Meeting, meet
from jobcompat.checks.report import Outcome, Pair, Part, worst
from jobcompat.contracts.model import Contract, Example
from jobcompat.formats.solver.budget import Undecided
from jobcompat.lab.payloads import Carried
from jobcompat.lab.scenarios import Scenario
from jobcompat.values import MISSING, Json

_SAFE: Final = (None, "accepted", "preserves-intent")


class Trial(Part, frozen=True):
    """`outcome` is for the chosen intent, and null where the pair is not judged.

    `overall` is for any payload. `objection` is why the workers reject this one.
    """

    outcome: Outcome | None
    intended: dict[str, Any]
    read: dict[str, Any]
    overall: Meeting
    objection: str | None = None

    @property
    def fails(self) -> bool:
        return self.outcome not in _SAFE

    @property
    def others_fail(self) -> bool:
        return not self.fails and self.overall.outcome not in _SAFE


def trial_of(
    scenario: Scenario, writer: Party, carried: Carried, reader: Party, judged: Pair | None
) -> Trial:
    """`judged` is this pair in the verdict's report. A cell is never better than that."""
    if scenario.checked and not judged:
        return Trial(None, carried.intended, {}, Meeting(writer.label, reader.label))
    met, is_tried = _meeting(scenario, writer, carried.payload, reader)
    if judged and judged.fails and met.outcome and met.outcome in _SAFE:
        # The check has seen the whole release, such as that no worker reads the job's queue any more.
        overall = Meeting(writer.label, reader.label, judged.outcome, judged.witness)
        return Trial(judged.outcome, carried.intended, {}, overall)
    outcome, read = (met.examples[0].outcome, met.examples[0].read) if is_tried else (met.outcome, {})
    if outcome and carried.lost:
        outcome = worst([outcome, "changes-intent"])
    why = _objection(carried.payload, writer.contract, reader.contract) if outcome == "rejected" else None
    return Trial(outcome, carried.intended, read, met, why)


def _meeting(scenario: Scenario, writer: Party, payload: Json, reader: Party) -> tuple[Meeting, bool]:
    """The engine judges the payload as it does any example. Also gives whether it has done so."""
    change = Change(scenario.job, writers=(writer,), readers=(reader,), history=tuple(scenario.writers))
    if payload is not MISSING:
        stating = structs.replace(writer.contract, examples=(Example(payload), *writer.contract.examples))
        # An example must fit its own schema, and a call that lacks an argument does not.
        with suppress(Undecided):
            met = meet(replace(change, writers=(replace(writer, contract=stating),)))
            return met, bool(met.examples)
    return meet(change), False


def _objection(payload: Json, sender: Contract, workers: Contract) -> str | None:
    if workers.id != sender.id or workers.lacks_workers:
        return f"they have no task with the id `{sender.id}`"
    if not workers.reads:
        return "their contract has neither `input` nor `reads`, so they read nothing"
    if payload is MISSING or not sender.input:
        return None
    return objection(payload, compile_shape(sender.input), tuple(map(compile_shape, workers.reads)))
