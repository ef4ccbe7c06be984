"""Producers that would start before any worker is there for their jobs."""

from collections.abc import Iterator

from jobcompat.checks.change import Party
from jobcompat.checks.history.deploy import Gate, serves
from jobcompat.checks.history.environment import DEFAULT_POOL
from jobcompat.checks.history.records import App, Job
from jobcompat.checks.report import Severity
from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract

NO_WORKER_READY = Rule(
    "NO_WORKER_READY",
    "error",
    rank=180,
    when="Producers would start while a worker that can get the job does not know it, or while none would "
    "run; the `workerApp` has no such job; or a job is enqueued whose task workers do not load, or "
    "whose id no task has.",
    why="The first jobs would fail as unknown, or wait with nobody to run them.",
    help="Deploy the workers first (`--role worker`), record that as finished, and then deploy the "
    "producers.",
    exceptions="a warning for the pool that is being replaced under `workers-first`, and for a missing task "
    "that the previous release may have lacked too",
)

_RECORD_FIRST = (
    "Nothing says what runs there, so an earlier release may. Record what does with `jobcompat deployment`, "
    "or that nothing does with `--state stopped`; or deploy the workers first, with `--role worker`."
)


def unknown_to_its_app(contract: Contract, serving: Job | None) -> Iterator[Notice]:
    """For a registration with a `workerApp`. `serving` is the job in that app."""
    app = contract.worker_app
    theirs = serving.latest.contract if serving and not serving.is_removed else None
    if theirs is None or theirs.worker_app or theirs.lacks_workers:
        help = f"Register the job in `{app}` first, with what its workers read."
        message = f"The app `{app}` has no workers for this job."
        yield Notice(NO_WORKER_READY, message, identity=app, place=("workerApp",), help=help)


def unready(gate: Gate, job: Job, app: App, serving: Job | None, new: Party) -> Iterator[Notice]:
    """For a deploy of producers. `app` runs the job, as its `serving`."""
    pools, where, is_own = gate.pools(app, serving), gate.deploy.environment, app is job.app
    replaced = gate.deploy.pool if is_own and "workers" in gate.deploy.roles else None
    whose, help = "" if is_own else f" of `{app.name}`", None
    unaware = {pool for pool, workers in pools.items() if None in workers}
    if serving and serving.came_later and app.environment(where).assumes["workers"]:
        unaware.add(DEFAULT_POOL)
        help = _RECORD_FIRST
    # Routing is the workers' own affair: what a producer in another app says of it changes nothing.
    routing = (new.contract if serving is job or not serving else serving.latest.contract).routing
    if unaware and (routing == "shared" or not serving):
        names = sorted(unaware)
        which = f": pool {', '.join(names)}" if gate.shows(app.name) else ""
        message = f"Producers would start while workers{whose} in {where} do not know this job{which}."
        only_warns = names == [replaced] and gate.replaces_workers_first(job)
        severity: Severity = "warning" if only_warns else "error"
        yield Notice(NO_WORKER_READY, message, (where, names), severity=severity, age=new.age, help=help)
        return
    if replaced:
        # A mixed rollout may fail, and leave the pool with the workers that it had.
        staying = [] if gate.replaces_workers_first(job) else pools.get(replaced, [])
        pools[replaced] = [new.contract, *staying]
    if not serves(pools, new.contract):
        message = f"Producers would start while no pool of workers{whose} in {where} is sure to run this job."
        yield Notice(NO_WORKER_READY, message, (where, new.contract.task_version), age=new.age)
