"""The workers in an environment that do not know a job."""

from collections.abc import Iterator

from jobcompat.checks.change import Party
from jobcompat.checks.guard import are_guarded
from jobcompat.checks.history.environment import Environment
from jobcompat.checks.history.records import Job, World
from jobcompat.checks.rules.queues import waits_for_new_workers
from jobcompat.contracts.model import Contract


def strangers_in(
    environment: Environment, job: Job | None, world: World, sent: Contract
) -> dict[str, list[int]]:
    """By pool, the releases that its workers are recorded or heard to be of."""

    def lacks_it(release: int) -> bool:
        version = job and job.at(release)
        if not version:
            return not world.function_at(release, sent)
        if version.contract.worker_app:
            return True
        # A release that sends what its own workers do not load has that fault already.
        return version.contract.lacks_workers and not version.contract.is_sent

    pools = {pool: list(filter(lacks_it, releases)) for pool, releases in environment.workers().items()}
    return {pool: releases for pool, releases in pools.items() if releases}


def renamed_since(environment: Environment, job: Job | None, sent: Party) -> Iterator[str]:
    """The pools whose workers are newer than these jobs, and know the job by another id."""
    for pool, releases in environment.workers().items():
        versions = filter(None, map(job.at, releases)) if job else ()
        if any(each.age > sent.age and each.contract.id != sent.contract.id for each in versions):
            yield pool


def leave_it_queued(world: World, releases: set[int], new: Contract) -> bool:
    """Whether the workers of these releases never get its jobs. `world` must have all of the app's."""
    return new.only_named_queues and all(waits_for_new_workers(new, _jobs(world, each)) for each in releases)


def have_the_guard(world: World, releases: set[int], job: Contract) -> bool:
    """Whether they put its jobs back. `world` must have all of the app's jobs."""
    return all(are_guarded(job, _jobs(world, each)) for each in releases)


def _jobs(world: World, release: int) -> list[Contract]:
    return [version.contract for job in world.jobs.values() if (version := job.at(release))]
