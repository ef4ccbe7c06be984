"""The one path to a verdict: offline checks, dry runs, registrations and deploys all call `check`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from jobcompat.checks.asker import Asker
from jobcompat.checks.attempts import may_attempt
from jobcompat.checks.catalogue import catalogue, hooks
from jobcompat.checks.change import Change, Party
from jobcompat.checks.findings import Sighting, from_notice, from_sightings
from jobcompat.checks.old_faults import as_old_fault, sightings_in
from jobcompat.checks.report import (
    PHASES,
    Finding,
    JobReport,
    Pair,
    Phase,
    Report,
    or_unset,
    phases_of,
    verdict_of,
)
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.queues import is_out_of_reach
from jobcompat.checks.rules.unproven import given_up
from jobcompat.checks.rules.unread_fields import FIELD_IGNORED
from jobcompat.checks.validation import validate_all
from jobcompat.contracts.model import Contract
from jobcompat.formats.haste import keep_time
from jobcompat.values import Path


def check(changes: Iterable[Change]) -> Report:
    """Every contract in `changes` must have passed `validate`."""
    return Report.of(map(_job, changes))


def check_submitted(submitted: Iterable[tuple[Path, Contract]], changes: Iterable[Change]) -> Report:
    """As `check`, and validates the new contracts. Each comes with its place in the request."""
    waiting = {contract.id: (place, contract) for place, contract in submitted}
    changes = list(changes)
    # Each just before its own job, while its parsed schemas are still in the cache.
    own = [[waiting.pop(change.id)] if change.id in waiting else [] for change in changes]
    validate_all(waiting.values())
    reports = []
    for contracts, change in zip(own, changes, strict=True):
        validate_all(contracts)
        reports.append(_job(change))
    return Report.of(reports)


def _job(change: Change) -> JobReport:
    keep_time()
    if not may_attempt(change.id):
        notices = *change.notices, given_up(change.writers + change.readers)
        stopped = tuple(from_notice(change.id, notice, change.waivers) for notice in notices)
        return JobReport(change.id, verdict_of(stopped), stopped)

    ask = Asker(change.history, change.field_rules, change.old_classes, change.new_classes)
    pairs: list[Pair] = []
    met: dict[str, list[Pair]] = {phase: [] for phase in PHASES}
    sightings: list[Sighting] = []
    for writer, reader in _meetings(change):
        keep_time()
        pairs.append(_pair(change, ask, writer, reader))
        for phase in phases_of(writer.new, reader.new):
            met[phase].append(pairs[-1])
        if (writer.new or reader.new) and reader.contract.worker != "none":
            sightings += sightings_in(change, ask, writer, reader)

    noticed = (from_notice(change.id, notice, change.waivers) for notice in _notices(change))
    findings = list({finding.key: finding for finding in noticed}.values())
    findings += from_sightings(change, sightings)
    if change.submitted and change.submitted.is_from_source:
        findings = _without_side_notes(findings)
    findings.sort(key=lambda finding: catalogue()[finding.code].rank)
    matrix = (Phase(phase, len(met[phase]), sum(pair.fails for pair in met[phase])) for phase in PHASES)
    return JobReport(change.id, verdict_of(findings), tuple(findings), tuple(pairs), tuple(matrix))


def _without_side_notes(findings: list[Finding]) -> list[Finding]:
    """That calls have changed, or that a key is new, goes without saying where they break."""
    if not any(finding.severity == "error" and finding.path is not None for finding in findings):
        return findings
    return [each for each in findings if each.severity != "info" and each.code != FIELD_IGNORED.code]


def _pair(change: Change, ask: Asker, writer: Party, reader: Party) -> Pair:
    is_unknown = reader.contract.id != writer.contract.id or reader.contract.lacks_workers
    if is_unknown or (reader.new and not writer.new and is_out_of_reach(writer.contract, change)):
        # Why they never run the job is the matter of a notice.
        return Pair(writer.label, reader.label, "rejected", or_unset(ask.any_payload(writer)))
    answer = ask(writer, reader)
    witness, read = or_unset(answer.witness), or_unset(answer.read)
    return Pair(writer.label, reader.label, answer.outcome, witness, read=read, examples=answer.examples)


def _notices(change: Change) -> Iterator[Notice]:
    yield from change.notices
    if not change.submitted:
        return
    for in_contract in hooks("in_contract"):
        before = list(in_contract(change.previous.contract)) if change.previous else []
        yield from (as_old_fault(n) if n in before else n for n in in_contract(change.submitted))
    for in_release in hooks("in_release"):
        yield from in_release(change, change.submitted)
    if previous := change.previous:
        for in_change in hooks("in_change"):
            yield from (replace(n, age=previous.age) for n in in_change(previous.contract, change.submitted))


def _meetings(change: Change) -> Iterator[tuple[Party, Party]]:
    """The pairs: those with a new side, and the previous version against itself."""
    nobody = Contract(change.id, worker="none")
    readers = [
        *change.readers,
        *(Party(label, nobody, age=0, new=label == "next") for label in change.strangers),
    ]
    new_readers = [reader for reader in readers if reader.new]
    candidates = [(change.previous, change.previous)] if change.previous else []
    candidates += [(w, r) for w in change.writers for r in (readers if w.new else new_readers)]
    for writer, reader in candidates:
        opaque = reader.contract.has_only_a_hash and not reader.contract.reads
        is_judged_here = not opaque and not reader.contract.worker_app
        if is_judged_here and writer.contract.input and reader.contract.can_get(writer.contract):
            yield writer, reader
