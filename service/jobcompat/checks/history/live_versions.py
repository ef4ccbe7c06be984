"""Whether a version's workers or payloads count. Nothing is gone until something says so."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from jobcompat.checks.history.environment import DEFAULT_POOL, Environment
from jobcompat.checks.history.hearings import Parked, Stray
from jobcompat.checks.history.records import Job, Retirement, Version
from jobcompat.checks.report import Reason, Role


class Count(NamedTuple):
    """`pools` are those in which the processes run, or are assumed to."""

    version: Version
    reason: Reason
    pools: tuple[str, ...] = ()


def for_registration(job: Job, role: Role, now: datetime, ahead: bool = True) -> list[Count]:
    """What counts in any of the job's environments, and with `ahead` what may be on its way there."""
    counts: dict[int, Count] = {}
    for name in job.settings.environments:
        for count in counted(job, role, job.app.environment(name), now, ahead):
            number = count.version.number
            counts[number] = max(counts.get(number, count), count, key=_staying_power)
    return [counts[number] for number in sorted(counts)]


def _staying_power(count: Count) -> tuple[bool, float]:
    """Of several environments, the one to name is that in which the version stays longest."""
    ends = count.reason.ends
    return count.reason.kind in ("running", "heard"), ends.timestamp() if ends else inf


def counted(
    job: Job, role: Role, environment: Environment, now: datetime, ahead: bool = False
) -> Iterator[Count]:
    """What counts in one environment as it is, and with `ahead` also what may be on its way."""
    for count in _live(job, role, environment, now, ahead):
        # Asked last, since that decodes the contract.
        version = count.version
        if job.is_enqueued_by(version) if role == "payloads" else not version.contract.worker_app:
            yield count


def may_have_workers(job: Job, environments: Iterable[str], now: datetime) -> set[int]:
    """The numbers of all versions that may count as workers there. No contract is decoded for this."""
    counts = (_live(job, "workers", job.app.environment(name), now, ahead=True) for name in environments)
    return {count.version.number for each in counts for count in each}


def _live(job: Job, role: Role, environment: Environment, now: datetime, ahead: bool) -> Iterator[Count]:
    oldest = environment.oldest[role]
    # What has drained in one environment may not have in another.
    is_only_one = not job.app.environments and job.settings.environments == (environment.name,)
    retire_in = None if is_only_one else environment.name
    here = Reason("assumed", app=job.app.name, job=job.id, environment=environment.name, retire_in=retire_in)
    for version in job.versions:
        retirements = [
            r for r in version.retirements if r.role == role and r.environment in (None, environment.name)
        ]
        predates = version.releases.start < environment.first_record and not retirements
        assumed = (DEFAULT_POOL,) if predates and environment.assumes[role] else ()
        if assumed:
            oldest = min(oldest, version.releases.start)

        strays = _strays(version, role, environment)
        heard = [stray for stray in strays if stray.state == "running"]
        if pools := _running(version, role, environment):
            yield Count(version, replace(here, kind="running", pools=pools), pools + _pools(heard) + assumed)
        elif heard:
            yield Count(version, _told(replace(here, kind="heard"), heard), _pools(heard) + assumed)
        elif any(_stands(retirement, version, environment, strays) for retirement in retirements):
            continue
        elif assumed:
            yield Count(version, here, assumed)
        elif ahead and version.releases.start > oldest:
            yield Count(version, replace(here, kind="on-its-way"))
        elif silent := [stray for stray in strays if stray.state == "silent"]:
            yield Count(version, _told(replace(here, kind="silent"), silent), _pools(silent))
        elif role == "payloads" and (left := _producers_left(version, environment, predates, ahead)):
            ends = None if job.settings.lifetime is None else left + job.settings.lifetime
            if ends is None or now < ends:
                queued = replace(here, kind="queued", retention=job.settings.retention, left=left, ends=ends)
                was_heard = any(stray.hearing.at == left for stray in strays)
                yield Count(version, replace(queued, heard=left) if was_heard else queued)
            elif parked := [each for each in parked_of(job, version, environment) if each.since < ends]:
                # Another app's pools are not for this one to see.
                own = tuple(sorted({each.pool for each in parked if each.app == job.app.name}))
                last_heard = max(each.last_heard for each in parked)
                yield Count(version, replace(here, kind="parked", pools=own, heard=last_heard))


def heard_in(version: Version, role: Role, environment: Environment) -> tuple[str, ...]:
    """The pools in which it is heard to run, and not recorded to."""
    return _pools([stray for stray in _strays(version, role, environment) if stray.state == "running"])


def parked_of(job: Job, version: Version, environment: Environment) -> list[Parked]:
    """The parked jobs that may be this version's."""
    return [
        parked
        for parked in environment.parked
        if version.registered_at <= parked.last_heard
        and parked.job in (None, version.contract.id)
        and parked.app == (version.contract.worker_app or job.app.name)
    ]


def _strays(version: Version, role: Role, environment: Environment) -> list[Stray]:
    strays = environment.strays(version.releases)
    return [each for each in strays if role == "workers" or each.produces or version.contract.workers_enqueue]


def _pools(strays: list[Stray]) -> tuple[str, ...]:
    return tuple(sorted({stray.hearing.pool for stray in strays}))


def _told(reason: Reason, strays: list[Stray]) -> Reason:
    return replace(reason, pools=_pools(strays), heard=max(stray.hearing.at for stray in strays))


def _stands(retirement: Retirement, version: Version, environment: Environment, strays: list[Stray]) -> bool:
    """A version that is deployed or heard after its retirement counts again."""
    is_later = retirement.serial > environment.last_deployed(retirement.role, version.releases)
    return is_later and all(stray.hearing.at <= retirement.at for stray in strays)


def _running(version: Version, role: Role, environment: Environment) -> tuple[str, ...]:
    """The pools that have the version in this role. Workers that enqueue the job are its producers too."""
    pools = environment.running(role, version.releases)
    if role == "payloads" and not pools and (workers := environment.running("workers", version.releases)):
        return tuple(workers) if version.contract.workers_enqueue else ()
    return tuple(pools)


def _producers_left(
    version: Version, environment: Environment, predates: bool, ahead: bool
) -> datetime | None:
    """The last moment at which they may have run. `predates`: the version is older than the first record."""
    left, workers_left = (environment.left(role, version.releases) for role in ("payloads", "workers"))
    moments = [left, *(stray.left for stray in _strays(version, "payloads", environment))]
    if workers_left and workers_left != left and version.contract.workers_enqueue:
        moments.append(workers_left)
    if predates:
        moments.append(environment.assumed_producers_left)
    if ahead:
        moments.append(environment.passed(version.releases.start))
    return max(filter(None, moments), default=None)
