"""The routes of all changed jobs, side by side, as releases of the whole app."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jobcompat.checks.change import Change, Party
from jobcompat.checks.check import check
from jobcompat.checks.identity import ADDED
from jobcompat.checks.planning.plan import Action, DeadEnd, Plan, Release, Wait
from jobcompat.checks.planning.search import Leg, Route, adding, removing
from jobcompat.checks.report import Finding
from jobcompat.checks.validation import validate_all
from jobcompat.contracts.model import Contract
from jobcompat.values import Path, digest

_UNTIL = {
    "workers": "the release before this one is on every worker, and no rollback will go further "
    "back than that",
    "payloads": "the producers of earlier releases are gone, and their jobs have drained: "
    "delayed, retried and dead ones too",
}
_OTHER_APP = "Another app's workers or producers stand in the way, so that app must release first."
_PROPOSALS = (
    "Add a version field with a constant, such as `schemaVersion: 2`, so that workers can tell "
    "the two apart.",
    "Leave the old field as it is, and put the new meaning in a new field.",
    "Give the new payload a new job id, and remove the old job once it has drained.",
)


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
    return (
        Plan(False, dead_ends=tuple(dead_ends)) if dead_ends else Plan(True, tuple(_releases(today, routes)))
    )


def _ways(change: Change) -> dict[str, tuple[Contract | None, list[Leg]]] | DeadEnd:
    """By job id, today's contract and the legs from it. A change of id moves two jobs."""
    new = change.submitted
    if new is None:
        return {} if change.readers else _way_out(change, change.history[-1].contract, [])
    if any(notice.code != "READER_DROPPED" and new.worker_app for notice in change.notices) and (
        errors := _errors(change)
    ):
        return _dead_end(change, new, errors)
    old = change.previous.contract if change.previous and ADDED not in change.notices else None
    if change.previous and old and old.id == new.id:
        route = Route(change, change.previous)
        legs = [] if old.digest == new.digest else route.legs(new)
        return _dead_end(change, new, route.obstacles(new)) if legs is None else {new.id: (old, legs)}
    if errors := _errors(
        replace(change, previous=None, writers=_new(change.writers, old), readers=_new(change.readers, old))
    ):
        return _dead_end(change, new, errors)
    legs = adding(new, change.rollout == "workers-first")
    # A new id is a new job. The old one is enqueued until the new one is.
    out = _way_out(change, old, [Leg(old)] * (len(legs) - 1)) if old else {}
    return out if isinstance(out, DeadEnd) else out | {new.id: (None, legs)}


def _way_out(
    change: Change, old: Contract, before: list[Leg]
) -> dict[str, tuple[Contract | None, list[Leg]]] | DeadEnd:
    errors = _errors(change)
    if errors and any(party.foreign for party in change.writers):
        return DeadEnd(old.id, _OTHER_APP, tuple(errors), ())
    if (legs := removing(old, bool(errors))) is None:
        why = "With no schema, a contract cannot say that the job is still run and no longer enqueued."
        return DeadEnd(
            old.id, why, tuple(errors), ("Stop enqueuing it, let it drain, and acknowledge its removal.",)
        )
    return {old.id: (old, before + legs)}


def _new(parties: tuple[Party, ...], renamed_from: Contract | None) -> tuple[Party, ...]:
    """Under a new id, a job meets none of its earlier versions."""
    return tuple(party for party in parties if party.new or not renamed_from)


def _errors(change: Change) -> list[Finding]:
    return [finding for finding in check([change]).jobs[0].findings if finding.blocks]


def _releases(current: dict[str, Contract | None], routes: dict[str, list[Leg]]) -> Iterator[Release]:
    for index in range(max(map(len, routes.values()), default=0)):
        legs = {id: route[index] for id, route in routes.items() if index < len(route)}
        actions = [
            Action(id, _does(current[id], leg.contract))
            for id, leg in legs.items()
            if leg.contract != current[id]
        ]
        current = current | {id: leg.contract for id, leg in legs.items()}
        yield Release(
            index + 1,
            tuple(Wait(id, role, _UNTIL[role]) for id, leg in legs.items() for role in leg.waits),
            tuple(actions),
            tuple(finding for leg in legs.values() for finding in leg.acknowledge),
            tuple(contract.document() for contract in current.values() if contract),
        )


def _does(old: Contract | None, new: Contract | None) -> str:
    if not old or not new:
        return (
            "Remove the job."
            if old
            else "Add the job."
            if new and new.enqueues
            else "Add the job's workers, and enqueue nothing yet."
        )
    before, after = (
        {(shape.format, digest(shape.schema), digest(shape.intent)) for shape in side.reads}
        for side in (old, new)
    )
    parts = []
    if after != before:
        both = (
            "Workers also read the new shape."
            if after > before
            else "Workers change what they read, to the `reads` of this release."
        )
        parts.append("Workers stop reading the old shape." if after < before else both)
    if old.input != new.input:
        sends = "Producers send the new shape." if old.input else "Producers start to enqueue it."
        parts.append(sends if new.input else "Producers stop enqueuing it.")
    elif parts and new.input:
        parts.append("Producers send what they did.")
    return " ".join(parts) or "Its payloads and workers stay as they are."


def _dead_end(change: Change, wanted: Contract, findings: list[Finding]) -> DeadEnd:
    alone = Party("next", wanted, age=1, new=True)
    if own := _errors(Change(wanted.id, wanted, None, (alone,), (alone,))):
        return DeadEnd(
            wanted.id, "The wanted contract has errors of its own, which no rollout mends.", tuple(own), ()
        )
    foreign = [party.counts for party in change.writers if party.foreign]
    if wanted.worker_app or any(count in foreign for finding in findings for count in finding.still_counts):
        return DeadEnd(wanted.id, _OTHER_APP, tuple(findings), ())
    if all(finding.code == "UNPROVEN" for finding in findings):
        why = "No order of releases can be proved safe."
    else:
        why = (
            "Workers cannot tell an old job from a new one, so no order of releases lets them read "
            "both as they were meant."
        )
    return DeadEnd(wanted.id, why, tuple(findings), _PROPOSALS)
