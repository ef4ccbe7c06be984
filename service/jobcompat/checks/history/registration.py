"""What a registration would store, and what each part of it is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from jobcompat.checks.callers import ends_with_its_source
from jobcompat.checks.change import Change, Party, Waiver, Waivers
from jobcompat.checks.classes import carries, lost_classes, with_classes
from jobcompat.checks.functions import as_function
from jobcompat.checks.history.hotfix import running_as, runs_without
from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.records import OPEN, Job, Version, World
from jobcompat.checks.history.sides import Parties
from jobcompat.checks.history.strangers import have_the_guard, leave_it_queued, strangers_in
from jobcompat.checks.predecessors import match
from jobcompat.checks.report import Acknowledged
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.added_and_removed_jobs import ADDED, removed_for
from jobcompat.checks.rules.queues import left_behind, newly_unlisted
from jobcompat.checks.rules.ready_workers import is_exposed, too_early, unknown_to_its_app
from jobcompat.contracts.model import ANY_FUNCTION, Acknowledgement, Contract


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
        replaces_a_release: bool = False,
    ) -> None:
        """`queues` are those that the workers of the whole new release read.

        Neither a first release nor a single job `replaces_a_release`.
        """
        self.world, self.queues, self.replaces_a_release = world, queues, replaces_a_release
        self.parties = Parties(world, partial(for_registration, now=now))
        self.started = Parties(world, partial(for_registration, now=now, ahead=False))
        at = now.isoformat(timespec="seconds")
        self.given = {
            given.key: Acknowledged(given.reason, by, at, app=world.app.name) for given in acknowledge
        }

    def steps(
        self, changed: Sequence[Contract], absent: Sequence[str], index: Contract | None = None
    ) -> list[Step]:
        """`absent` are the ids of the jobs that the latest release has, and this one lacks.

        One that this release has in its `index` of functions stays, as a job that nothing sends.
        """
        gone = [self.world.jobs[id] for id in absent]
        kept = {job: function for job in gone if (function := as_function(index, job.latest.contract))}
        changed = [*changed, *(each for job, each in kept.items() if each != job.latest.contract)]
        gone = [job for job in gone if job not in kept]
        unknown = [contract for contract in changed if contract.id not in self.world.jobs]
        # A rename that has not started is taken back.
        renamed = {c.id: job for c in unknown for job in gone if running_as(job, c)}
        # A job that may simply go is not taken for a renamed one.
        stranded = {job.id: job for job in gone if self._is_needed(job) and job not in renamed.values()}
        matched = match(
            (job.latest.contract for job in stranded.values()), [c for c in unknown if c.id not in renamed]
        )
        renamed |= {id: stranded[old.id] for id, old in matched.items()}
        jobs = self.world.jobs | renamed
        steps = [Step(jobs.get(c.id), self._change(jobs.get(c.id), c, None), contract=c) for c in changed]
        steps += (Step(job, self._removal(job)) for job in gone if job not in renamed.values())
        steps += self._with_lost_classes(index, {step.job for step in steps})
        indexes = self.parties.indexes()
        steps = [replace(step, change=with_classes(step.change, indexes, index)) for step in steps]
        touched = {step.job for step in steps}
        unchanged = [job for job in self.world.jobs.values() if job not in touched and not job.is_removed]
        return [self._with_unlisted_queues(self._with_left_queues(step, unchanged)) for step in steps]

    def _with_lost_classes(self, index: Contract | None, touched: set[Job | None]) -> list[Step]:
        """A job that does not change is judged again where its earlier payloads hold a class that goes."""
        before = self.world.jobs.get(ANY_FUNCTION)
        lost = lost_classes(before.latest.contract if before else None, index)
        others = [
            job for job in self.world.jobs.values() if lost and job not in touched and not job.is_removed
        ]
        return [
            self.revival(job, job.latest)
            for job in others
            if any(carries(party.contract, lost) for party in self._stranded(job))
        ]

    def _with_unlisted_queues(self, step: Step) -> Step:
        before = (job.latest.contract for job in self.world.jobs.values() if not job.is_removed)
        notices = newly_unlisted(step.change, before) if self.replaces_a_release else ()
        return replace(step, change=replace(step.change, notices=(*step.change.notices, *notices)))

    def _with_left_queues(self, step: Step, unchanged: list[Job]) -> Step:
        if not step.job or step.job.is_removed or not self.replaces_a_release:
            return step
        others = (party for job in unchanged for party in self._stranded(job))
        notices = left_behind(self.parties.history(step.job)[-1], self.queues, others)
        return replace(step, change=replace(step.change, notices=(*step.change.notices, *notices)))

    def revival(self, job: Job, version: Version) -> Step:
        return Step(job, self._change(job, version.contract, version), revived=version)

    def _change(self, job: Job | None, contract: Contract, stored: Version | None) -> Change:
        if contract.is_an_index:
            return Change(contract.id)
        new = Party("next", contract, stored.age if stored else OPEN, new=True)
        rollout = (job.settings if job else self.world.settings).rollout
        lenient = rollout == "workers-first"
        running = running_as(job, contract) if job and not stored else None
        parties = self.started if running else self.parties
        payloads = parties.payloads(job, job.id if job else contract.id)
        writers = [party for party in payloads if party.age != new.age]
        readers = [party for party in parties.workers(job, lambda *_: lenient) if party.age != new.age]
        readers += parties.importers(contract, lambda *_: lenient)
        history = parties.history(job)
        is_added = not stored and not running and (job is None or job.is_removed)
        previous = history[-1] if history and not stored and (not is_added or writers or readers) else None
        if running:
            previous = history[running.number - 1]
        is_known = contract.worker_app or self.world.function_at(OPEN - 1, contract)
        notices = [ADDED] if is_added and not is_known else []
        too_soon = [] if stored or running else self._too_early(job, contract, is_added)
        notices += too_soon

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
            is_hotfix=running is not None,
            strangers=("previous",) if too_soon else (),
        )

    def _too_early(self, job: Job | None, contract: Contract, is_added: bool) -> list[Notice]:
        if not self.replaces_a_release or not is_exposed(contract):
            return []
        app, settings = self.world.app, job.settings if job else self.world.settings
        environments = list(map(app.environment, settings.environments))
        strangers = (strangers_in(each, job, self.world, contract) for each in environments)
        releases = {release for pools in strangers for releases in pools.values() for release in releases}
        is_assumed = any(environment.assumes["workers"] for environment in environments)
        if is_added and is_assumed and not self.world.function_at(OPEN - 1, contract):
            releases.add(OPEN - 1)  # With no record, the latest release stands for what runs.
        if not releases:
            return []
        keeps_order = settings.rollout == "workers-first" or (
            app.deploys_by_role and not contract.workers_enqueue
        )
        is_harmless = keeps_order or leave_it_queued(self.world, releases, contract)
        is_guarded = have_the_guard(self.world, releases, contract)
        if job is None or is_added:
            return list(too_early(contract, is_harmless, is_guarded, age=job.latest.age if job else 0))
        age = job.age_before_it_came(OPEN)
        first = next((v.release for v in job.versions if v.age > age and not v.contract.lacks_workers), None)
        return list(too_early(contract, is_harmless, is_guarded, age, after=first))

    def _removal(self, job: Job) -> Change:
        stranded = self._stranded(job)
        history, waivers = self.parties.history(job)[-1:], self._waivers(job, job.id, None)
        notices = tuple(removed_for(stranded))
        return Change(
            job.id, writers=stranded, history=history, notices=notices, waivers=waivers, strangers=("next",)
        )

    def _is_needed(self, job: Job) -> bool:
        return not all(ends_with_its_source(party.contract) for party in self._stranded(job))

    def _stranded(self, job: Job) -> tuple[Party, ...]:
        """The payloads that wait for this app's workers. Those sent to another app's are still run there."""
        parties = self.started if runs_without(job) else self.parties
        payloads = [party for party in parties.payloads(job, job.id) if not party.contract.lacks_workers]
        return tuple(party for party in payloads if party.contract.worker_app in (None, self.world.app.name))

    def _waivers(self, job: Job | None, id: str, worker_app: str | None) -> Waivers:
        """An old reason given again changes nothing, so a file of them can stay. A new one renews."""
        renewed = {
            key: [Waiver(a)] for key, a in self.given.items() if not job or (key, a.reason) not in job.reasons
        }
        return self.parties.waivers(job, id, worker_app) | renewed
