"""Migrations under way, and the old versions that hold each up."""

from functools import partial
from typing import Final

from sqlalchemy import select

from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.reasons import Hold, holds_of
from jobcompat.checks.history.records import Job, World
from jobcompat.checks.history.sides import Parties, counts_of
from jobcompat.checks.report import Part, StillCounts
from jobcompat.contracts.model import Contract
from jobcompat.messages import Page
from jobcompat.registry.db.conditions import among, within
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import apps, jobs, versions
from jobcompat.registry.history import add_versions, load_apps, settings
from jobcompat.registry.paging import Paging
from jobcompat.registry.redaction import redact_counts
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.search import LATEST

_LIMIT: Final = 5


class Migration(Part, frozen=True):
    """A job between two shapes. With no `holds`, no old version stands in the way of its next step."""

    app: str
    job: str
    latest: int
    holds: list[Hold]


async def migrations(tx: Transaction, viewer: Viewer, after: str | None) -> Page[Migration]:
    every = select(jobs, apps.c.name.label("app"), apps.c.config.label("app_config")).join_from(jobs, apps)
    marked = every.join(versions, LATEST).where(versions.c.transitional, jobs.c.latest > 1, ~jobs.c.removed)
    marked = marked.where(within(apps.c.name, viewer.apps))
    page = await Paging(after, _LIMIT).of(tx, marked, jobs.c.id, lambda row: row)

    # Other apps' producers hold a migration up too, whoever may see them.
    sends = select(versions.c.job_id).where(among(versions.c.worker_app, [row.app for row in page.items]))
    senders = every.where(among(jobs.c.name, [row.name for row in page.items]), jobs.c.id.in_(sends))
    rows = [*page.items, *await tx.db.execute(senders)]
    by_name = await load_apps(tx, {row.app for row in rows})
    loaded = {row.id: Job(by_name[row.app], row.name, settings(row.app_config, row.config)) for row in rows}
    await add_versions(tx, loaded)

    found = []
    for job in (loaded[row.id] for row in page.items):
        sending = [other for other in loaded.values() if other.id == job.id and other is not job]
        world = World(job.app, job.settings, sending={job.id: sending})
        parties = Parties(world, partial(for_registration, now=tx.now))
        held = holds_of(redact_counts(viewer, _held(parties, job)))
        # A job that only ever ran what others send is transitional too, and is going nowhere.
        if _has_spare(job) or (held and job.latest.contract.input):
            found.append(Migration(job.app.name, job.id, job.latest.number, held))
    return Page(found, page.next)


def _held(parties: Parties, job: Job) -> tuple[StillCounts, ...]:
    """The workers that read something else than the latest do, and the payloads that it no longer sends."""
    latest = job.latest.contract
    current = latest.input.schema if latest.input else None
    workers = [p for p in parties.workers(job, lambda *_: False) if _differs(p.contract, latest)]

    def is_outdated(sent: Contract) -> bool:
        return not latest.can_get(sent) or bool(sent.input and sent.input.schema != current)

    payloads = [party for party in parties.payloads(job, job.id) if is_outdated(party.contract)]
    return counts_of([*workers, *payloads])


def _differs(old: Contract, latest: Contract) -> bool:
    return old.reads != latest.reads or not latest.can_get(old)


def _has_spare(job: Job) -> bool:
    """Whether its workers read a shape that is left to be sent, or to be dropped."""
    latest = job.latest.contract
    return len(latest.reads) > 1 or (not latest.input and any(v.contract.input for v in job.versions))
