"""Can I deploy? One environment as it is, against a release that would start in one of its pools."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from jobcompat.checks.change import Change, Notice, Party
from jobcompat.checks.findings import versions_named
from jobcompat.checks.history.environment import DEFAULT_POOL, Environment
from jobcompat.checks.history.live_versions import Count, counted
from jobcompat.checks.history.records import App, Job, World
from jobcompat.checks.history.sides import Parties, own_workers, reasons
from jobcompat.checks.identity import REMOVED
from jobcompat.checks.report import Role
from jobcompat.contracts.model import Contract

# By pool, what each worker release there has of a job. None is a worker that does not know it.
Pools = dict[str, list[Contract | None]]

_RECORD_FIRST = (
    "Nothing says what runs there, so an earlier release may. Record what does with `jobcompat deployment`, "
    "or that nothing does with `--state stopped`; or deploy the workers first, with `--role worker`."
)


@dataclass(frozen=True)
class Deploy:
    """With no `release`, the pool stops."""

    environment: str
    pool: str
    roles: tuple[Role, ...]
    release: int | None


class Gate:
    """`shows` says of an app whether its pools may be named."""

    def __init__(self, world: World, deploy: Deploy, now: datetime, shows: Callable[[str], bool]) -> None:
        self.world, self.deploy, self.shows = world, deploy, shows
        self.parties = Parties(
            world, lambda job, role: counted(job, role, job.app.environment(deploy.environment), now)
        )

    def changes(self) -> list[Change]:
        """One for each job that this deploy can affect."""
        return [change for job in self.world.jobs.values() if (change := self._change(job))]

    def _change(self, job: Job) -> Change | None:
        version = job.at(self.deploy.release)
        worker_app = version.contract.worker_app if version else None
        serving = self.world.serving.get((worker_app, job.id)) if worker_app else job
        new = version and Party(
            "next", version.contract, version.age, new=True, own_workers=own_workers(version, serving)
        )
        writers, readers = [], []
        notices: list[Notice] = []
        if "workers" in self.deploy.roles:
            payloads = self.parties.payloads(job, job.id)
            local = [party for party in payloads if party.contract.worker_app in (None, self.world.app.name)]
            notices += self._strandings(job, local, new.contract if new else None, serving)
            if new and not worker_app:
                writers += [party for party in payloads if party.age != new.age]
                readers.append(new)
        if "payloads" in self.deploy.roles and new and new.contract.enqueues:
            app = self.world.other_apps[worker_app] if worker_app else self.world.app
            notices += self._unready(job, app, serving, new)
            workers = self.parties.workers(job, self._is_lenient) if worker_app else []
            workers += self.parties.workers(serving, self._is_lenient)
            readers = [party for party in workers if party.age != new.age] + readers
            writers.append(new)
        if not notices and all(party.new for party in writers + readers):
            return None
        waivers = self.parties.waivers(job, job.id, worker_app)
        id = version.contract.id if version else job.id
        return Change(
            id, None, None, tuple(writers), tuple(readers), self.parties.history(job), tuple(notices), waivers
        )

    def _replaces_workers_first(self, job: Job) -> bool:
        return (
            job.app is self.world.app
            and job.settings.rollout == "workers-first"
            and len(self.deploy.roles) == 2
        )

    def _is_lenient(self, job: Job, count: Count) -> bool:
        return self._replaces_workers_first(job) and set(count.pools) == {self.deploy.pool}

    def _pools(self, app: App, job: Job | None) -> Pools:
        return workers_by_pool(app.environment(self.deploy.environment), job)

    def _unready(self, job: Job, app: App, serving: Job | None, new: Party) -> Iterator[Notice]:
        pools, where = self._pools(app, serving), self.deploy.environment
        replaced = self.deploy.pool if app is self.world.app and "workers" in self.deploy.roles else None
        whose, help = "" if app is self.world.app else f" of `{app.name}`", None
        unaware = {pool for pool, workers in pools.items() if None in workers}
        if serving and serving.came_later and app.environment(where).assumes["workers"]:
            unaware.add(DEFAULT_POOL)
            help = _RECORD_FIRST
        # Routing is the workers' own affair: what a producer in another app says of it changes nothing.
        routing = (new.contract if serving is job or not serving else serving.latest.contract).routing
        if unaware and (routing == "shared" or not serving):
            names = sorted(unaware)
            which = f": pool {', '.join(names)}" if self.shows(app.name) else ""
            message = f"Producers would start while workers{whose} in {where} do not know this job{which}."
            excused = names == [replaced] and self._replaces_workers_first(job)
            yield Notice(
                "NO_WORKER_READY",
                message,
                (where, names),
                severity="warning" if excused else None,
                age=new.age,
                help=help,
            )
            return
        if replaced:
            # A mixed rollout may fail, and leave the pool with the workers that it had.
            pools[replaced] = [
                new.contract,
                *(() if self._replaces_workers_first(job) else pools.get(replaced, ())),
            ]
        if not _serves(pools, new.contract):
            message = (
                f"Producers would start while no pool of workers{whose} in {where} is sure to run this job."
            )
            yield Notice("NO_WORKER_READY", message, (where, new.contract.task_version), age=new.age)

    def _strandings(
        self, job: Job, payloads: list[Party], new: Contract | None, serving: Job | None
    ) -> Iterator[Notice]:
        """The payloads that would have no workers left, or reach workers that do not know the job."""
        unaware, heirs = self.deploy.release is not None and new is None, {}
        if new and new.worker_app:
            # Those workers take over the app's own jobs, and not those that others send here.
            foreign = [party for party in payloads if party.foreign]
            yield from self._strandings(job, foreign, None, None)
            pools = self._pools(self.world.other_apps[new.worker_app], serving)
            heirs = {f"{new.worker_app}/{pool}": workers for pool, workers in pools.items()}
            payloads, new = [party for party in payloads if not party.foreign], None
        if lost := [party for party in payloads if unaware and party.contract.routing == "shared"]:
            message = (
                "These workers do not know the job, and the jobs of "
                f"{versions_named([p.label for p in lost])} may be queued."
            )
            yield replace(
                REMOVED, message=message, age=max(party.age for party in lost), counts=reasons(lost)
            )
        others = {
            pool: workers
            for pool, workers in self._pools(self.world.app, job).items()
            if pool != self.deploy.pool
        }
        leaving = [
            c.version.contract for c in self.parties.count(job, "workers") if self.deploy.pool in c.pools
        ]
        generations: dict[str | int, list[Party]] = {}
        for party in payloads:
            had_workers = any(worker.can_get(party.contract) for worker in leaving)
            if (
                had_workers
                and party not in lost
                and not _serves(others | heirs | {self.deploy.pool: [new]}, party.contract)
            ):
                generations.setdefault(party.contract.task_version, []).append(party)
        for generation, parties in generations.items():
            message = (
                f"Pool {self.deploy.pool} has the last workers in {self.deploy.environment} that "
                "can get the jobs of "
                f"{versions_named([party.label for party in parties])}."
            )
            age = max(party.age for party in parties)
            yield Notice("GENERATION_STILL_NEEDED", message, generation, age=age, counts=reasons(parties))


def workers_by_pool(environment: Environment, job: Job | None) -> Pools:
    def known(release: int) -> Contract | None:
        version = job and job.at(release)
        return version.contract if version and not version.contract.worker_app else None

    return {pool: list(map(known, releases)) for pool, releases in environment.pools["workers"].items()}


def _serves(pools: Pools, payload: Contract) -> bool:
    """A pool in mid-rollout may end up with any one of its versions, so each must get the job."""
    return any(all(worker and worker.can_get(payload) for worker in workers) for workers in pools.values())
