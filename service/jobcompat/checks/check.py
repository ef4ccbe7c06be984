"""The one path to a verdict: offline checks, dry runs, registrations and deploys all call `check`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import attrgetter

import msgspec

from jobcompat.checks.attempts import may_attempt
from jobcompat.checks.catalogue import catalogue, hooks
from jobcompat.checks.change import Change, Party
from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.checks.findings import Sighting, from_notice, from_sightings
from jobcompat.checks.judge import Answer, judge
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.report import PHASES, JobReport, Pair, Phase, Report, or_unset, phases_of, verdict_of
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.unproven import given_up
from jobcompat.checks.validation import validate_all
from jobcompat.contracts.model import Contract, Shape
from jobcompat.values import Path

# Keeps a check linear in a job's history. Leaving versions out can only make it stricter.
_MOST_HISTORY = 10
_AGE = attrgetter("age")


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
    if not may_attempt(change.id):
        notices = *change.notices, given_up(change.writers + change.readers)
        stopped = tuple(from_notice(change.id, notice, change.waivers) for notice in notices)
        return JobReport(change.id, verdict_of(stopped), stopped)

    ask = _Asker(change.history, change.field_rules)
    pairs: list[Pair] = []
    met: dict[str, list[Pair]] = {phase: [] for phase in PHASES}
    sightings: list[Sighting] = []
    for writer, reader in _meetings(change):
        answer = ask(writer, reader)
        witness, read = or_unset(answer.witness), or_unset(answer.read)
        pair = Pair(writer.label, reader.label, answer.outcome, witness, read=read, examples=answer.examples)
        pairs.append(pair)
        for phase in phases_of(writer.new, reader.new):
            met[phase].append(pair)
        if writer.new or reader.new:
            sightings += (Sighting(problem, writer, reader) for problem in answer.problems)

    noticed = (from_notice(change.id, notice, change.waivers) for notice in _notices(change))
    findings = list({finding.key: finding for finding in noticed}.values())
    findings += from_sightings(change.id, sightings, change.waivers, is_built=change.submitted is None)
    findings.sort(key=lambda finding: catalogue()[finding.code].rank)
    matrix = (Phase(phase, len(met[phase]), sum(pair.fails for pair in met[phase])) for phase in PHASES)
    return JobReport(change.id, verdict_of(findings), tuple(findings), tuple(pairs), tuple(matrix))


def _notices(change: Change) -> Iterator[Notice]:
    yield from change.notices
    if not change.submitted:
        return
    for in_contract in hooks("in_contract"):
        yield from in_contract(change.submitted)
    for in_release in hooks("in_release"):
        yield from in_release(change, change.submitted)
    if previous := change.previous:
        for in_change in hooks("in_change"):
            yield from (replace(n, age=previous.age) for n in in_change(previous.contract, change.submitted))


def _meetings(change: Change) -> Iterator[tuple[Party, Party]]:
    """The pairs: those with a new side, and the previous version against itself."""
    new_readers = [reader for reader in change.readers if reader.new]
    candidates = [(change.previous, change.previous)] if change.previous else []
    candidates += [(w, r) for w in change.writers for r in (change.readers if w.new else new_readers)]
    for writer, reader in candidates:
        opaque = reader.contract.has_only_a_hash and not reader.contract.reads
        is_judged_here = not opaque and not reader.contract.worker_app and reader.contract.worker != "none"
        if is_judged_here and writer.contract.input and reader.contract.can_get(writer.contract):
            yield writer, reader


class _Asker:
    """Puts the question for a pair of versions. Equal shapes give equal questions, which are judged once."""

    def __init__(self, history: Iterable[Party], field_rules: bool) -> None:
        self._field_rules = field_rules
        self._ready: dict[str, CompiledShape] = {}
        self._answers = cache(judge)
        self._history = sorted((party for party in history if party.contract.input), key=_AGE)

    def _shapes(self, *shapes: Shape | None) -> tuple[CompiledShape, ...]:
        for shape in shapes:
            if shape and shape.digest not in self._ready:
                self._ready[shape.digest] = compile_shape(shape)
        return tuple(self._ready[shape.digest] for shape in shapes if shape)

    def __call__(self, writer: Party, reader: Party) -> Answer:
        (sent,) = self._shapes(writer.contract.input)
        own = self._shapes(*(writer.own_workers or writer.contract).reads) or (sent,)
        since = None if writer.age < reader.age else self._since(writer, reader.age, reader.contract)
        examples = msgspec.json.encode(writer.contract.examples)
        reads = self._shapes(*reader.contract.reads)
        if not self._field_rules:
            # Those rules compare a reader with the writer's own workers.
            return self._answers(Question(sent, reads, own=(), examples=examples, allows_promotions=True))
        # Between equals it makes no difference which is the newer, so that is one question too.
        since = None if reads == own and set(since or ()) <= {sent} else since
        return self._answers(Question(sent, reads, own, since, examples))

    def _since(self, writer: Party, age: int, reader: Contract) -> tuple[CompiledShape, ...]:
        """What producers sent from the reader's time until the writer's, each change of it once.

        For a version against itself, that is what they sent just before.
        """
        end = bisect_left(self._history, writer.age, key=_AGE)
        in_readers_time = min(bisect_right(self._history, age, key=_AGE), end) - 1
        start = max(in_readers_time, end - _MOST_HISTORY, 0)
        inputs = [party.contract.input for party in self._history[start:end]]
        if age != writer.age:
            inputs.insert(0, reader.input)
        return tuple(shape for shape, _ in groupby(self._shapes(*inputs)))
