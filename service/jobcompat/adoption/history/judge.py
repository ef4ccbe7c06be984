"""Giving each commit the verdict that the offline check would have given at its time."""

from collections.abc import Callable

from jobcompat.adoption.history.outcome import Refusal, RefusedJob, Unreadable, Verdicts
from jobcompat.adoption.history.steps import Step
from jobcompat.checks.functions import jobs_in
from jobcompat.checks.report import Report
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Contract, Rollout
from jobcompat.errors import InvalidInput
from jobcompat.loading.branch import Branch
from jobcompat.loading.comparison import compare
from jobcompat.loading.git import GitError, TooShallow
from jobcompat.loading.past import Release, look_back
from jobcompat.loading.policy import Policy
from jobcompat.loading.previous import Previous


def _digests(contracts: list[Contract]) -> set[str]:
    return {contract.digest for contract in contracts}


class Judge:
    """Takes the steps in their order. Those from `end` on are older than the replay, and get no verdict."""

    def __init__(
        self, branch: Branch, end: int, policy_for: Callable[[Loaded], Policy], verdicts: Verdicts
    ) -> None:
        self._branch, self._end, self._policy_for = branch, end, policy_for
        self._latest: tuple[int, Release] | None = None
        # The last release that could be read, and the last commit that had it.
        self._old: Loaded | None = None
        self._parent = 0
        self._known: dict[int, Release] = {}
        self._contracts: dict[str, Contract] = {}
        self._verdicts = verdicts

    def take(self, step: Step) -> None:
        index, release, is_judged = step
        self.reach(index)
        if isinstance(release, Loaded):
            if is_judged and index < self._end:
                self._judge(index, release)
            # Most contracts are the same in all releases, and are kept once.
            shared = (self._contracts.setdefault(job.digest, job) for job in release.contracts)
            self._old, self._latest = release, (index, {job.id: job for job in shared})
            self._verdicts.has_jobs |= bool(jobs_in(release.contracts))
        else:
            self._latest = index, release

    def reach(self, index: int) -> None:
        """All commits before that one have the release of the latest step."""
        if self._latest is None:
            return
        start, release = self._latest
        for each in range(start, index, -1):
            self._known[each] = release
            if isinstance(release, dict):
                self._parent = each
            elif each < self._end:
                self._cannot_read(each, str(release))

    def _judge(self, index: int, new: Loaded) -> None:
        if self._old is None:
            return self._cannot_read(index, f"its parent cannot be read: {self._known[index + 1]}")
        if _digests(self._old.contracts) == _digests(new.contracts):
            return None
        if not new.contracts:
            return self._cannot_read(index, "no task is left in it, or its tasks were moved")
        self._verdicts.changed += _digests(jobs_in(self._old.contracts)) != _digests(jobs_in(new.contracts))
        try:
            with new.blaming("next"), self._old.blaming("previous"):
                self._compare(index, self._old, new)
        except TooShallow:
            raise
        except (InvalidInput, GitError) as error:
            self._cannot_read(index, str(error))
        return None

    def _compare(self, index: int, old: Loaded, new: Loaded) -> None:
        commits, policy = self._branch.commits, self._policy_for(new)
        commit, parent = commits[index], self._parent
        past = look_back(self._branch, old, new.contracts, policy.retention, commit.at, parent, self._known)

        def report(rollout: Rollout) -> Report:
            return compare(Previous(old), new, policy._replace(rollout=rollout), (), past)

        found = report(policy.rollout)
        if found.verdict == "compatible":
            return
        blocking = {job.id: tuple(each for each in job.findings if each.blocks) for job in found.jobs}
        refusal = Refusal(
            commit=commit.id,
            date=commit.at,
            subject=commit.subject,
            against=commits[parent].id if parent < len(commits) else None,
            verdict=found.verdict,
            jobs=tuple(RefusedJob(id=id, findings=findings) for id, findings in blocking.items() if findings),
            passes_workers_first=policy.rollout == "mixed"
            and report("workers-first").verdict == "compatible",
        )
        self._verdicts.refused.append(refusal)

    def _cannot_read(self, index: int, cause: str) -> None:
        commit = self._branch.commits[index]
        self._verdicts.unreadable.append(
            Unreadable(commit=commit.id, date=commit.at, subject=commit.subject, cause=cause)
        )
