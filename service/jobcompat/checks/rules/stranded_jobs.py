"""Queued jobs that a deploy of workers would leave with none, or with some that do not know them."""

from collections.abc import Iterator

from jobcompat.checks.callers import may_be_rolled_back
from jobcompat.checks.change import Party
from jobcompat.checks.findings import versions_named
from jobcompat.checks.guard import FINISH, PUT_BACK, with_the_guard
from jobcompat.checks.history.deploy import Gate, serves
from jobcompat.checks.history.records import Job
from jobcompat.checks.history.sides import counts_of
from jobcompat.checks.history.strangers import have_the_guard
from jobcompat.checks.rule import Notice, Rule
from jobcompat.checks.rules.added_and_removed_jobs import JOB_REMOVED, removed_for

GENERATION_STILL_NEEDED = Rule(
    "GENERATION_STILL_NEEDED",
    "error",
    rank=190,
    when="The last workers that can get the jobs of a live version would go.",
    why="Those jobs would wait for ever: pinned workers get only the jobs of their own `taskVersion`.",
    help="Keep these workers until those jobs are over, and deploy the new ones to another pool.",
)

_WAIT = "Wait until those jobs have drained, or take a release that has the task."


def stranded(
    gate: Gate, job: Job, payloads: list[Party], deployed: Party | None, serving: Job | None
) -> Iterator[Notice]:
    """`deployed` is what the release has of the job, and `serving` the job in its `workerApp`."""
    deploy, world = gate.deploy, gate.parties.world
    new = deployed.contract if deployed else None
    is_unaware = deploy.release is not None and new is None
    if is_unaware:
        payloads = [party for party in payloads if not may_be_rolled_back(party.contract)]
    pools = gate.pools(world.app, job)
    if new and new.worker_app:
        # Those workers take over the app's own jobs, and not those that others send here.
        yield from stranded(gate, job, [party for party in payloads if party.foreign], None, None)
        heirs = gate.pools(world.other_apps[new.worker_app], serving)
        pools |= {f"{new.worker_app}/{pool}": workers for pool, workers in heirs.items()}
        payloads, new = [party for party in payloads if not party.foreign], None
    pools[deploy.pool] = [new]

    unknown = payloads if is_unaware else [party for party in payloads if _is_renamed(party, deployed)]
    if lost := [party for party in unknown if party.contract.routing == "shared"]:
        yield from _unknown_to_them(gate, job, lost)

    leaving = [c.version.contract for c in gate.parties.count(job, "workers") if deploy.pool in c.pools]
    generations: dict[str | int, list[Party]] = {}
    for party in payloads:
        had_workers = any(worker.can_get(party.contract) for worker in leaving)
        if had_workers and party not in lost and not serves(pools, party.contract):
            generations.setdefault(party.contract.task_version, []).append(party)
    for generation, parties in generations.items():
        message = (
            f"Pool {deploy.pool} has the last workers in {deploy.environment} that can get the jobs of "
            f"{versions_named([party.label for party in parties])}."
        )
        age = max(party.age for party in parties)
        yield Notice(GENERATION_STILL_NEEDED, message, generation, age=age, counts=counts_of(parties))


def _unknown_to_them(gate: Gate, job: Job, lost: list[Party]) -> Iterator[Notice]:
    release, versions = gate.deploy.release or 0, versions_named([party.label for party in lost])
    message = f"These workers do not know the task, and the jobs of {versions} may be queued."
    later = {version.age for version in job.versions if version.releases.start > release}
    if any(party.foreign or party.age not in later for party in lost):
        yield from removed_for(lost, message, _WAIT)
    elif have_the_guard(gate.parties.world, {release}, lost[-1].contract):
        yield Notice(JOB_REMOVED, f"{message} {PUT_BACK}", severity="warning", help=FINISH)
    else:
        yield from removed_for(lost, message, with_the_guard(_WAIT, lost[-1].contract))


def _is_renamed(sent: Party, workers: Party | None) -> bool:
    """Who acknowledged a new id gave up the jobs with the old one, and not those with the new."""
    if workers is None or sent.foreign or may_be_rolled_back(sent.contract):
        return False
    return sent.age > workers.age and sent.contract.id != workers.contract.id
