"""Migrations under way, and the old versions that hold each up."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Final

from sqlalchemy import select

from jobcompat.checks.history.reasons import Hold
from jobcompat.checks.history.records import Job, World
from jobcompat.checks.history.sides import Parties
from jobcompat.checks.report import Part
from jobcompat.messages import Page
from jobcompat.registry.db.conditions import among, within
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import IS_A_JOB, IS_LATEST, apps, jobs, versions
from jobcompat.registry.history import add_versions, load_apps, settings
from jobcompat.registry.paging import cursor_number, sliced
from jobcompat.registry.scans import last_scans
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.holds import counted_in, holds, leftovers
from jobcompat.registry.views.next_steps import next_steps
from jobcompat.registry.views.pools import Pool
from jobcompat.registry.views.sightings import Sightings

_LIMIT: Final = 5
# Only spares loading the jobs that can have no next step. A task's is a default, or the loss of its callers.
_has = versions.c.contract.contains
_MAY_MIGRATE: Final = versions.c.transitional | (_has('"calls"') & _has('"default"')) | _has('"callers"')


class Migration(Part, frozen=True):
    """A job halfway through a change. With no `holds`, nothing in `environments` delays its `nextStep`."""

    app: str
    job: str
    latest: int
    holds: list[Hold]
    next_step: str
    environments: tuple[str, ...]


async def migrations(
    tx: Transaction, viewer: Viewer, running: Sequence[Pool], after: str | None
) -> Page[Migration]:
    """Those that are held up come first."""
    found = _held_first(await under_way(tx, viewer, running))
    return sliced(list(islice(found, cursor_number(after) + _LIMIT + 1)), after, _LIMIT)


async def under_way(tx: Transaction, viewer: Viewer, running: Sequence[Pool] = ()) -> Iterator[Migration]:
    """By app and job. Each is worked out as it is asked for, with no further query."""
    every = select(jobs, apps.c.name.label("app"), apps.c.config.label("app_config")).join_from(jobs, apps)
    changed = every.join(versions, IS_LATEST).where(
        _MAY_MIGRATE, jobs.c.latest > 1, ~jobs.c.removed, IS_A_JOB
    )
    changed = changed.where(within(apps.c.name, viewer.apps)).order_by(apps.c.name, jobs.c.name)
    own = (await tx.db.execute(changed)).all()

    # Other apps' producers hold a migration up too, whoever may see them.
    sends = select(versions.c.job_id).where(among(versions.c.worker_app, {row.app for row in own}))
    linked = every.where(among(jobs.c.name, {row.name for row in own}), jobs.c.id.in_(sends))
    others = (await tx.db.execute(linked)).all()
    rows = [*own, *others]
    by_name = await load_apps(tx, {row.app for row in rows})
    loaded = {row.id: Job(by_name[row.app], row.name, settings(row.app_config, row.config)) for row in rows}
    await add_versions(tx, loaded)
    sightings = Sightings(await last_scans(tx, list(filter(viewer.sees, by_name))))

    senders: dict[str, list[Job]] = {}
    for row in others:
        senders.setdefault(row.name, []).append(loaded[row.id])
    found = (
        _migrations(loaded[row.id], senders.get(row.name, []), viewer, sightings, running, tx.now)
        for row in own
    )
    return chain.from_iterable(found)


def _migrations(
    job: Job, senders: list[Job], viewer: Viewer, sightings: Sightings, running: Sequence[Pool], now: datetime
) -> Iterator[Migration]:
    senders = [other for other in senders if other is not job]
    world, guarded = World(job.app, job.settings, sending={job.id: senders}), job.settings.environments
    parties = Parties(world, lambda each, role: counted_in(each, role, each.settings.environments, now))
    for step in next_steps(job, senders):
        # Under `workers-first` no release waits for old workers, unless they are pinned.
        waits = job.settings.rollout == "mixed" or job.latest.contract.routing == "pinned"
        workers = [p for p in parties.workers(job, lambda *_: False) if waits and step.workers(p.contract)]
        payloads = [party for party in parties.payloads(job, job.id) if step.payloads(party.contract)]
        held = holds(viewer, [*workers, *payloads], sightings, running)
        held += leftovers(job, guarded, sightings, step.payloads)
        if held or not step.is_guessed:
            yield Migration(job.app.name, job.id, job.latest.number, held, step.words, guarded)


def _held_first(found: Iterable[Migration]) -> Iterator[Migration]:
    clear = []
    for migration in found:
        if migration.holds:
            yield migration
        else:
            clear.append(migration)
    yield from clear
