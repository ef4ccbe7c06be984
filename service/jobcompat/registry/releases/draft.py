"""A submission beside what is stored: which jobs it changes, and what each change is checked against."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Final

from sqlalchemy import Row, Select, bindparam, exists, select

from jobcompat.checks.classes import lost_classes
from jobcompat.checks.functions import index_in
from jobcompat.checks.history.hotfix import runs_without
from jobcompat.checks.history.records import World
from jobcompat.checks.history.registration import Registration, Step
from jobcompat.checks.rules.queues import given_up, queues_read, unlisted
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import check_unique
from jobcompat.errors import Conflict, InvalidInput, inside
from jobcompat.messages import Release
from jobcompat.registry.db.conditions import among_given
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import apps, jobs, releases, retirements, versions
from jobcompat.registry.history import Focus, load_world
from jobcompat.registry.releases.publication import release_digest
from jobcompat.values import Path

_LABELLED: Final = (
    select(releases).join(apps).where(apps.c.name == bindparam("app"), releases.c.label == bindparam("label"))
)


@dataclass(frozen=True)
class Draft:
    """`submitted` are the changed contracts, each with its place in the request.

    `numbers` are the versions that the jobs would have. `is_new`: it would store a version, a removal
    or a label. `revives`: it would make a retired version count again.
    """

    submitted: list[tuple[Path, Contract]]
    steps: list[Step]
    numbers: dict[str, int]
    is_repeat: bool
    is_new: bool
    revives: bool


def worker_apps(release: Release) -> set[str]:
    return {contract.worker_app for contract in release.jobs if contract.worker_app}


async def draft(tx: Transaction, app: str, release: Release, whole: bool) -> Draft:
    """With `whole`, the release is all of the app's jobs. Otherwise it is one, and the others stay."""
    with inside("jobs"):
        check_unique(release.jobs)
    places: dict[str, Path] = {c.id: ("jobs", index) if whole else () for index, c in enumerate(release.jobs)}
    for contract in release.jobs:
        if contract.worker_app == app:
            raise InvalidInput("this names the app itself: leave it out", (*places[contract.id], "workerApp"))
    repeated = await _repeated(tx, app, release)
    heads = await _heads(tx, app, repeated, None if whole else list(places))
    same = {contract.id: heads[contract.digest] for contract in release.jobs if contract.digest in heads}
    changed = [contract for contract in release.jobs if contract.id not in same]
    absent = [head.name for head in heads.values() if head.name not in places and not repeated]
    # A stored version is checked anew where it was retired, or where an old label goes back to it.
    returning = [head for head in same.values() if head.retired or head.superseded]

    steps: list[Step] = []
    if touched := [*(contract.id for contract in changed), *absent, *(head.name for head in returning)]:
        index = index_in(release.jobs)
        ids = list(dict.fromkeys([*touched, index.id])) if index else touched
        world = await load_world(tx, app, ids, worker_apps(release), Focus(repeated))
        others = [] if whole else await _others(tx, world, changed)
        queues = queues_read([*release.jobs, *others])
        if whole and _concerns_all_jobs(world, changed, queues):
            world = await load_world(tx, app, None, worker_apps(release), Focus(repeated))
        registration = Registration(world, release.acknowledge, tx.by, tx.now, queues, whole and bool(heads))
        steps = registration.steps(changed, absent, index)
        for head in returning:
            job = world.jobs[head.name]
            version = next(each for each in job.versions if each.number == head.number)
            if not any(step.revived is version for step in steps):
                steps.append(registration.revival(job, version))
    numbers = {id: head.number for id, head in same.items()}
    numbers |= {step.contract.id: step.number for step in steps if step.contract}
    placed = [(places[contract.id], contract) for contract in changed]
    in_order = {id: numbers[id] for id in places}
    is_new = bool(any(not step.revived for step in steps) or (release.release and not repeated))
    revives = any(head.retired for head in returning)
    return Draft(placed, steps, in_order, is_repeat=bool(repeated), is_new=is_new, revives=revives)


def _concerns_all_jobs(world: World, changed: list[Contract], queues: frozenset[str]) -> bool:
    """Jobs that do not change may have payloads in a queue or of a class that goes, or an unlisted queue."""
    gives_up = any(given_up(job.latest.contract, queues) for job in world.jobs.values() if not job.is_removed)
    index = index_in(job.latest.contract for job in world.jobs.values())
    loses = bool(lost_classes(index, index_in(changed)))
    return gives_up or loses or any(unlisted(new) or _may_meet_strangers(world, new) for new in changed)


def _may_meet_strangers(world: World, contract: Contract) -> bool:
    """Only the other jobs show which queues the workers without this one read, and if they have the guard."""
    job = world.jobs.get(contract.id)
    return contract.is_sent and (job is None or job.is_removed or runs_without(job))


async def _others(tx: Transaction, world: World, changed: list[Contract]) -> list[Contract]:
    """The jobs that stay beside a single one. Only a change of queue needs them, so only that loads them."""
    pairs = [(world.jobs[new.id].latest.contract, new) for new in changed if new.id in world.jobs]
    if all(_queues(old) == _queues(new) for old, new in pairs):
        return []
    heads = await _heads(tx, world.app.name, None, None)
    ids = {head.name for head in heads.values()} - {contract.id for contract in changed}
    rest = await load_world(tx, world.app.name, sorted(ids), focus=Focus())
    return [rest.jobs[id].latest.contract for id in ids]


def _queues(contract: Contract) -> object:
    return contract.queue, contract.other_queues, contract.worker_queues


async def _repeated(tx: Transaction, app: str, release: Release) -> int | None:
    """The serial of the release, where its label is stored already."""
    if not release.release:
        return None
    stored = (await tx.db.execute(_LABELLED, {"app": app, "label": release.release})).first()
    if stored and stored.digest != release_digest(release):
        cause = f"the release `{release.release}` is stored with other contracts"
        raise Conflict(f"{cause}: give these a label of their own")
    return stored.serial if stored else None


async def _heads(tx: Transaction, app: str, serial: int | None, ids: list[str] | None) -> dict[str, Row[Any]]:
    """By digest, the versions that the app has at `serial`, or now. Their contracts are not loaded."""

    async def load() -> dict[str, Row[Any]]:
        query = _heads_query(at_serial=bool(serial), only_ids=ids is not None)
        return {row.digest: row for row in await tx.db.execute(query, {"app": app, "at": serial, "ids": ids})}

    return await tx.recall(
        ("heads", app, serial, None if ids is None else tuple(ids)), load, lambda heads: 500 * len(heads)
    )


@cache
def _heads_query(at_serial: bool, only_ids: bool) -> Select[Any, Any, Any, Any, Any]:
    retired = exists().where(retirements.c.version_id == versions.c.id, ~retirements.c.lifted)
    superseded = versions.c.until.is_not(None).label("superseded")
    query = select(jobs.c.name, versions.c.number, versions.c.digest, retired.label("retired"), superseded)
    query = query.select_from(apps.join(jobs).join(versions)).where(apps.c.name == bindparam("app"))
    if at_serial:
        serial = bindparam("at", type_=versions.c.since.type)
        not_ended = versions.c.until.is_(None) | (versions.c.until > serial)
        query = query.where(versions.c.since <= serial, not_ended)
    else:
        query = query.where(versions.c.number == jobs.c.latest, ~jobs.c.removed)
    return query.where(among_given(jobs.c.name, "ids")) if only_ids else query
