"""A deploy into one pool, and the workers that its environment has."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from jobcompat.checks.history.environment import Environment
from jobcompat.checks.history.records import App, Job, World
from jobcompat.checks.history.sides import Parties
from jobcompat.checks.report import Role
from jobcompat.contracts.model import Contract

# By pool, what each worker release there has of a job. None is a worker that does not know it.
Pools: TypeAlias = dict[str, list[Contract | None]]


@dataclass(frozen=True)
class Deploy:
    """With no `release`, the pool stops."""

    environment: str
    pool: str
    roles: tuple[Role, ...]
    release: int | None


@dataclass(frozen=True)
class Gate:
    """A deploy, with the versions that count in its environment. `shows`: may an app's pools be named?"""

    deploy: Deploy
    parties: Parties
    shows: Callable[[str], bool]

    def pools(self, app: App, job: Job | None) -> Pools:
        """Those that may serve a job, which a pool that is only heard never does."""
        environment = app.environment(self.deploy.environment)
        pools = workers_by_pool(environment, job, self.parties.world)
        return {pool: pools[pool] for pool in environment.pools["workers"]}

    def replaces_workers_first(self, job: Job) -> bool:
        is_own = job.app is self.parties.world.app
        has_both_roles = len(self.deploy.roles) == 2
        return is_own and has_both_roles and job.settings.rollout == "workers-first"


def workers_by_pool(environment: Environment, job: Job | None, world: World) -> Pools:
    def known(release: int) -> Contract | None:
        version = job and job.at(release)
        if job and not version and job.app is world.app:
            function = world.function_at(release, job.latest.contract)
            return function[0] if function else None
        return version.contract if version and version.contract.is_run_here else None

    return {pool: list(map(known, releases)) for pool, releases in environment.workers().items()}


def serves(pools: Pools, payload: Contract) -> bool:
    """A pool in mid-rollout may end up with any one of its versions, so each must get the job."""
    return any(all(worker and worker.can_get(payload) for worker in workers) for workers in pools.values())
