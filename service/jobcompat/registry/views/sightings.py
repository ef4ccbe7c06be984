"""What the last scans saw of a version's queued jobs. No page offers to retire those."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jobcompat.checks.history.live_versions import counted
from jobcompat.checks.history.reasons import moment
from jobcompat.checks.history.records import Job, Version
from jobcompat.checks.report import Reason
from jobcompat.messages import ScanEntry


class Sighting(NamedTuple):
    """Of two, the greater says more."""

    is_sure: bool
    jobs: int
    words: str


class Sightings:
    def __init__(self, scans: Iterable[tuple[str, ScanEntry]]) -> None:
        self._scans: dict[str | None, list[ScanEntry]] = {}
        for app, scan in scans:
            self._scans.setdefault(app, []).append(scan)

    def of(self, reason: Reason, number: int, worker_app: str | None) -> Sighting | None:
        """What speaks against retiring a version's payloads, in every environment that this covers."""
        found = []
        for scan in self._in(reason.app, reason.retire_in):
            tally = scan.counts.jobs.get(reason.job)
            unknown = scan.counts.nameless + (tally.unknown.count if tally else 0)
            found.append(_sure(scan, reason.job, number))
            found.append(_possible(scan, unknown + scan.counts.unopened_total, "that it could not place"))
        # The workers' app scans the same queues, and knows only its own versions.
        for scan in self._in(worker_app, reason.retire_in):
            tally = scan.counts.jobs.get(reason.job)
            jobs = scan.counts.unopened_total + (sum(tally.places.values()) if tally else 0)
            found.append(_possible(scan, jobs, f"for the workers of {worker_app}"))
        return max((each for each in found if each.jobs), default=None)

    def leftovers(self, job: Job, where: str) -> Iterator[tuple[Version, Sighting]]:
        """The versions whose jobs a scan found after they had been retired, or were past `retention`."""
        for scan in self._in(job.app.name, where):
            if not (tally := scan.counts.jobs.get(job.id)):
                continue
            then, seen = scan.created_at, {v.number: _sure(scan, job.id, v.number) for v in job.versions}
            live = [
                count.version for count in counted(job, "payloads", job.app.environment(where), then, True)
            ]
            live += [
                v for v in job.versions if any(r.role == "payloads" and r.at > then for r in v.retirements)
            ]
            # A job fits every version that could have sent it, so only a surplus shows an old one.
            expected = {v.contract.input and v.contract.input.digest: seen[v.number].jobs for v in live}
            if sum(tally.places.values()) - tally.unknown.count > sum(expected.values()):
                gone = seen.keys() - {version.number for version in live}
                yield from (
                    (v, seen[v.number]) for v in job.versions if v.number in gone and seen[v.number].jobs
                )

    def _in(self, app: str | None, where: str | None) -> list[ScanEntry]:
        return [scan for scan in self._scans.get(app, ()) if where in (None, scan.environment)]


def _sure(scan: ScanEntry, id: str, number: int) -> Sighting:
    tally = scan.counts.jobs.get(id)
    waiting = tally.versions.get(str(number)) if tally else None
    jobs = waiting.count if waiting else 0
    return Sighting(True, jobs, f"{_found(scan, jobs)} that version {number} could have sent.")


def _possible(scan: ScanEntry, jobs: int, which: str) -> Sighting:
    return Sighting(False, jobs, f"{_found(scan, jobs)} {which}, which may be theirs.")


def _found(scan: ScanEntry, jobs: int) -> str:
    noun = "queued job" if jobs == 1 else "queued jobs"
    return f"The last scan of {scan.environment}, at {moment(scan.created_at)}, found {jobs:,} {noun}"
