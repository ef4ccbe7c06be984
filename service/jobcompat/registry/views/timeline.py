"""When each version's workers ran and its payloads may be queued, in one environment."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Final, Literal

from sqlalchemy import ColumnElement, Row, func, select

from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.live_versions import Count
from jobcompat.checks.history.reasons import WayOut, still_counts, way_out
from jobcompat.checks.history.records import Job, Version
from jobcompat.checks.report import Part, Role
from jobcompat.messages import Page, Retired
from jobcompat.registry.db.conditions import among
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import deployments, retirements, versions
from jobcompat.registry.paging import sliced
from jobcompat.registry.queries import retired_versions
from jobcompat.registry.views.holds import RUNNING, counted_in, sighting_of, without_command
from jobcompat.registry.views.related_jobs import Family
from jobcompat.registry.views.sightings import Sightings

_VERSIONS: Final = 8
_MOST_SPANS: Final = 50


class Span(Part, frozen=True):
    """`ran`: recorded. `queued`: the producers are gone, and their jobs may not be. `assumed`: no record.

    `end` is null where none is known.
    """

    kind: Literal["ran", "queued", "assumed"]
    start: datetime
    end: datetime | None


class Lane(Part, frozen=True):
    """A version's workers or its payloads. They count where there is a `why`.

    `running`: its processes are recorded or heard to run. `stopped`: the last went with their pool.
    """

    role: Role
    spans: list[Span]
    why: str | None
    until: str | None
    retired: Retired | None
    way_out: WayOut | None = None
    running: bool = False
    stopped: bool = False


class Track(Part, frozen=True):
    version: int
    release: str | None
    created_at: datetime
    lanes: list[Lane]


class Timeline(Part, frozen=True):
    environment: str
    now: datetime
    versions: Page[Track]


async def timeline(
    tx: Transaction, family: Family, where: str, after: str | None, sightings: Sightings
) -> Timeline:
    job, page = family.job, sliced(family.job.versions[::-1], after, _VERSIONS)
    shown = among(versions.c.id, [version.age for version in page.items])
    here = retirements.c.environment.is_(None) | (retirements.c.environment == where)
    retired = {(each.version, each.role): each for each in await retired_versions(tx, shown, here)}
    runs = await _runs(tx, family.row.app_id, where, page.items)
    counts = {(c.version.age, role): c for role in ROLES for c in counted_in(job, role, [where], tx.now)}

    def lane(version: Version, role: Role) -> Lane:
        count, retirement = counts.get((version.age, role)), retired.get((version.number, role))
        own = [run for run in runs if run.role == role and run.release in version.releases]
        if retirement and own and retirement.at < own[-1].start:
            retirement = None  # It was deployed again since.
        spans = _merged(own)
        spans += _unrecorded(job, role, spans, count, retired=retirement, created=version.registered_at)
        spans = spans[-_MOST_SPANS:]
        if count:
            return _live_lane(role, spans, count, sightings)
        last = max(own, key=lambda run: run.end or tx.now, default=None)
        return Lane(
            role, spans, why=None, until=None, retired=retirement, stopped=bool(last and last.stopped)
        )

    tracks = [
        Track(v.number, v.release, v.registered_at, [lane(v, role) for role in _roles(job, v)])
        for v in page.items
    ]
    return Timeline(where, tx.now, Page(tracks, page.next))


def _live_lane(role: Role, spans: list[Span], count: Count, sightings: Sightings) -> Lane:
    version, reason = count.version, count.reason
    said, ending = still_counts(str(version.number), role, reason), way_out(role, reason, [version.number])
    why, until = said.why, said.until
    if sighting := sighting_of(said, version.contract, sightings):
        ending = without_command(ending)
        why, until = f"{why}. {sighting.words.removesuffix('.')}", ending.words
    return Lane(role, spans, why, until, retired=None, way_out=ending, running=reason.kind in RUNNING)


def _roles(job: Job, version: Version) -> list[Role]:
    has = {"workers": not version.contract.worker_app, "payloads": job.is_enqueued_by(version)}
    return [role for role in ROLES if has[role]]


async def _runs(tx: Transaction, app: int, where: str, shown: Sequence[Version]) -> Sequence[Row[Any]]:
    """Each record of these versions' releases, and when the next `finished` or `stopped` ended it."""
    record = deployments.c

    def next_of(*states: str) -> ColumnElement[datetime]:
        at = func.min(record.created_at).filter(record.state.in_(states))
        return at.over(
            partition_by=[record.pool, record.role], order_by=record.serial.desc(), rows=(None, -1)
        )

    end = next_of("finished", "stopped")
    ending = end.label("end"), (end == next_of("stopped")).label("stopped")
    columns = record.role, record.release, record.created_at.label("start"), *ending
    runs = select(*columns).where(record.app_id == app, record.environment == where).subquery()
    first = min((version.releases.start for version in shown), default=0)
    last = max((version.releases.stop for version in shown), default=0)
    query = select(runs).where(runs.c.release >= first, runs.c.release < last).order_by(runs.c.start)
    return (await tx.db.execute(query)).all()


def _merged(runs: Iterable[Row[Any]]) -> list[Span]:
    spans: list[Span] = []
    for run in runs:
        if not spans or (spans[-1].end and spans[-1].end < run.start):
            spans.append(Span("ran", run.start, run.end))
        elif end := spans[-1].end:
            spans[-1] = Span("ran", spans[-1].start, run.end and max(end, run.end))
    return spans


def _unrecorded(
    job: Job, role: Role, ran: list[Span], count: Count | None, retired: Retired | None, created: datetime
) -> Iterator[Span]:
    """The span after the last recorded run, in which jobs may be queued or the version is assumed to run."""
    left = ran[-1].end if ran else created
    if left is None:
        return
    if count:
        yield Span("queued" if ran and role == "payloads" else "assumed", left, count.reason.ends)
    elif ran and role == "payloads":
        lifetime = job.settings.lifetime
        ends = [left + lifetime if lifetime else None, retired.at if retired else None]
        if end := min((end for end in ends if end and end > left), default=None):
            yield Span("queued", left, end)
