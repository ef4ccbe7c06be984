"""Whether the scans of an environment's brokers show that a version has drained."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Final, NamedTuple

from jobcompat.checks.callers import sent_signature
from jobcompat.checks.history.live_versions import Count, counted, parked_of
from jobcompat.checks.history.reasons import why
from jobcompat.checks.history.records import Job
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.signature import Signature
from jobcompat.frameworks import FRAMEWORKS
from jobcompat.messages import Counts, Decision, Scan, ScanEntry
from jobcompat.values import is_stand_in

_FRESH: Final = timedelta(hours=1)


def payloads_counted(job: Job, environment: str, now: datetime) -> list[Count]:
    return list(counted(job, "payloads", job.app.environment(environment), now, ahead=True))


@dataclass(frozen=True)
class OtherScan:
    """The latest of another broker. At the app's `serial`, it had nothing against retiring the `drained`."""

    entry: ScanEntry
    serial: int | None
    drained: Collection[int] | None

    @cached_property
    def cleared(self) -> frozenset[int]:
        return frozenset(self.drained or ())


class Outcome(NamedTuple):
    age: int
    decision: Decision
    is_drained_here: bool


@dataclass(frozen=True)
class Drains:
    scan: Scan
    others: Sequence[OtherScan]
    serial: int
    now: datetime

    def of(self, job: Job) -> Iterator[Outcome]:
        """For each version that counts, and is not the latest."""
        counts = payloads_counted(job, self.scan.environment, self.now)
        for count in counts:
            if (version := count.version) is not job.latest:
                here = next(self._objections_here(job, count, counts), None)
                kept = here or next(self._objections_elsewhere(job, count), None)
                yield Outcome(version.age, Decision(job.id, version.number, kept), is_drained_here=not here)

    def _objections_here(self, job: Job, count: Count, counts: list[Count]) -> Iterator[str]:
        scan, found, version, where = self.scan, self.scan.counts, count.version, self.scan.environment
        if foreign := _why_foreign(version.contract, found.framework):
            yield foreign
        if found.gaps or found.nameless or not found.queues:
            yield "the scan is incomplete"
        # Producers may have come and gone, or a version have come that was not counted.
        if self.serial != scan.serial:
            yield "the app changed in the registry during the scan: scan again"
        yield from _sightings(found, job, count)
        if count.reason.kind in ("running", "heard"):
            yield why("payloads", count.reason)
        if parked_of(job, version, job.app.environment(where)):
            yield f"workers in {where} report parked jobs, which may be its own"
        oldest = job.app.environment(where).oldest["payloads"]
        # With no record of any producer, `pools` marks those that are assumed to run.
        may_be_ahead = oldest or not count.pools
        if may_be_ahead and version.releases.start > oldest:
            yield f"it is newer than the oldest that runs in {where}, so it may be on its way"
        unrecorded = (c for c in counts if c.reason.kind in ("assumed", "heard", "silent"))
        if any(c.version.number <= version.number for c in unrecorded) and not scan.producers_gone:
            yield f"old producers may still run in {where}: record a deployment, or give --producers-gone"
        # A scan of Celery's queues is incomplete without the schedules. No other reads them.
        if found.framework != "celery" and any(each.contract.schedule_store for each in job.versions):
            title = FRAMEWORKS[found.framework].title
            yield f"it has a `scheduleStore`, which a scan for {title} does not read"

    def _objections_elsewhere(self, job: Job, count: Count) -> Iterator[str]:
        """A job may ride in another's message, so any broker of its framework could hold it."""
        contract, covering = count.version.contract, [self.scan.counts]
        for other in self.others:
            found, broker = other.entry.counts, other.entry.broker
            is_foreign = _why_foreign(contract, found.framework) is not None
            if is_foreign and job.id not in found.jobs:
                continue
            way = f"scan that with --retire too, or give `--forget {broker}` if it is out of use"
            if sighting := next(_sightings(found, job, count), None):
                yield f"in the broker `{broker}`, {sighting}: {way}"
            if is_foreign:
                continue
            if other.serial != self.serial or self.now - other.entry.created_at > _FRESH:
                yield f"the last scan of the broker `{broker}` is out of date: {way}"
            if count.version.age not in other.cleared:
                yield f"the last scan of the broker `{broker}` does not show that it has drained: {way}"
            covering.append(found)
        yield from self._uncovered(contract, covering)

    def _uncovered(self, contract: Contract, scans: list[Counts]) -> Iterator[str]:
        frameworks = {found.framework for found in scans}
        if len(senders := _frameworks_of(contract)) > 1 and (unread := senders - frameworks):
            yield f"it is also sent through {FRAMEWORKS[min(unread)].title}, whose queues were not scanned"
        covered = {queue for found in scans for queue in found.queues}
        is_own = FRAMEWORKS[self.scan.counts.framework].queue_can_be_id and contract.id in covered
        if (queue := contract.queue or (contract.id if is_own else self.scan.default_queue)) is None:
            yield "its contract has no `queue`: give --default-queue"
        for name in queue, *(other for other in contract.other_queues if not is_stand_in(other)):
            if name not in covered:
                way = "name it with --queue" + ("" if contract.queue else ", or give --default-queue")
                yield f"the scan did not cover its queue `{name}`: if it is in this broker, {way}"


def _sightings(found: Counts, job: Job, count: Count) -> Iterator[str]:
    if tally := found.jobs.get(job.id):
        if (waiting := tally.versions.get(str(count.version.number))) and waiting.count:
            yield "its jobs are still queued"
        if tally.unknown.count:
            yield "some queued jobs fit no version or cannot be read, and may be its own"
    for queue in found.unopened:
        yield f"the queue `{queue}` has messages, which may be its own or carry them"


def _why_foreign(contract: Contract, scanned: str) -> str | None:
    """Why a framework's queues cannot have this version's jobs."""
    framework, senders = FRAMEWORKS[scanned], _frameworks_of(contract)
    if senders and scanned not in senders:
        own = FRAMEWORKS[min(senders)]
        return f"it is sent through {own.title}, and this is a scan for {framework.title}"
    signature = sent_signature(contract)
    if signature and not framework.carries_calls and not _takes_only_data(signature):
        return f"it is a function's call, which {framework.title} does not carry"
    return None


def _takes_only_data(signature: Signature) -> bool:
    return len(signature.parameters) == len(signature.positional) == 1


def _frameworks_of(contract: Contract) -> set[str]:
    """Those whose scans would see its jobs, where its contract tells."""
    if not (signature := sent_signature(contract)):
        return set()
    if signature.binding == "ruby":
        return {"sidekiq"}  # Active Job has no queues of its own.
    names = {encoding.partition(":")[0] for encoding in signature.serializers or signature.accepts}
    return names & FRAMEWORKS.keys()
