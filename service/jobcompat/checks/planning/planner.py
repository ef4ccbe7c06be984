"""The routes of all changed jobs, side by side, as releases of the whole app."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from jobcompat.checks.change import Change, Party
from jobcompat.checks.planning.plan import Action, DeadEnd, Plan, Release, Wait
from jobcompat.checks.planning.search import Leg, Route, adding, errors_of, removing
from jobcompat.checks.planning.wording import Obstacle
from jobcompat.checks.report import Finding
from jobcompat.checks.rules.added_and_removed_jobs import ADDED
from jobcompat.checks.rules.dropped_readers import READER_DROPPED
from jobcompat.checks.rules.ready_workers import NO_WORKER_READY
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.checks.validation import validate_all
from jobcompat.contracts.model import ANY_FUNCTION, Contract
from jobcompat.values import Path

# By job id, today's contract and the legs from it.
_Ways = dict[str, tuple[Contract | None, list[Leg]]]
# What to type so that the task of the second contract has the id of the first, where its framework has a way.
Pinner = Callable[[Contract, Contract], str | None]


def plan_submitted(
    submitted: Iterable[tuple[Path, Contract]],
    changes: Sequence[Change],
    wanted: Sequence[Contract],
    pinner: Pinner | None = None,
) -> Plan:
    """As `plan`, once the new contracts are validated. Each comes with its place in the request."""
    validate_all(submitted)
    return plan(changes, wanted, pinner)


def plan(changes: Sequence[Change], wanted: Sequence[Contract], pinner: Pinner | None = None) -> Plan:
    """`changes` are those that a check of `wanted` is handed."""
    today: dict[str, Contract | None] = {contract.id: contract for contract in wanted}
    routes: dict[str, list[Leg]] = {}
    dead_ends = []
    for change in (each for each in changes if each.id != ANY_FUNCTION):
        if isinstance(ways := _ways(_from_its_function(change), pinner), DeadEnd):
            dead_ends.append(ways)
            continue
        for id, (start, legs) in ways.items():
            today[id], routes[id] = start, legs
    if dead_ends:
        return Plan(found=False, dead_ends=tuple(dead_ends))
    return Plan(found=True, releases=tuple(_releases(today, routes)))


def _from_its_function(change: Change) -> Change:
    """A function that workers have already is the job's previous version, though no registry stores one."""
    known = [party for party in change.readers if party.label.startswith(ANY_FUNCTION)]
    return change if change.previous or not known else replace(change, previous=known[-1])


def _ways(change: Change, pinner: Pinner | None) -> _Ways | DeadEnd:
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
    if old and old.is_from_source and new.is_from_source and pinner and (pin := pinner(old, new)):
        return _pinned(change, new, pin)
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


def _pinned(change: Change, new: Contract, pin: str) -> _Ways | DeadEnd:
    """A task that keeps its id is the same job, whatever its function is called."""
    assert change.previous
    old, route = change.previous.contract, Route(change, change.previous)
    schedules = tuple(old.id if each == new.id else each for each in new.schedule_ids)
    pinned = structs.replace(
        new, id=old.id, id_source="explicit", task_id=old.task_id, schedule_ids=schedules
    )
    if (legs := route.legs(pinned)) is None:
        return _dead_end(change, pinned, route.obstacles(pinned))
    return {new.id: (None, []), old.id: (old, [replace(legs[0], pin=pin), *legs[1:]])}


def _way_out(change: Change, old: Contract, before: list[Leg]) -> _Ways | DeadEnd:
    errors = errors_of(change)
    if errors and any(party.foreign for party in change.writers):
        return DeadEnd.of(old, Obstacle.OTHER_APP, errors)
    if (legs := removing(old, bool(errors))) is None:
        return DeadEnd.of(old, Obstacle.NO_SCHEMA, errors)
    return {old.id: (old, before + legs)}


def _new(parties: tuple[Party, ...], renamed_from: Contract | None) -> tuple[Party, ...]:
    """Under a new id, a job meets none of its earlier versions."""
    return tuple(party for party in parties if party.new or not renamed_from)


def _releases(current: dict[str, Contract | None], routes: dict[str, list[Leg]]) -> Iterator[Release]:
    ends = ((id, (current[id], route[-1].contract)) for id, route in routes.items() if route)
    from_source = {id for id, sides in ends if any(side and side.is_from_source for side in sides)}
    for index in range(max(map(len, routes.values()), default=0)):
        legs = {id: route[index] for id, route in routes.items() if index < len(route)}
        actions = [
            Action.between(id, current[id], leg.contract, id in from_source, leg.pin)
            for id, leg in legs.items()
            if leg.contract != current[id]
        ]
        current = current | {id: leg.contract for id, leg in legs.items()}
        yield Release(
            number=index + 1,
            wait_for=tuple(
                Wait.of(id, role, id in from_source) for id, leg in legs.items() for role in leg.waits
            ),
            actions=tuple(actions),
            acknowledge=tuple(finding for leg in legs.values() for finding in leg.acknowledge),
            contracts=tuple(contract.document() for contract in current.values() if contract),
        )


def _dead_end(change: Change, wanted: Contract, findings: list[Finding]) -> DeadEnd:
    alone = Party("next", wanted, age=1, new=True)
    if own := errors_of(Change(wanted.id, wanted, writers=(alone,), readers=(alone,))):
        return DeadEnd.of(wanted, Obstacle.OWN_ERRORS, own)
    foreign = [party.counts for party in change.writers if party.foreign]
    if wanted.worker_app or any(count in foreign for finding in findings for count in finding.still_counts):
        return DeadEnd.of(wanted, Obstacle.OTHER_APP, findings)
    is_unproven = all(finding.code == UNPROVEN.code for finding in findings)
    return DeadEnd.of(wanted, Obstacle.UNPROVEN if is_unproven else Obstacle.ALIKE, findings)
