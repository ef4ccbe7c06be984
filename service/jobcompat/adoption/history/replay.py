"""Replaying the first-parent commits of a branch."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.adoption.history.judge import Judge
from jobcompat.adoption.history.outcome import History, Verdicts
from jobcompat.adoption.history.shares import in_shares
from jobcompat.adoption.history.steps import steps
from jobcompat.checks.attempts import starts_reading
from jobcompat.checks.history.settings import duration
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Rollout
from jobcompat.loading.branch import Branch, Commit
from jobcompat.loading.git import DEEPEN, GitError, Repository, TooShallow
from jobcompat.loading.policy import Policy, policy_in, policy_of
from jobcompat.loading.release import Extracted


class Replay(NamedTuple):
    """`today` is the release at `path`. `rollout` and `retention` win over all settings."""

    path: File
    today: Loaded
    rollout: Rollout | None
    retention: str | None

    def run(
        self,
        ref: str,
        since: datetime | timedelta,
        processes: int | None,
        progress: Callable[[int, int], None],
    ) -> History:
        """A time for `since` counts back from the date of `ref`. `progress` gets how many of how many."""
        with ExitStack() as stack:
            branch = self._branch(ref, stack)
            start = _start(branch.commits[0], since)
            count = sum(commit.at >= start for commit in branch.commits)
            if count == len(branch.commits) and branch.repository.is_shallow:
                raise TooShallow(
                    f"git has no commit before {branch.commits[-1].at:%Y-%m-%d}, and the replay starts at "
                    f"{start:%Y-%m-%d}. {DEEPEN}; or give a later --since"
                )
        shares = in_shares(
            partial(self._judged, branch.tip), count, processes, lambda done: progress(done, count)
        )
        if not any(share.has_jobs or share.unreadable for share in shares):
            raise GitError(f"no commit of `{ref}` since {start:%Y-%m-%d} has these tasks: commit them first")
        refused = tuple(each for share in shares for each in share.refused)
        policy = policy_of(self.path, self.rollout, self.retention)
        return History(
            since=start,
            rollout=policy.rollout,
            retention=policy.retention,
            commits=count,
            changed=sum(share.changed for share in shares),
            refused=refused,
            unreadable=tuple(each for share in shares for each in share.unreadable),
            spared_by_workers_first=sum(each.passes_workers_first for each in refused),
            skipped_submodules=tuple(sorted({name for share in shares for name in share.skipped_submodules})),
            unread=self.today.unread,
        )

    def _branch(self, ref: str, stack: ExitStack, skipped: set[str] | None = None) -> Branch:
        repository = stack.enter_context(Repository.holding(self.path))
        if not (tip := repository.commit(ref)):
            raise GitError(f"git knows no commit `{ref}` here, so there is nothing to replay")
        return Branch(repository, tip, repository.real_place(self.path), self.today, stack, skipped)

    def _judged(self, tip: str, indexes: range, passed: Callable[[int], None]) -> Verdicts:
        verdicts = Verdicts()
        with ExitStack() as stack:
            branch = self._branch(tip, stack, verdicts.skipped_submodules)
            judge = Judge(branch, indexes.stop, self._policy_for, verdicts)
            retention = duration(self._policy_for(self.today).retention)
            for step in steps(branch, self.today, indexes, retention, passed):
                judge.take(step)
                starts_reading()
            judge.reach(indexes.start - 1)
        return verdicts

    def _policy_for(self, release: Loaded) -> Policy:
        if isinstance(release, Extracted) and release.extraction.settings:
            return policy_in(release.extraction.settings, self.rollout, self.retention)
        return policy_of(self.path, self.rollout, self.retention)


def _start(tip: Commit, since: datetime | timedelta) -> datetime:
    if isinstance(since, datetime):
        return since
    return tip.at - min(since, tip.at - datetime.fromtimestamp(0, UTC))
