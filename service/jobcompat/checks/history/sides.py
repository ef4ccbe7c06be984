"""The counted versions of a job, and of the jobs linked to it by `workerApp`, as writers and readers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from jobcompat.checks.change import Party, Waiver
from jobcompat.checks.functions import as_function
from jobcompat.checks.history.live_versions import Count
from jobcompat.checks.history.reasons import still_counts
from jobcompat.checks.history.records import Job, Version, World
from jobcompat.checks.report import Role, StillCounts
from jobcompat.contracts.model import ANY_FUNCTION, Contract

Counter = Callable[[Job, Role], Iterable[Count]]
Lenience = Callable[[Job, Count], bool]


@dataclass(frozen=True)
class Parties:
    """`count` says which versions count: for a registration, or in one environment."""

    world: World
    count: Counter

    def label(self, job: Job, version: Version) -> str:
        return str(version.number) if job.app is self.world.app else f"{job.app.name}/{version.number}"

    def _other_app(self, job: Job) -> str | None:
        return None if job.app is self.world.app else job.app.name

    def _party(self, job: Job, version: Version, **more: Any) -> Party:
        label = self.label(job, version)
        return Party(
            label,
            version.contract,
            version.age,
            other_app=self._other_app(job),
            release=version.release,
            **more,
        )

    def _counted(self, job: Job, count: Count, role: Role, **more: Any) -> Party:
        why = still_counts(self.label(job, count.version), role, count.reason)
        return self._party(job, count.version, counts=why, **more)

    def history(self, job: Job | None) -> tuple[Party, ...]:
        return tuple(self._party(job, version) for version in job.versions) if job else ()

    def workers(self, job: Job | None, lenient: Lenience) -> list[Party]:
        if job is None:
            return []
        counts = self.count(job, "workers")
        return [self._counted(job, count, "workers", lenient=lenient(job, count)) for count in counts]

    def importers(self, job: Contract, lenient: Lenience) -> list[Party]:
        """The workers that know the job only as a function."""
        return [
            replace(party, label=ANY_FUNCTION + party.label, contract=function, counts=None)
            for party in self.workers(self.world.jobs.get(ANY_FUNCTION), lenient)
            if (function := as_function(party.contract, job))
        ]

    def indexes(self) -> list[Contract]:
        """The contracts named `*` of the workers that count."""
        return [party.contract for party in self.workers(self.world.jobs.get(ANY_FUNCTION), lambda *_: False)]

    def payloads(self, job: Job | None, id: str) -> list[Party]:
        """The job's own, and those that other apps send to its workers."""
        parties = [self._counted(job, c, "payloads") for c in self.count(job, "payloads")] if job else []
        for sender in self.world.sending.get(id, ()):
            for count in self.count(sender, "payloads"):
                sent_to = count.version.contract.worker_app, sender.latest.contract.worker_app
                if self.world.app.name in sent_to:
                    own = own_workers(count.version, job)
                    parties.append(self._counted(sender, count, "payloads", own_workers=own))
        return parties

    def waivers(self, job: Job | None, id: str, worker_app: str | None) -> dict[str, list[Waiver]]:
        """A break between two apps is acknowledged once, in either."""
        linked = [job, self.world.serving.get((worker_app or "", id)), *self.world.sending.get(id, ())]
        by_key: dict[str, list[Waiver]] = {}
        for giver in filter(None, linked):
            for key, waiver in giver.waivers.items():
                apps = frozenset(None if app == self.world.app.name else app for app in waiver.apps)
                by_key.setdefault(key, []).append(replace(waiver, apps=apps, giver=self._other_app(giver)))
        return by_key


def own_workers(version: Version, served_by: Job | None) -> Contract | None:
    """A producer in another app meant its jobs for the workers of its time, or for those that came next."""
    if served_by is None or version.contract.reads:
        return None
    earlier = [served for served in served_by.versions if served.age < version.age]
    return (earlier[-1] if earlier else served_by.versions[0]).contract


def counts_of(parties: Iterable[Party]) -> tuple[StillCounts, ...]:
    return tuple(party.counts for party in parties if party.counts)
