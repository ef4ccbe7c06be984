"""What a registration would store, and what each part of it is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from jobcompat.checks.change import Change, Party, Waiver, Waivers
from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.records import OPEN, Job, Version, World
from jobcompat.checks.history.sides import Parties
from jobcompat.checks.predecessors import match
from jobcompat.checks.report import Acknowledged
from jobcompat.checks.rules.added_and_removed_jobs import ADDED, removed_for
from jobcompat.checks.rules.ready_workers import unknown_to_its_app
from jobcompat.contracts.model import Acknowledgement, Contract


@dataclass(frozen=True)
class Step:
    """A job gets `contract` as its next version, or `revived` counts again, or with neither it goes."""

    job: Job | None
    change: Change
    contract: Contract | None = None
    revived: Version | None = None

    @property
    def number(self) -> int:
        """Of the job's latest version, once this step is stored."""
        latest = self.job.latest.number if self.job else 0
        return latest + 1 if self.contract else latest


class Registration:
    def __init__(
        self,
        world: World,
        acknowledge: Sequence[Acknowledgement],
        by: str | None,
        now: datetime,
        queues: frozenset[str] = frozenset(),
    ) -> None:
        """`queues` are those that the workers of the whole new release read."""
        self.world, self.queues = world, queues
        self.parties = Parties(world, partial(for_registration, now=now))
        at = now.isoformat(timespec="seconds")
        self.given = {
            given.key: Acknowledged(given.reason, by, at, app=world.app.name) for given in acknowledge
        }

    def steps(self, changed: Sequence[Contract], absent: Sequence[str]) -> list[Step]:
        """`absent` are the ids of the jobs that the latest release has, and this one lacks."""
        gone = [self.world.jobs[id] for id in absent]
        # A job whose payloads no longer count may simply go, so it is not taken for a renamed one.
        stranded = {job.id: job for job in gone if self._stranded(job)}
        unknown = [contract for contract in changed if contract.id not in self.world.jobs]
        renamed = match((job.latest.contract for job in stranded.values()), unknown)
        jobs = self.world.jobs | {id: stranded[old.id] for id, old in renamed.items()}
        steps = [Step(jobs.get(c.id), self._change(jobs.get(c.id), c, None), contract=c) for c in changed]
        kept = {old.id for old in renamed.values()}
        return steps + [Step(job, self._removal(job)) for job in gone if job.id not in kept]

    def revival(self, job: Job, version: Version) -> Step:
        return Step(job, self._change(job, version.contract, version), revived=version)

    def _change(self, job: Job | None, contract: Contract, stored: Version | None) -> Change:
        new = Party("next", contract, stored.age if stored else OPEN, new=True)
        rollout = (job.settings if job else self.world.settings).rollout
        lenient = rollout == "workers-first"
        payloads = self.parties.payloads(job, job.id if job else contract.id)
        writers = [party for party in payloads if party.age != new.age]
        readers = [party for party in self.parties.workers(job, lambda *_: lenient) if party.age != new.age]
        history = self.parties.history(job)
        is_added = not stored and (job is None or job.is_removed)
        previous = history[-1] if history and not stored and (not is_added or writers or readers) else None
        notices = [ADDED] if is_added and not contract.worker_app else []

        if contract.worker_app:
            notices += removed_for([party for party in writers if party.foreign])
            writers = [party for party in writers if not party.foreign]
            serving = self.world.serving.get((contract.worker_app, contract.id))
            notices += unknown_to_its_app(contract, serving)
            # To jobs that other workers used to run, these are new ones.
            moved = any(party.contract.worker_app != contract.worker_app for party in writers)
            theirs = self.parties.workers(
                serving, lambda job, count: lenient and count.version is not job.latest
            )
            readers += [replace(party, new=moved and party is theirs[-1]) for party in theirs]
        return Change(
            contract.id,
            submitted=None if stored else contract,
            previous=previous,
            writers=(*writers, new),
            readers=(*readers, new),
            history=history,
            notices=tuple(notices),
            waivers=self._waivers(job, contract.id, contract.worker_app),
            rollout=rollout,
            queues=self.queues,
        )

    def _removal(self, job: Job) -> Change:
        stranded = self._stranded(job)
        history, waivers = self.parties.history(job)[-1:], self._waivers(job, job.id, None)
        notices = tuple(removed_for(stranded))
        return Change(job.id, writers=stranded, history=history, notices=notices, waivers=waivers)

    def _stranded(self, job: Job) -> tuple[Party, ...]:
        """The payloads that wait for this app's workers. Those sent to another app's are still run there."""
        payloads = [party for party in self.parties.payloads(job, job.id) if not party.contract.lacks_workers]
        return tuple(party for party in payloads if party.contract.worker_app in (None, self.world.app.name))

    def _waivers(self, job: Job | None, id: str, worker_app: str | None) -> Waivers:
        """An old reason given again changes nothing, so a file of them can stay. A new one renews."""
        renewed = {
            key: [Waiver(a)] for key, a in self.given.items() if not job or (key, a.reason) not in job.reasons
        }
        return self.parties.waivers(job, id, worker_app) | renewed
