"""Whether a version's workers or payloads count. Nothing is gone until something says so."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from jobcompat.checks.history.environment import DEFAULT_POOL, Environment
from jobcompat.checks.history.records import Job, Version
from jobcompat.checks.report import Role

_WHO = {"workers": "they run", "payloads": "their producers run"}


class Count(NamedTuple):
    """`pools` are those in which the processes run, or are assumed to. `ends` is when it ends by itself."""

    version: Version
    why: str
    until: str
    pools: tuple[str, ...] = ()
    recorded: bool = False
    ends: datetime | None = None


def for_registration(job: Job, role: Role, now: datetime) -> list[Count]:
    """What counts in any of the job's environments, or may be on its way there."""
    counts: dict[int, Count] = {}
    for name in job.settings.environments:
        for count in counted(job, role, job.app.environment(name), now, ahead=True):
            counts.setdefault(count.version.number, count)
    return [counts[number] for number in sorted(counts)]


def counted(
    job: Job, role: Role, environment: Environment, now: datetime, ahead: bool = False
) -> Iterator[Count]:
    """What counts in one environment as it is, and with `ahead` also what may be on its way."""
    oldest = environment.oldest[role]
    for version in job.versions:
        retirements = [
            r for r in version.retirements if r.role == role and r.environment in (None, environment.name)
        ]
        assumed = version.releases.start < environment.first_record and not retirements
        pools = environment.running(role, version.releases)
        if assumed and environment.assumes[role]:
            oldest = min(oldest, version.releases.start)
        if not pools and any(
            r.serial > environment.last_deployed(role, version.releases) for r in retirements
        ):
            continue
        count = _count(job, version, role, environment, now, pools, assumed, oldest if ahead else None)
        if count and (version.contract.enqueues if role == "payloads" else not version.contract.worker_app):
            yield count


def _count(
    job: Job,
    version: Version,
    role: Role,
    environment: Environment,
    now: datetime,
    pools: list[str],
    assumed: bool,
    oldest: int | None,
) -> Count | None:
    where = environment.name
    # What has drained in one environment may not have in another.
    only = where if job.app.environments or job.settings.environments != (where,) else None
    retire = f"run `{_retire_command(job, version, role, only)}`"
    if pools:
        until = f"record a finished deployment of a release without version {version.number} there"
        until += "." if role == "workers" else ", and let the jobs drain."
        everywhere = (*pools, *[DEFAULT_POOL] * (assumed and environment.assumes[role]))
        return Count(
            version, f"{_WHO[role]} in {where}, pool {', '.join(pools)}", until, everywhere, recorded=True
        )
    gone = "once they are gone" if role == "workers" else "once those jobs have drained"
    if assumed and environment.assumes[role]:
        why = f"nothing says that they are gone from {where}"
        return Count(version, why, f"{gone}, {retire}; or record your deployments.", (DEFAULT_POOL,))
    if oldest is not None and version.releases.start > oldest:
        why = f"it is newer than the oldest that runs in {where}, so it may be on its way"
        return Count(version, why, f"deploy a later release there; or, if it will not run, {retire}.")
    if role == "workers":
        return None

    departures = [environment.producers_left(version.releases)]
    departures += [environment.assumed_producers_left] * assumed
    departures += [environment.passed(version.releases.start)] * (oldest is not None)
    if (left := max(filter(None, departures), default=None)) is None:
        return None
    why = f"their producers may have run in {where} until {_time(left)}"
    if (lifetime := job.settings.lifetime) is None:
        return Count(version, f"{why}, and no `retention` is set", f"set `retention`; or, {gone}, {retire}.")
    if (ends := left + lifetime) <= now:
        return None
    until = f"wait until {_time(ends)}; or, {gone}, {retire}."
    return Count(version, f"{why}, and `retention` is {job.settings.retention}", until, ends=ends)


def _retire_command(job: Job, version: Version, role: Role, environment: str | None) -> str:
    where = ["--environment", environment] if environment else []
    options = ["--app", job.app.name, *where, f"--{role}", str(version.number), "--reason", "WHY"]
    return shlex.join(
        ["jobcompat", "retire", *([*options, "--", job.id] if job.id[0] == "-" else [job.id, *options])]
    )


def _time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S UTC")
