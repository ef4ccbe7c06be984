"""One job in one environment: the old versions still in use, its timeline, and a window on its grid."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Final

from msgspec import Meta

from jobcompat.checks.change import Change, Party
from jobcompat.checks.history.live_versions import Count
from jobcompat.checks.history.reasons import Hold
from jobcompat.checks.history.records import Job
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.history.sides import Parties
from jobcompat.checks.pair_report import Meeting, meet_all
from jobcompat.checks.report import Part, Role
from jobcompat.contracts.model import Model, Name
from jobcompat.errors import NotFound
from jobcompat.messages import JobTally, Page, ScanEntry
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import jobs
from jobcompat.registry.paging import Cursor, Paging, sliced
from jobcompat.registry.scans import last_scans
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.acknowledgements import AcknowledgedBreak, acknowledged
from jobcompat.registry.views.holds import counted_in, holds, leftovers
from jobcompat.registry.views.next_steps import next_steps
from jobcompat.registry.views.related_jobs import Family, load_family
from jobcompat.registry.views.sightings import Sightings
from jobcompat.registry.views.timeline import Timeline, timeline

_SIDE: Final = 5
_FEW: Final = 5
# How many of a writer's earlier versions go to a check. It looks at fewer than this.
_HISTORY: Final = 20
_NOT_IDENTITY: Final = ("input", "reads", "output", "examples")


class JobPages(Model, frozen=True):
    environment: Annotated[Name | None, Meta(description="Default: the job's first.")] = None
    versions: Cursor = None
    writers: Cursor = None
    readers: Cursor = None
    acknowledged: Cursor = None


class Side(Part, frozen=True):
    """A version, as `3` or another app's `shop/3`. `counts`: it is in use there, in this role."""

    label: str
    counts: bool


class Grid(Part, frozen=True):
    """Versions that count come first, and then the newest. `cells` has a row for each writer."""

    writers: Page[Side]
    readers: Page[Side]
    cells: list[list[Meeting]]


class JobScan(Part, frozen=True):
    """`tally` is null where the scan found no such job. Any of the `unopened` messages may be one."""

    environment: str
    broker: str
    complete: bool
    tally: JobTally | None
    unopened: int
    created_at: datetime


class JobView(Part, frozen=True):
    """`identity` is the latest contract less its shapes. `holds` are about all versions but the latest.

    They and the grid are for the timeline's environment. The others that have holds are `heldElsewhere`.

    A job of another protocol has no `rollsOut`: nothing of it is deployed, retired or planned.
    """

    app: str
    id: str
    latest: int
    removed: bool
    config: Settings
    identity: dict[str, Any]
    holds: list[Hold]
    held_elsewhere: list[str]
    environments: list[str]
    timeline: Timeline
    grid: Grid
    acknowledged: Page[AcknowledgedBreak]
    scans: list[JobScan]
    rolls_out: bool


async def job_view(store: Store, viewer: Viewer, app: str, id: str, pages: JobPages) -> JobView:
    async with store.read() as tx:
        family = await load_family(tx, viewer, app, id)
        job = family.job
        linked = [each.app.name for each in (*family.serving, *family.parties.world.sending.get(id, ()))]
        scans = await last_scans(tx, [app, *filter(viewer.sees, linked)])
        scanned = (scan.environment for name, scan in scans if name == app)
        environments = list(dict.fromkeys([*job.settings.environments, *job.app.environments, *scanned]))
        if (where := pages.environment or environments[0]) not in environments:
            known = ", ".join(f"`{name}`" for name in environments)
            raise NotFound(f"the app `{app}` has no environment `{where}`: it has {known}")
        sightings = Sightings(scans)
        drawn = await timeline(tx, family, where, pages.versions, sightings)
        given = await acknowledged(tx, viewer, jobs.c.id == family.row.id, Paging(pages.acknowledged, _FEW))
    rolls_out = app not in store.reserved
    in_use = {name: _in_use(family, name, tx.now) for name in environments}

    def held_in(name: str) -> list[Hold]:
        earlier = holds(viewer, _earlier(family, *in_use[name]), sightings)
        return [*earlier, *leftovers(job, [name], sightings, lambda _: True)]

    held = {name: held_in(name) if rolls_out else [] for name in environments}
    workers, payloads = in_use[where]
    contract = job.latest.contract
    identity = {"name": contract.name, "taskId": contract.task_id, "taskVersion": contract.task_version}
    identity |= {"routing": contract.routing, **contract.document()}
    return JobView(
        app,
        id,
        latest=job.latest.number,
        removed=job.is_removed,
        config=job.settings,
        identity={key: value for key, value in identity.items() if key not in _NOT_IDENTITY},
        holds=held.pop(where),
        held_elsewhere=[name for name, found in held.items() if found],
        environments=environments,
        timeline=drawn,
        grid=await _grid(store, family, {p.label for p in payloads}, {p.label for p in workers}, pages),
        acknowledged=given,
        scans=[_job_scan(scan, id) for name, scan in scans if name == app],
        rolls_out=rolls_out,
    )


def _in_use(family: Family, where: str, now: datetime) -> tuple[list[Party], list[Party]]:
    """The workers and the payloads."""
    job, guarded = family.job, family.job.settings.environments

    def count(each: Job, role: Role) -> Iterator[Count]:
        # A registration also counts a linked app in the environments that only that app guards.
        more = [name for name in each.settings.environments if where in guarded and name not in guarded]
        return counted_in(each, role, [where, *more], now)

    parties = Parties(family.parties.world, count)
    workers = [party for each in (job, *family.serving) for party in parties.workers(each, lambda *_: False)]
    return workers, parties.payloads(job, job.id)


def _earlier(family: Family, workers: list[Party], payloads: list[Party]) -> list[Party]:
    """All but the latest of each app. Those of the apps that send it stay where they hold up a migration."""
    job, senders = family.job, family.parties.world.sending.get(family.job.id, [])
    current = {each.latest.age for each in (job, *family.serving) if not each.is_removed}
    sending = {each.latest.age for each in senders if not each.is_removed}
    steps = list(next_steps(job, senders)) if senders else []
    current |= {
        p.age for p in payloads if p.age in sending and not any(s.payloads(p.contract) for s in steps)
    }
    return [party for party in (*workers, *payloads) if party.age not in current]


def _job_scan(scan: ScanEntry, id: str) -> JobScan:
    found = scan.counts
    return JobScan(
        scan.environment,
        scan.broker,
        complete=not found.gaps,
        tally=found.jobs.get(id),
        unopened=found.unopened_total,
        created_at=scan.created_at,
    )


async def _grid(store: Store, family: Family, sending: set[str], running: set[str], pages: JobPages) -> Grid:
    writers, rows = _window(family.writers, sending, pages.writers)
    readers, columns = _window(family.readers, running, pages.readers)
    changes = []
    for writer in writers:
        past = _past(family.writers, writer)
        change = Change(family.job.id, writers=(writer,), history=past, waivers=family.waivers)
        changes.append([replace(change, readers=(reader,)) for reader in readers])
    reserved = store.reserved.get(family.job.app.name)
    return Grid(rows, columns, await store.run(reserved.meet if reserved else meet_all, changes))


def _window(
    parties: Sequence[Party], counting: set[str], after: str | None
) -> tuple[list[Party], Page[Side]]:
    page = sliced(sorted(parties, key=lambda party: (party.label not in counting, -party.age)), after, _SIDE)
    return page.items, Page([Side(party.label, party.label in counting) for party in page.items], page.next)


def _past(writers: Sequence[Party], writer: Party) -> tuple[Party, ...]:
    """The versions that came before it in its own app."""
    end = bisect_left(writers, writer.age, key=lambda party: party.age)
    return tuple(party for party in writers[:end] if party.other_app == writer.other_app)[-_HISTORY:]
