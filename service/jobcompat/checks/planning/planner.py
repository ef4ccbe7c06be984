"""The routes of all changed jobs, side by side, as releases of the whole app."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jobcompat.checks.change import Change, Party
from jobcompat.checks.planning.plan import Action, DeadEnd, Obstacle, Plan, Release, Step, Wait
from jobcompat.checks.planning.search import Leg, Route, adding, errors_of, removing
from jobcompat.checks.report import Finding
from jobcompat.checks.rules.added_and_removed_jobs import ADDED
from jobcompat.checks.rules.dropped_readers import READER_DROPPED
from jobcompat.checks.rules.ready_workers import NO_WORKER_READY
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.checks.validation import validate_all
from jobcompat.contracts.model import Contract
from jobcompat.values import Path, digest

# By job id, today's contract and the legs from it.
_Ways = dict[str, tuple[Contract | None, list[Leg]]]


def plan_submitted(
    submitted: Iterable[tuple[Path, Contract]], changes: Sequence[Change], wanted: Sequence[Contract]
) -> Plan:
    """As `plan`, once the new contracts are validated. Each comes with its place in the request."""
    validate_all(submitted)
    return plan(changes, wanted)


def plan(changes: Sequence[Change], wanted: Sequence[Contract]) -> Plan:
    """`changes` are those that a check of `wanted` is handed."""
    today: dict[str, Contract | None] = {contract.id: contract for contract in wanted}
    routes: dict[str, list[Leg]] = {}
    dead_ends = []
    for change in changes:
        if isinstance(ways := _ways(change), DeadEnd):
            dead_ends.append(ways)
            continue
        for id, (start, legs) in ways.items():
            today[id], routes[id] = start, legs
    if dead_ends:
        return Plan(found=False, dead_ends=tuple(dead_ends))
    return Plan(found=True, releases=tuple(_releases(today, routes)))


def _ways(change: Change) -> _Ways | DeadEnd:
    """A change of id moves two jobs."""
    new = change.submitted
    if new is None:
        return {} if change.readers else _way_out(change, change.history[-1].contract, [])
    lacks_workers = new.worker_app and any(notice.rule != READER_DROPPED for notice in change.notices)
    if lacks_workers and (errors := errors_of(change)):
        return _dead_end(change, new, errors)
    old = change.previous.contract if change.previous and ADDED not in change.notices else None
    if change.previous and old and old.id == new.id:
        route = Route(change, change.previous)
        if old.digest == new.digest:
            # A release that has not started may have changed the job, and is then taken back.
            return {new.id: (None, [Leg(new)]) if change.is_hotfix else (old, [])}
        legs = route.legs(new)
        return _dead_end(change, new, route.obstacles(new)) if legs is None else {new.id: (old, legs)}
    writers, readers = _new(change.writers, old), _new(change.readers, old)
    early = [notice for notice in change.notices if notice.rule == NO_WORKER_READY]
    notices = tuple(notice for notice in change.notices if notice not in early)
    if errors := errors_of(replace(change, previous=None, writers=writers, readers=readers, notices=notices)):
        return _dead_end(change, new, errors)
    legs = adding(
        new, at_once=change.rollout == "workers-first" or any(n.severity == "warning" for n in early)
    )
    # A new id is a new job. The old one is enqueued until the new one is.
    out = _way_out(change, old, before=[Leg(old) for _ in legs[1:]]) if old else {}
    return out if isinstance(out, DeadEnd) else out | {new.id: (None, legs)}


def _way_out(change: Change, old: Contract, before: list[Leg]) -> _Ways | DeadEnd:
    errors = errors_of(change)
    if errors and any(party.foreign for party in change.writers):
        return DeadEnd.of(old.id, Obstacle.OTHER_APP, errors)
    if (legs := removing(old, bool(errors))) is None:
        return DeadEnd.of(old.id, Obstacle.NO_SCHEMA, errors)
    return {old.id: (old, before + legs)}


def _new(parties: tuple[Party, ...], renamed_from: Contract | None) -> tuple[Party, ...]:
    """Under a new id, a job meets none of its earlier versions."""
    return tuple(party for party in parties if party.new or not renamed_from)


def _releases(current: dict[str, Contract | None], routes: dict[str, list[Leg]]) -> Iterator[Release]:
    for index in range(max(map(len, routes.values()), default=0)):
        legs = {id: route[index] for id, route in routes.items() if index < len(route)}
        moved = {id: leg.contract for id, leg in legs.items() if leg.contract != current[id]}
        actions = [Action.of(id, _steps(current[id], contract)) for id, contract in moved.items()]
        current = current | {id: leg.contract for id, leg in legs.items()}
        yield Release(
            number=index + 1,
            wait_for=tuple(Wait.of(id, role) for id, leg in legs.items() for role in leg.waits),
            actions=tuple(actions),
            acknowledge=tuple(finding for leg in legs.values() for finding in leg.acknowledge),
            contracts=tuple(contract.document() for contract in current.values() if contract),
        )


def _steps(old: Contract | None, new: Contract | None) -> list[Step]:
    if new is None:
        return [Step.REMOVE]
    if old is None:
        return [Step.ADD if new.enqueues else Step.ADD_WORKERS]
    before, after = (
        {(shape.format, digest(shape.schema), digest(shape.intent)) for shape in side.reads}
        for side in (old, new)
    )
    steps = []
    if after < before:
        steps.append(Step.READ_LESS)
    elif after != before:
        steps.append(Step.READ_MORE if after > before else Step.READ_OTHERWISE)
    if old.input and not new.input:
        steps.append(Step.STOP_SENDING)
    elif old.input != new.input:
        steps.append(Step.SEND_NEW if old.input else Step.START_SENDING)
    elif steps and new.input:
        steps.append(Step.SEND_AS_BEFORE)
    return steps or [Step.NOTHING]


def _dead_end(change: Change, wanted: Contract, findings: list[Finding]) -> DeadEnd:
    alone = Party("next", wanted, age=1, new=True)
    if own := errors_of(Change(wanted.id, wanted, writers=(alone,), readers=(alone,))):
        return DeadEnd.of(wanted.id, Obstacle.OWN_ERRORS, own)
    foreign = [party.counts for party in change.writers if party.foreign]
    if wanted.worker_app or any(count in foreign for finding in findings for count in finding.still_counts):
        return DeadEnd.of(wanted.id, Obstacle.OTHER_APP, findings)
    is_unproven = all(finding.code == UNPROVEN.code for finding in findings)
    return DeadEnd.of(wanted.id, Obstacle.UNPROVEN if is_unproven else Obstacle.ALIKE, findings)
