"""Producers that would start before any worker is there for their jobs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from jobcompat.checks.change import Party
from jobcompat.checks.findings import deploy_first
from jobcompat.checks.guard import FINISH, PUT_BACK, with_the_guard
from jobcompat.checks.history.deploy import Gate, serves
from jobcompat.checks.history.environment import DEFAULT_POOL
from jobcompat.checks.history.records import App, Job
from jobcompat.checks.history.strangers import have_the_guard, leave_it_queued, renamed_since, strangers_in
from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract

NO_WORKER_READY = Rule(
    "NO_WORKER_READY",
    "error",
    rank=180,
    when="A release enqueues a task that a worker which can get its jobs does not know, or while none "
    "would run; the `workerApp` has no such task; or a job is enqueued whose task workers do not load, or "
    "whose id no task has.",
    why="The first jobs would fail as unknown, or wait with nobody to run them.",
    help="Deploy the workers first (`--role worker`), record that as finished, and then deploy the "
    "producers.",
    exceptions="a warning where the order of the rollout, a schedule, a new queue, the guard or a framework "
    "that keeps such jobs makes that harmless, "
    "and for a missing task that the previous release may have lacked too",
    plan_avoids=True,
)

_RECORD_FIRST = (
    "Nothing says what runs there, so an earlier release may. Record what does with `jobcompat deployment`, "
    "or that nothing does with `--state stopped`; or deploy the workers first, with `--role worker`."
)
_OR_THE_ORDER = (
    "If every deploy replaces or stops all workers before new code runs, set `rollout` to `workers-first`: "
    "in [tool.jobcompat] for offline checks, and with `jobcompat config` for a registry."
)
_TWO_RELEASES = "Ship it in two releases: first with `reads` and no `input`, and then with its `input`."
_TASK_FIRST = "Ship the task in one release, and its calls in the next."
_UNRESOLVED = (
    "An unresolved sender may name this task. `jobcompat extract` lists it, with the setting that says what "
    "it sends."
)
_KEEP_THE_ORDER = "Have all its workers running before anything enqueues it."
# The same offline, in a registration and at the gate.
_NEW_JOB: Final = ()


def too_early(
    new: Contract, is_harmless: bool, is_guarded: bool, age: int = 0, after: str | None = None
) -> Iterator[Notice]:
    """For a release whose job some workers do not know. `after` is an earlier release that has it."""
    if not is_exposed(new):
        return
    message = "This release enqueues a task that old workers do not know."
    if is_guarded:
        yield _put_back(Notice(NO_WORKER_READY, message, _NEW_JOB, ("name",), age=age))
        return
    if is_harmless or _is_excused(new):
        yield Notice(NO_WORKER_READY, message, _NEW_JOB, ("name",), "warning", age=age, help=_KEEP_THE_ORDER)
        return
    way = _UNRESOLVED if new.callers == "unresolved" else _TASK_FIRST if new.is_from_source else _TWO_RELEASES
    help = deploy_first(after) if after else f"{way} {_OR_THE_ORDER}"
    yield Notice(NO_WORKER_READY, message, _NEW_JOB, ("name",), age=age, help=with_the_guard(help, new))


def _put_back(notice: Notice) -> Notice:
    return replace(notice, message=f"{notice.message} {PUT_BACK}", severity="warning", help=FINISH)


def is_exposed(new: Contract) -> bool:
    """Whether its jobs would go to any worker of the app. Other rules are for a job that has none."""
    return new.is_sent and new.routing == "shared" and new.is_run_here


def _is_excused(new: Contract) -> bool:
    """A schedule that loses a run sends the next. Of an input that is only assumed, no job was seen."""
    if new.waits_for_workers:
        return True
    if new.callers:
        return new.callers == "schedule"
    return bool((sent := new.input) and sent.assumed and not sent.lists_calls)


def unknown_to_its_app(contract: Contract, serving: Job | None) -> Iterator[Notice]:
    """For a registration with a `workerApp`. `serving` is the job in that app."""
    app = contract.worker_app
    theirs = serving.latest.contract if serving and not serving.is_removed else None
    if theirs is None or not theirs.is_run_here:
        help = f"Register the task in `{app}` first, with what its workers read."
        message = f"The app `{app}` has no workers for this task."
        yield Notice(NO_WORKER_READY, message, identity=app, place=("workerApp",), help=help)


def sent_by_workers(gate: Gate, job: Job, new: Party) -> Iterator[Notice]:
    """For a deploy of workers alone, which enqueue the job as soon as they start."""
    is_alone = gate.deploy.roles == ("workers",) and job.settings.rollout == "mixed"
    if is_alone and new.contract.workers_enqueue and is_exposed(new.contract):
        message = "These workers enqueue the task, and others that still run do not know it."
        for notice in unready(gate, job, job.app, job, new):
            if notice.accepted_as:
                yield notice if notice.severity else replace(notice, message=message, help=_TASK_FIRST)


def unready(gate: Gate, job: Job, app: App, serving: Job | None, new: Party) -> Iterator[Notice]:
    """For a deploy of producers. `app` runs the job, as its `serving`."""
    pools, where, is_own = gate.pools(app, serving), gate.deploy.environment, app is job.app
    replaced = gate.deploy.pool if is_own and "workers" in gate.deploy.roles else None
    whose, help = "" if is_own else f" of `{app.name}`", None
    strangers = strangers_in(app.environment(where), serving, gate.parties.world, new.contract)
    unaware = {*strangers, *renamed_since(app.environment(where), serving if is_own else None, new)}
    was_a_function = gate.parties.world.function_at(job.first_release, new.contract)
    if serving and serving.came_later and not was_a_function and app.environment(where).assumes["workers"]:
        unaware.add(DEFAULT_POOL)
        help = _RECORD_FIRST
    # Routing is the workers' own affair: what a producer in another app says of it changes nothing.
    routing = (new.contract if serving is job or not serving else serving.latest.contract).routing
    if unaware and (routing == "shared" or not serving):
        names = sorted(unaware)
        which = f": pool {', '.join(names)}" if gate.shows(app.name) else ""
        message = f"Producers would start while workers{whose} in {where} do not know this task{which}."
        only_warns = names == [replaced] and gate.replaces_workers_first(job)
        notice = Notice(NO_WORKER_READY, message, (where, names), age=new.age, help=help)
        if is_own:
            releases = {release for releases in strangers.values() for release in releases}
            is_queued = not help and leave_it_queued(gate.parties.world, releases, new.contract)
            only_warns = only_warns or is_queued or _is_excused(new.contract)
            notice = replace(notice, age=job.age_before_it_came(new.age), accepted_as=(_NEW_JOB,))
            if not help and unaware == set(strangers) and _came_later(job, new, releases):
                if not have_the_guard(gate.parties.world, releases, new.contract):
                    notice = replace(notice, help=with_the_guard(NO_WORKER_READY.help, new.contract))
                elif replaced or serves(pools, new.contract):
                    notice = _put_back(notice)
        yield replace(notice, severity="warning") if only_warns else notice
        return
    if replaced:
        # A mixed rollout may fail, and leave the pool with the workers that it had.
        staying = [] if gate.replaces_workers_first(job) else pools.get(replaced, [])
        pools[replaced] = [new.contract, *(filter(None, staying) if routing == "shared" else staying)]
    if not serves(pools, new.contract):
        message = f"Producers would start while no pool of workers{whose} in {where} is sure to run the task."
        yield Notice(NO_WORKER_READY, message, (where, new.contract.task_version), age=new.age)


def _came_later(job: Job, new: Party, releases: set[int]) -> bool:
    """Jobs do not wait for workers that have been replaced by ones without them."""
    version = next(each for each in job.versions if each.age == new.age)
    return all(release < version.releases.start for release in releases)
