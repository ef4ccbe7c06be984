"""Why old versions are still in use, environment by environment, and what would end that."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Final

from jobcompat.checks.change import Party
from jobcompat.checks.history.live_versions import Count, counted
from jobcompat.checks.history.reasons import Hold, WayOut, holds_of
from jobcompat.checks.history.records import Job
from jobcompat.checks.history.sides import counts_of
from jobcompat.checks.report import Role, StillCounts
from jobcompat.contracts.model import Contract
from jobcompat.registry.redaction import redact_counts
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.pools import Pool
from jobcompat.registry.views.sightings import Sighting, Sightings

RUNNING: Final = ("running", "heard")
_RESCAN: Final = "A scan with `--retire` does that when it finds none."


def counted_in(job: Job, role: Role, environments: Iterable[str], now: datetime) -> Iterator[Count]:
    """A version comes once for each environment, since it may have ended in one and run in the next."""
    for name in environments:
        yield from counted(job, role, job.app.environment(name), now, ahead=name in job.settings.environments)


def holds(
    viewer: Viewer, parties: Iterable[Party], sightings: Sightings, running: Sequence[Pool] = ()
) -> list[Hold]:
    """What still runs comes first: no wait ends that."""
    groups: dict[Hashable, list[StillCounts]] = {}
    seen: dict[Hashable, Sighting] = {}
    for party in parties:
        (count,) = redact_counts(viewer, counts_of([party]))
        sighting = sighting_of(count, party.contract, sightings)
        reason = count.reason
        key = count.role, reason and (reason.kind, reason.app, reason.environment), sighting is None
        groups.setdefault(key, []).append(count)
        if sighting:
            seen[key] = max(sighting, seen.get(key, sighting))
    ordered = sorted(groups, key=lambda key: not _is_running(groups[key][0]))
    return [
        _with(hold, seen.get(key), _rollback(groups[key], running))
        for key in ordered
        for hold in holds_of(groups[key])
    ]


def leftovers(
    job: Job, environments: Iterable[str], sightings: Sightings, matters: Callable[[Contract], bool]
) -> Iterator[Hold]:
    """Queued jobs that no check protects any more, and that a scan has found all the same."""
    for name in environments:
        if found := [seen for version, seen in sightings.leftovers(job, name) if matters(version.contract)]:
            why = f"{max(found).words} No check protects them: they were retired, or are past `retention`."
            words = "let them drain or remove them, and scan again."
            yield Hold(why, words, WayOut(words))


def sighting_of(count: StillCounts, contract: Contract, sightings: Sightings) -> Sighting | None:
    """Only where a page would offer to retire the version's payloads."""
    if count.role != "payloads" or not count.reason or _is_running(count) or count.reason.kind == "withheld":
        return None
    return sightings.of(count.reason, int(count.version.rpartition("/")[2]), contract.worker_app)


def without_command(way_out: WayOut) -> WayOut:
    return WayOut(f"{way_out.words} {_RESCAN}")


def _rollback(counts: list[StillCounts], running: Sequence[Pool]) -> Pool | None:
    """One that is under way where these versions run."""
    reasons = (count.reason for count in counts if count.reason and count.reason.kind == "running")
    places = {(reason.app, reason.environment, pool) for reason in reasons for pool in reason.pools}
    return next((p for p in running if p.rolls_back and (p.app, p.environment, p.pool) in places), None)


def _with(hold: Hold, sighting: Sighting | None, rollback: Pool | None) -> Hold:
    if rollback:
        # The usual way out would be to finish the very release that is being taken back.
        words = f"first finish the rollback to `{rollback.releases[-1]}`, and then deploy a mended release."
        return Hold(hold.why, words, WayOut(words))
    if sighting is None:
        return hold
    way_out = without_command(hold.way_out)
    return Hold(f"{hold.why} {sighting.words}", way_out.words, way_out)


def _is_running(count: StillCounts) -> bool:
    return count.reason is not None and count.reason.kind in RUNNING
