"""Jobs that a deploy leaves just as they run. The gate's report on one holds until its past changes."""

from collections.abc import Hashable
from datetime import datetime

from jobcompat.checks.change import Change
from jobcompat.checks.history.deploy import Deploy
from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.live_versions import counted
from jobcompat.checks.history.records import Job, World
from jobcompat.contracts.model import ANY_FUNCTION
from jobcompat.values import digest


class Settlement:
    def __init__(self, world: World, deploy: Deploy, now: datetime) -> None:
        """No job needs its versions yet, but for the contract of the app's other functions."""
        self._world, self._environment = world, world.app.environment(deploy.environment)
        pools = self._environment.pools
        self._pools = tuple(frozenset(pools[role]) for role in ROLES)
        self._is_calm = all(self._pools) and not (self._environment.heard_running or self._environment.parked)
        running = (release for role in ROLES for releases in pools[role].values() for release in releases)
        self._oldest = min([deploy.release or 0, *running])
        deployed = world.index_at(deploy.release)
        self._classes = deployed and digest(deployed.contract.classes)
        index = world.jobs.get(ANY_FUNCTION)
        counts = counted(index, "workers", self._environment, now) if index else ()
        self._functions = {ANY_FUNCTION, *(id for count in counts for id in count.version.contract.functions)}

    def stamp(self, job: Job, since: int) -> Hashable | None:
        """All that its report rests on, besides the job itself and the time. None where it is not settled.

        Its latest version came with the release `since`, is still the app's, and names no `workerApp`.
        """
        if not self._is_calm or self._oldest < since:
            return None
        if job.id in self._functions or job.id in self._world.sending:
            return None
        return (
            job.settings,
            job.first_release,
            self._pools,
            self._classes,
            self._environment.stamp_before(since),
        )


def first_expiry(change: Change | None) -> datetime | None:
    """When `retention` next ends one of the versions that count."""
    reasons = (party.counts.reason for party in change.writers if party.counts) if change else ()
    return min((reason.ends for reason in reasons if reason and reason.ends), default=None)
