"""A release that leaves a job just as it runs. Versions that have not started have no say about it."""

from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.records import Job, Version
from jobcompat.contracts.model import Contract


def running_as(job: Job, contract: Contract) -> Version | None:
    """The version that is recorded as running with this very contract."""
    versions = filter(None, map(job.at, _running(job)))
    return next((version for version in versions if version.contract.digest == contract.digest), None)


def runs_without(job: Job) -> bool:
    """Whether a release that lacks the job is recorded as running."""
    return any(job.at(release) is None for release in _running(job))


def _running(job: Job) -> set[int]:
    environments = map(job.app.environment, job.settings.environments)
    pools = (releases for each in environments for role in ROLES for releases in each.pools[role].values())
    return {release for releases in pools for release in releases}
